"""One rank's part in a run: put the pieces together, train, and take them apart."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from TTS import console
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec
from TTS.data.corpus import read_corpus, require_usable
from TTS.data.loader import Dataset, Loader
from TTS.data.review import describe
from TTS.data.speaker_vectors import mean_vectors
from TTS.distributed.group import Ranks, joined
from TTS.errors import ConfigError, DataError, TTSError
from TTS.system.tuning import StopRequest, default_threads, tuned_process
from TTS.tasks.tacotron.batch_limits import frame_limits
from TTS.tasks.tacotron.evaluator import Evaluator
from TTS.training.job import Job, Start, continued_folder, resolve
from TTS.training.loop import Loop, Writer
from TTS.training.reporter import Reporter
from TTS.training.resume import load_model, resume, voice_spec
from TTS.training.saving import Saver, inherit_best, store_config
from TTS.training.schedule import stage_at
from TTS.training.state import Position
from TTS.training.step import Stepper

log = logging.getLogger(__name__)


def run_session(
    job: Job,
    *,
    request: StopRequest | None = None,
    on_folder: Callable[[Path], object] = lambda _: None,
    leave_group: bool = True,
) -> Path | None:
    """Returns the run folder on rank 0, which also tells `on_folder` as soon as there is one."""
    with joined(leave=leave_group) as ranks, ExitStack() as stack:
        folder = None
        if not ranks.is_main:
            stack.enter_context(console.level(logging.ERROR))
            start = Start.from_dict(ranks.share(None))
        else:
            run_log = stack.enter_context(console.RunLog())
            if job.mode == "continue":
                folder = continued_folder(job)
                stack.enter_context(folder.locked())
            start = resolve(job, folder)
            ranks.share(start.to_dict())
        loop, snapshot = _assemble(job, start, ranks, request or StopRequest(), stack)
        if ranks.is_main:
            folder = folder or stack.enter_context(RunFolder.create(start.config.run).locked())
            run_log.open(folder.path / "train.log")
            loop.writer = _open_writer(folder, loop, snapshot, stack)
            on_folder(folder.path)
        del start  # it may hold a whole checkpoint
        try:
            loop.run()
        except Exception as error:
            if folder:
                run_log.note(f"Error: {error if isinstance(error, TTSError) else repr(error)}")
            raise
        finally:
            if folder:
                log.info(" ! Run is kept in %s", folder.path)
        ranks.sum(torch.zeros(1, device=loop.stepper.device)).item()  # leave together
        return folder.path if folder else None


def _assemble(
    job: Job, start: Start, ranks: Ranks, request: StopRequest, stack: ExitStack
) -> tuple[Loop, Callable[[], Checkpoint]]:
    config = start.config
    threads = config.training.num_threads or default_threads(ranks.local_size)
    stack.enter_context(tuned_process(threads))
    device = ranks.device(config.training)
    corpus = read_corpus(config)
    require_usable(corpus, config)
    describe(corpus, config)
    spec = voice_spec(start, corpus)
    train, held_out = (
        Dataset(c, spec.table, spec.speakers, corpus.vectors) for c in (corpus.train, corpus.eval)
    )
    lengths = [train.frames.tolist(), train.token_lengths.tolist(), held_out.frames.tolist()]
    if ranks.share(lengths) != lengths:
        raise DataError(
            f"Rank {ranks.rank} has other clips than rank 0. Give every machine the same data."
        )
    pin = device.type == "cuda"
    loader = Loader(config.data.num_loader_workers, corpus.cache, spec.normalizer, pin=pin)
    stack.callback(loader.close)

    torch.manual_seed(config.training.seed)
    model = spec.new_model()
    changes = load_model(start, spec, model)
    if corpus.vectors and model.speaker_embedding is not None:
        entries = [clip.entry for clip in corpus.clips]
        owners = [entry.speaker for entry in entries]
        means = mean_vectors(corpus.vectors.of(entries), owners, spec.speakers)
        model.speaker_embedding.weight.data.copy_(torch.from_numpy(means))
    log.info(
        "Model: %s, %s parameters; %d rank(s) on %s, %d thread(s) each.",
        config.model.model_size,
        f"{sum(weight.numel() for weight in model.parameters()):,}",
        *(ranks.size, device.type, threads),
    )
    stepper = Stepper(model.to(device), config, ranks, device)
    setting = {
        "ranks": ranks.size,
        "threads": threads,
        "device": device.type,
        "torch": str(torch.__version__),
        "training clips": train.fingerprint(),
        "held-out clips": held_out.fingerprint(),
        "order": [config.training.seed, config.data.batch_group_size],
    }
    position = resume(start, stepper.optimizers, setting, same_weights=not changes)
    _check_work_is_left(job, start, position)
    loop = Loop(
        job=job,
        config=config,
        position=position,
        dataset=train,
        loader=loader,
        stepper=stepper,
        evaluator=Evaluator(spec, stepper, loader, train, held_out),
        frame_limits=frame_limits(stepper, train, config),
        writer=None,
        request=request,
    )
    stepper.connect()
    return loop, lambda: _snapshot(spec, stepper, position, setting)


def _check_work_is_left(job: Job, start: Start, position: Position) -> None:
    if position.epoch >= start.config.training.epochs:
        message = f"All {position.epoch} epochs are done. To go on, pass --set epochs=MORE."
    elif job.max_steps and position.step >= job.max_steps:
        message = f"The run is already at step {position.step}. To go on, raise --max_steps."
    else:
        return
    if start.mode != "continue":
        raise ConfigError(message)
    log.info(message)


def _snapshot(
    spec: VoiceSpec, stepper: Stepper, position: Position, setting: dict[str, Any]
) -> Checkpoint:
    def weights(model: torch.nn.Module) -> dict[str, torch.Tensor]:
        return {name: tensor.cpu() for name, tensor in model.state_dict().items()}

    optimizers = stepper.optimizers
    return Checkpoint(
        spec=spec,
        model=weights(optimizers.model),
        averaged_model=None if optimizers.averaged is None else weights(optimizers.averaged),
        step=position.step,
        epoch=position.epoch,
        r=min(position.r, spec.config.model.r) or stage_at(spec.config, 0).r,
        training={
            "position": asdict(position),
            "setting": setting,
            "optimizers": optimizers.state_dict(),
        },
    )


def _open_writer(
    folder: RunFolder, loop: Loop, snapshot: Callable[[], Checkpoint], stack: ExitStack
) -> Writer:
    log.info(" > Run folder: %s", folder.path)
    job, saver = loop.job, Saver(folder, loop.config, snapshot)
    if job.restore_path:
        inherit_best(folder, Path(job.restore_path), loop.position)
    if job.mode in ("restore", "finetune"):
        saver.save()  # else continuing this folder after an early kill would start from nothing
    store_config(folder, loop.config, loop.position.step)
    reporter = Reporter(folder, loop.config, job, loop.position.step)
    stack.callback(reporter.close)
    return Writer(reporter, saver)
