"""One rank's life in a run: put the pieces together, train, and take them apart."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

import torch

from TTS import console
from TTS.checkpoint.folder import RunFolder
from TTS.distributed.group import Ranks, joined
from TTS.distributed.mailbox import Mailbox
from TTS.errors import ConfigError, TrainingError, TTSError
from TTS.system.precision import check_precision, matrix_precision
from TTS.system.shell import command_line
from TTS.system.signals import StopRequest
from TTS.system.tuning import default_threads, tuned_process
from TTS.training.best import BestModel
from TTS.training.decay import DecayPlanner
from TTS.training.job import Job
from TTS.training.loop import Loop
from TTS.training.reporter import Reporter
from TTS.training.result import Ending, RunProgress, RunResult
from TTS.training.resume import resume
from TTS.training.run_writer import RunWriter
from TTS.training.saving import Saver
from TTS.training.start import claim_folder, from_message, resolve, to_message
from TTS.training.state import Decay, TrainState
from TTS.training.task import Setting, Setup, Start, Task, Tasks

log = logging.getLogger(__name__)


def run_rank(
    job: Job,
    tasks: Tasks,
    *,
    stop_request: StopRequest | None = None,
    on_folder: Callable[[Path], object] = lambda _: None,
    on_progress: Callable[[RunProgress], object] | None = None,
    on_ready: Callable[[], object] = lambda: None,
    leave_group: bool = True,
) -> RunResult | None:
    """Train as the rank that the environment describes, or alone.

    Only rank 0 returns a result, and tells `on_folder` as soon as there is a folder. With
    `on_progress`, routine messages go to the run's log alone.
    """
    stop_request = stop_request or StopRequest()
    with joined(leave=leave_group) as ranks, ExitStack() as cleanup:
        folder = None
        if on_progress:
            cleanup.enter_context(console.routine_only_in_the_log())
        if ranks.is_main:
            run_log = cleanup.enter_context(console.RunLog())
            folder = claim_folder(job, cleanup)
            start = resolve(job, folder, tasks)
            ranks.broadcast(to_message(start))
        else:
            cleanup.enter_context(console.level(logging.ERROR))
            start = from_message(ranks.broadcast(None), tasks)
        config, mode = start.config, start.mode
        task, setting = _build_task(job, start, tasks, ranks, cleanup)
        state = resume(start, task, setting, ranks.size)
        del start  # it may hold a whole checkpoint

        planner = DecayPlanner(job, config, task, state)
        if ranks.is_main:
            planner.review_stored_plan()
        plan = ranks.broadcast(state.decay and asdict(state.decay))
        state.decay = plan and Decay(**plan)
        if finished := _why_no_work_is_left(job, config.training.epochs, state):
            if mode != "continue":
                raise ConfigError(finished.message)
            log.info(finished.message)

        task.updater.connect()
        cleanup.callback(task.updater.disconnect)
        writer = None
        if ranks.is_main:
            folder = folder or cleanup.enter_context(RunFolder.create(config.run).locked())
            run_log.open(folder.path / "train.log")
            saver = Saver(folder, config, task, state, setting)
            writer = _open_recorder(job, mode, saver, planner, stop_request, on_progress, cleanup)
            on_folder(folder.path)
        on_ready()
        try:
            if finished:
                ending = finished.ending
            else:
                ending = Loop(
                    job=job,
                    config=config,
                    task=task,
                    state=state,
                    stop_request=stop_request,
                    writer=writer,
                ).run()
        except Exception as error:
            if folder:
                run_log.note(f"Error: {error if isinstance(error, TTSError) else repr(error)}")
            raise
        finally:
            if folder:
                log.info(" ! Run is kept in %s", folder.path)
        ranks.wait_for_all()
        if folder is None:
            return None
        if ending == "stopped":
            log.info("%s", _how_to_go_on(folder.path, ranks))
        return RunResult(folder.path, state.step, ending)


def _how_to_go_on(folder: Path, ranks: Ranks) -> str:
    words: list[object] = ["tts", "distribute", "--continue_path", folder]
    words += ["--nproc", ranks.local_size] if ranks.size > 1 else []
    machines = " and the same flags for the machines" if ranks.size > ranks.local_size else ""
    return f" ! Go on with: {command_line(*words)}{machines}"


def run_launched_rank(tasks: Tasks, mailbox: Mailbox) -> None:
    """The work of a rank that our launcher has started, or started again."""
    instructions, stop_request = mailbox.instructions(), StopRequest()
    job = Job(**instructions.job)
    if begun := mailbox.run_folder():
        job = replace(
            job, continue_path=str(begun), config_path=None, restore_path=None, finetune_path=None
        )

    def post_progress(progress: RunProgress) -> None:
        mailbox.post_progress(asdict(progress))

    # The request to stop may reach this rank only after another's vote has ended the loop. So it
    # listens until it has reported, or else that late signal would end it.
    with ExitStack() as until_reported:
        result = run_rank(
            job,
            tasks,
            stop_request=stop_request,
            on_folder=mailbox.post_run_folder,
            on_progress=post_progress if instructions.relay_progress else None,
            on_ready=lambda: until_reported.enter_context(stop_request.listening()),
            leave_group=False,
        )
        mailbox.post_saved()
        if result:
            mailbox.post_result(asdict(result))
    if stop_request.made and instructions.one_machine:
        # The launcher shows this only if it was not asked to stop as well.
        raise TrainingError(f"Rank {os.environ['RANK']} was ended by a signal. The run is saved.")


def _build_task(
    job: Job, start: Start, tasks: Tasks, ranks: Ranks, cleanup: ExitStack
) -> tuple[Task, Setting]:
    training = start.config.training
    threads = training.num_threads or default_threads(ranks.local_size)
    cleanup.enter_context(tuned_process(threads))
    device = ranks.device(training)
    check_precision(training.precision, device)
    cleanup.enter_context(matrix_precision(training.precision))
    torch.manual_seed(training.seed)
    task = tasks[start.config.KIND](Setup(job, start, ranks, device, cleanup))
    log.info("Training with %d rank(s) on %s, %d thread(s) each.", ranks.size, device.type, threads)
    machine = {
        "ranks": ranks.size,
        "threads": threads,
        "device": device.type,
        "torch": str(torch.__version__),
    }
    setting = task.setting()
    return task, replace(setting, others=machine | setting.others)


class _Finished(NamedTuple):
    ending: Ending
    message: str


def _why_no_work_is_left(job: Job, epochs: int, state: TrainState) -> _Finished | None:
    step, decay = state.step, state.decay
    if state.epoch >= epochs:
        message = f"All {state.epoch} epochs are done. To go on, pass --set epochs=MORE."
        return _Finished("steps", message)
    if decay and step >= decay.end and not decay.concluded:
        return None  # the last evaluation is still to come
    if job.max_steps and step >= job.max_steps:
        message = f"The run is already at step {step}. To go on, raise --max_steps."
        return _Finished("steps", message)
    if decay is None or not decay.concluded:
        return None
    if decay.cause == "patience":
        message = "The run ended when its score stopped improving. To go on, raise patience."
    else:
        message = f"The run has ended at step {step}, as its limit asked."
    return _Finished(decay.cause, message)


def _open_recorder(
    job: Job,
    mode: str,
    saver: Saver,
    planner: DecayPlanner,
    stop_request: StopRequest,
    on_progress: Callable[[RunProgress], object] | None,
    cleanup: ExitStack,
) -> RunWriter:
    log.info(" > Run folder: %s", saver.folder.path)
    best = BestModel(saver)
    if mode == "continue":
        best.replace_if_lost()
    elif mode == "restore":
        best.inherit(Path(job.restore_path or ""))
    if mode in ("restore", "finetune"):
        saver.save()  # or else continuing this folder after an early kill would start from nothing
    saver.store_config()
    reporter = Reporter(saver.folder, saver.config, job, saver.state.step, on_progress)
    cleanup.callback(reporter.close)
    return RunWriter(
        config=saver.config,
        task=saver.task,
        state=saver.state,
        stop_request=stop_request,
        reporter=reporter,
        saver=saver,
        best=best,
        planner=planner,
    )
