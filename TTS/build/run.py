"""`build`: decide what is left to do in a folder, do it, and say what came of it."""

import logging
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from TTS.build import policy
from TTS.build.ledger import (
    ACOUSTIC,
    CHECK,
    VOCODER,
    Ledger,
    Timekeeper,
    as_clock,
    claimed,
    read_ledger,
    stage_line,
)
from TTS.build.request import Request
from TTS.build.scoring import REPORT_FILE, SAMPLE_FILE, score_and_report
from TTS.build.settings import split_overrides
from TTS.build.training import (
    Stopped,
    acoustic_config,
    hears_with_whisper,
    train_acoustic_model,
    train_vocoder,
)
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import read_metrics
from TTS.data.corpus import read_corpus, require_usable, seconds
from TTS.errors import ConfigError, DataError
from TTS.evaluation.summary import summary_lines
from TTS.files import read_json
from TTS.prepare.sources import is_raw
from TTS.report.page import SCORES_FILE
from TTS.synthesis.own_vocoder import FOLDER_NAME as VOCODER_FOLDER
from TTS.system.shell import command_line
from TTS.system.tuning import usable_cores
from TTS.tasks.tacotron.suggest_config import suggest_config

log = logging.getLogger(__name__)

DATASET_FOLDER = "dataset"
_LONGEST_LIMIT_MINUTES = 365 * 24 * 60


def build(
    request: Request,
    folder: Path,
    max_minutes: float | None,
    *,
    started: float | None = None,
    offline: bool = False,
) -> bool:
    """Make a voice in `folder`, or go on with the one there. Returns False if it was stopped.

    The limit counts from `started`, on the clock of `time.monotonic`. With `offline`, the scores
    leave out the recogniser. It must be called on the main thread, which receives signals.
    """
    started, folder = started or time.monotonic(), folder.absolute()
    if max_minutes is not None and not 0 < max_minutes <= _LONGEST_LIMIT_MINUTES:
        raise ConfigError(f"--max_minutes is {max_minutes:g}. Give more than 0, and under a year.")
    split_overrides(request.overrides)
    with claimed(folder):
        ledger = _continued(folder, request, max_minutes)
        if ledger is None or ACOUSTIC not in ledger.endings:
            before = time.monotonic()
            dataset, language = _dataset(request, folder)
            if dataset == folder / DATASET_FOLDER:
                started += time.monotonic() - before  # preparation is counted apart
            ledger = ledger or _planned(request, dataset, language, max_minutes)
        if not ledger.is_finished:
            try:
                _run_stages(Timekeeper(folder, ledger, started), offline)
            except Stopped:
                command = request.command(folder, max_minutes)
                log.info("\nThe build is saved and stopped. Go on with: %s", command)
                return False
        log.info("\n".join(_result_lines(folder, ledger)))
    return True


def _run_stages(keeper: Timekeeper, offline: bool) -> None:
    with keeper:
        if ACOUSTIC not in keeper.ledger.endings:
            train_acoustic_model(keeper)
        if VOCODER not in keeper.ledger.endings:
            train_vocoder(keeper)
        score_and_report(keeper, offline=offline)


def _continued(folder: Path, request: Request, max_minutes: float | None) -> Ledger | None:
    """The folder's ledger under the new limit. None until training has begun, as nothing binds."""
    if not RunFolder(folder).holds_a_run():
        return None
    if (ledger := read_ledger(folder)) is None:
        raise DataError(f"{folder} holds a run that no build began. Choose another --out_path.")
    has_vocoder = RunFolder(folder / VOCODER_FOLDER).holds_a_run()
    if differences := request.differences(ledger.request, vocoder_has_begun=has_vocoder):
        raise ConfigError(
            f"{folder} holds a build with another {', '.join(differences)}. Choose another "
            f"--out_path, or go on with: {ledger.request.command(folder, ledger.max_minutes)}"
        )
    ledger = replace(ledger, request=request.after(ledger.request))
    if _trains_further(ledger, max_minutes):
        ledger = replace(ledger, endings={})
    if ledger.is_finished:
        return ledger
    log.info("Continuing the build in %s, after %s.", folder, as_clock(ledger.spent))
    return replace(ledger, max_minutes=max_minutes)


def _trains_further(ledger: Ledger, max_minutes: float | None) -> bool:
    """Whether a new limit gives the stages that have ended more time."""
    if max_minutes is None or not ledger.endings:
        return ledger.max_minutes is not None
    if max_minutes <= (ledger.max_minutes or 0):
        return False
    whisper = hears_with_whisper(acoustic_config(ledger))
    least = policy.least_further_seconds(max_minutes, usable_cores(), with_whisper=whisper)
    if 60 * max_minutes >= ledger.spent + least:
        return True
    if ledger.is_finished:
        log.warning(
            "This build has had %s, so --max_minutes %g is too little to go on. Give %d or more.",
            *(as_clock(ledger.spent), max_minutes, math.ceil((ledger.spent + 2 * least) / 60)),
        )
    return False


def _dataset(request: Request, folder: Path) -> tuple[Path, str | None]:
    """The folder of clips and its language, if known. Raw recordings are prepared first."""
    sources = [Path(source) for source in request.sources]
    _check_sources(sources, folder)
    ready = [source for source in sources if not is_raw(source)]
    if not ready:
        from TTS.prepare.run import prepare  # it needs an extra

        log.info("== Preparing the recordings, which does not count toward --max_minutes")
        text_file = Path(request.text_file) if request.text_file else None
        device = request.overrides.get("device", "auto")
        made = prepare(sources, folder / DATASET_FOLDER, text_file, request.language, None, device)
        return made.path, made.language
    if len(sources) > 1:
        raise DataError(
            f"{ready[0]} is not a raw recording. Give one dataset folder, or only recordings. A "
            "text goes to --text_file, and a second dataset to --set datasets.1.path=FOLDER."
        )
    if request.text_file:
        raise ConfigError(
            f"--text_file is for raw recordings, and {ready[0]} holds none. Leave it out."
        )
    return ready[0], request.language


def _check_sources(sources: Sequence[Path], folder: Path) -> None:
    for source in sources:
        if not source.exists():
            raise DataError(f"{source} does not exist. Check the path.")
        if folder.resolve().is_relative_to(source):
            raise ConfigError(
                f"--out_path lies in {source}, where the voice's own speech could be taken for "
                "recordings. Choose a folder outside it."
            )


def _planned(
    request: Request, dataset: Path, language: str | None, max_minutes: float | None
) -> Ledger:
    """Choose the config and read every clip. That fills the caches once for all ranks."""
    log.info(stage_line(CHECK, ""))
    overrides = split_overrides(request.overrides).acoustic
    config = suggest_config(dataset, language, overrides, finetune_path=request.finetune_path)
    corpus = read_corpus(config)
    require_usable(corpus, config)
    return Ledger(
        request=request,
        max_minutes=max_minutes,
        config=config.to_dict(),
        speech_minutes=sum(seconds(clip.mel, config) for clip in corpus.clips) / 60,
    )


def _result_lines(folder: Path, ledger: Ledger) -> list[str]:
    lines = [f"\n== The voice is built, in {as_clock(ledger.spent)}"]
    if ledger.max_minutes is not None and ledger.spent > 60 * ledger.max_minutes:
        lines.append("That is over the limit: each stage must start, make a step and be saved.")
    for stage, name in ((ACOUSTIC, "acoustic model"), (VOCODER, "vocoder")):
        time_taken = as_clock(ledger.seconds[stage])
        lines.append(f"The {name} had {time_taken}, and ended {ledger.endings[stage]}.")
    rows = read_metrics(RunFolder(folder).metrics)
    if verdicts := [row["verdict"] for row in rows if row.get("verdict")]:
        lines.append(f"The verdict is: {verdicts[-1]}.")
    if (folder / SCORES_FILE).exists():
        lines += ["", *summary_lines(read_json(folder / SCORES_FILE), worst=0)]
    place = command_line(folder)
    longer = math.ceil(2 * max(ledger.spent / 60, ledger.max_minutes or 0, 1))
    return [
        *lines,
        f"\nHear sentences that it never saw:  {folder / SAMPLE_FILE}",
        f"Open the report in a browser:      {folder / REPORT_FILE}",
        f'Say more:    tts synthesize --model_path {place} --text "Hello." --out_path hi.wav',
        f"Train more:  {ledger.request.command(folder, longer)}",
    ]
