"""The two stages that train: each is an ordinary job, with its ranks and its part of the time."""

import logging
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from TTS import console
from TTS.audio.normalization import mel_settings
from TTS.build import policy
from TTS.build.ledger import ACOUSTIC, VOCODER, Ledger, Timekeeper
from TTS.build.settings import CHANGEABLE_KEYS, Keys, is_among, split_overrides, vocoder_config
from TTS.checkpoint.folder import RunFolder
from TTS.config.load import parse_config
from TTS.config.root import RootConfig
from TTS.config.schema import Config
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.distributed.launcher import LaunchOptions
from TTS.errors import ConnectError
from TTS.evaluation.recognizer import whisper_code
from TTS.synthesis.own_vocoder import vocoder_folder
from TTS.system.device import gpu_count
from TTS.system.signals import STOP_SIGNALS
from TTS.system.tuning import release_memory, usable_cores
from TTS.tasks.table import run_job
from TTS.tasks.vocoder.job import vocoder_job
from TTS.training.job import Job
from TTS.training.state import TrainState

log = logging.getLogger(__name__)

_ENDINGS = {
    "time": "its time was up",
    "patience": "it had stopped improving",
    "steps": "its last epoch was done",
}
_SHORTEST_JOB_SECONDS = 0.1  # when the time is up, a job still makes one step and saves


class Stopped(Exception):
    """A signal asked the trainer to save and stop, so the build must stop too."""


def acoustic_config(ledger: Ledger) -> Config:
    with console.level(logging.ERROR):  # the trainer gives its notes
        return parse_config(ledger.config, _changeable(ledger))


def hears_with_whisper(config: Config) -> bool:
    return whisper_code(config.text.phoneme_language) != "en"


def train_acoustic_model(keeper: Timekeeper) -> None:
    keeper.begin(ACOUSTIC)
    ledger = keeper.ledger
    config, given = acoustic_config(ledger), split_overrides(ledger.request.overrides).acoustic
    epochs = policy.MOST_TIMES_THE_PLAN * config.training.epochs
    length = {"epochs": epochs, "patience": config.evaluation.patience or policy.PATIENCE}
    job = Job(
        config_values=ledger.config,
        folder=str(keeper.folder),
        finetune_path=ledger.request.finetune_path,
        overrides=_changeable(ledger) | _length_keys(ledger, config, length, given),
    )
    seconds = _training_seconds(keeper)
    if seconds is not None:
        seconds = policy.acoustic_seconds(seconds, ledger.speech_minutes, usable_cores())
    keeper.end(_train(job, config, seconds, ledger.seconds[ACOUSTIC]))


def train_vocoder(keeper: Timekeeper) -> None:
    keeper.begin(VOCODER)
    ledger = keeper.ledger
    given = split_overrides(ledger.request.overrides).vocoder
    job = vocoder_job(keeper.folder, overrides=given)
    config = vocoder_config(job.config_values or {}, job.overrides)
    length = {"epochs": config.training.epochs, "patience": config.evaluation.patience}
    job = replace(job, overrides=job.overrides | _length_keys(ledger, config, length, given))
    if ledger.request.finetune_path and not RunFolder(Path(job.folder or "")).holds_a_run():
        job = replace(job, finetune_path=_base_vocoder(Path(ledger.request.finetune_path), config))
    seconds = _training_seconds(keeper)
    if seconds is not None:
        seconds -= ledger.seconds[ACOUSTIC]
    keeper.end(_train(job, config, seconds, ledger.seconds[VOCODER]))


def _base_vocoder(base_voice: Path, config: VocoderRunConfig) -> str | None:
    """The checkpoint of the base voice's own vocoder, if it has one whose weights fit."""
    folder = vocoder_folder(base_voice)
    found = RunFolder(folder).newest() if folder and folder.is_dir() else None
    if found is None:
        log.info("The base voice has no vocoder's run folder, so this one starts from scratch.")
        return None

    def shape(run: VocoderRunConfig) -> object:
        return mel_settings(run.audio), run.vocoder.size, run.vocoder.has_waveform_critics

    if shape(vocoder_config(found.checkpoint.config, {})) != shape(config):
        log.info("%s has another size or other mels, so this vocoder starts from scratch.", folder)
        return None
    return str(found.path)


def _changeable(ledger: Ledger) -> Keys:
    """The acoustic model's other overrides are part of the stored config."""
    given = ledger.request.overrides
    return {key: value for key, value in given.items() if is_among(key, CHANGEABLE_KEYS)}


def _length_keys(ledger: Ledger, config: RootConfig, without_limit: Keys, given: Keys) -> Keys:
    """What ends a run and how often it is saved, unless the user has said."""
    keys = without_limit
    if ledger.max_minutes is not None:
        save_minutes = policy.save_minutes(ledger.max_minutes, config.run.save_minutes)
        keys = {"epochs": policy.ENDLESS_EPOCHS, "patience": None, "save_minutes": save_minutes}
    return {key: given.get(key, value) for key, value in keys.items()}


def _training_seconds(keeper: Timekeeper) -> float | None:
    """The time for both models over all launches: what they have had, and what is left for them."""
    ledger = keeper.ledger
    whisper = hears_with_whisper(acoustic_config(ledger))
    if (left := keeper.seconds_left()) is None or ledger.max_minutes is None:
        return None
    reserve = policy.scoring_seconds(ledger.max_minutes, usable_cores(), with_whisper=whisper)
    return left - reserve + ledger.seconds[ACOUSTIC] + ledger.seconds[VOCODER]


def _train(job: Job, config: RootConfig, seconds: float | None, spent: float) -> str:
    """Run a stage that has `seconds` over all launches, and has had `spent`. Returns its ending."""
    folder = Path(job.folder or "")
    if seconds is not None:
        # The job is dated back, so that its limit is the stage's and compares with a stored decay.
        minutes = max(seconds, _SHORTEST_JOB_SECONDS) / 60
        job = replace(job, max_minutes=minutes, started=time.time() - spent)
    if not _has_had_its_time(job, _stored_state(folder)):
        ranks, batch_keys = ranks_and_batches(config)
        release_memory()
        with _passing_on_a_stop():
            try:
                divided = replace(job, overrides=job.overrides | batch_keys)
                run_job(divided, LaunchOptions(nproc=ranks) if ranks > 1 else None)
            except ConnectError as error:
                log.warning("%s\nThe build goes on with one rank.", error)
                _, batch_keys = ranks_and_batches(config, alone=True)
                run_job(replace(job, overrides=job.overrides | batch_keys))
    state = _stored_state(folder)
    assert state is not None, "a run that ends has saved"
    if state.epoch >= job.overrides["epochs"]:
        cause = "steps"
    else:
        cause = state.decay.cause if state.decay else "time"
    return f"at step {state.step:,}, when {_ENDINGS[cause]}"


def _stored_state(folder: Path) -> TrainState | None:
    with console.level(logging.ERROR):  # the trainer tells of damaged checkpoints
        found = RunFolder(folder).newest() if folder.is_dir() else None
    return TrainState.from_dict(found.checkpoint.training["position"]) if found else None


def _has_had_its_time(job: Job, state: TrainState | None) -> bool:
    """A build may be killed after a run's last save. Its rate must not then return to full."""
    if state is None or state.decay is None or not state.decay.concluded:
        return False
    if job.max_minutes is None or state.decay.max_minutes is None:
        return False
    return 60 * (job.max_minutes - state.decay.max_minutes) < policy.LAUNCH_SECONDS


def ranks_and_batches(config: RootConfig, *, alone: bool = False) -> tuple[int, Keys]:
    """Each GPU takes a whole batch. CPU ranks share one, so that the run is the recipe's."""
    training, ranks, parts = config.training, 1, 1
    schedule = config.training.gradual_training if isinstance(config, Config) else None
    if not alone and training.device in ("auto", "cuda") and gpu_count():
        ranks = gpu_count()
    elif not alone and training.device != "mps":
        sizes = [size for _, _, size in schedule] if schedule else [training.batch_size]
        ranks = parts = policy.cpu_ranks(usable_cores(), training.num_threads, sizes)
    if schedule:  # a stage's start counts steps times ranks
        rows = [[start * parts, r, size // parts] for start, r, size in schedule]
        return ranks, {"gradual_training": rows}
    return ranks, {"batch_size": training.batch_size // parts}


@contextmanager
def _passing_on_a_stop() -> Iterator[None]:
    """The trainer and the launcher handle a stop signal themselves, and then return as usual.

    Python writes each signal's number to the wake-up socket, whichever handler is in place.
    """
    reader, writer = socket.socketpair()
    with reader, writer:
        reader.setblocking(False)
        writer.setblocking(False)
        before = signal.set_wakeup_fd(writer.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(before)
        with suppress(BlockingIOError):
            if set(reader.recv(4096)) & set(STOP_SIGNALS):
                raise Stopped
