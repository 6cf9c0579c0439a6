"""`build_voice`: decide what is left to do in a folder, do it, and say what came of it."""

import logging
import math
import time
from dataclasses import replace
from pathlib import Path

from TTS import base_voice, console
from TTS.building import recordings
from TTS.building.clock import BuildClock, as_clock, stage_heading
from TTS.building.ledger import (
    STAGES,
    WORK_FOLDER,
    Ledger,
    Stage,
    read_ledger,
    rebuilt_ledger,
)
from TTS.building.request import Request
from TTS.building.scoring import REPORT_FILE, SAMPLE_FILE, score_and_report
from TTS.building.settings import split_overrides
from TTS.building.stages import Training
from TTS.building.summary import closing_lines, facts_of, longer_limit
from TTS.checkpoint.folder import RunFolder
from TTS.data.corpus import Corpus
from TTS.data.review import describe
from TTS.errors import BuildStopped, ConfigError, TrainingError, listing
from TTS.evaluation.judgement import advice_on_the_data, judge_run, read_scores
from TTS.files import claimed_folder
from TTS.plan.acoustic import plan_acoustic_model
from TTS.plan.cores import with_measured_cores
from TTS.plan.machine import Machine
from TTS.synthesis.own_vocoder import FOLDER_NAME as VOCODER_FOLDER
from TTS.system.signals import Abandoned, StopRequest

log = logging.getLogger(__name__)

_LONGEST_LIMIT_MINUTES = 365 * 24 * 60


def build_voice(
    request: Request,
    folder: Path,
    max_minutes: float | None,
    *,
    started: float | None = None,
    offline: bool = False,
) -> None:
    """Make a voice in `folder`, or go on with the one there. A signal raises `BuildStopped`.

    The limit counts from `started`, on the clock of `time.monotonic`. With `offline`, the scores
    leave out the recogniser.
    """
    started, folder = started or time.monotonic(), folder.absolute()
    if max_minutes is not None and not 0 < max_minutes <= _LONGEST_LIMIT_MINUTES:
        raise ConfigError(f"--max_minutes is {max_minutes:g}. Give more than 0, and under a year.")
    split_overrides(request.overrides)
    stop_request, command = StopRequest(), request.command(folder, max_minutes)
    with claimed_folder(folder, WORK_FOLDER, "tts build"):
        try:
            with stop_request.listening(), stop_request.cutting_short():
                training, corpus, started = _planned(request, folder, max_minutes, started)
                if not training.ledger.is_finished:
                    _run_stages(training, corpus, started, offline)
        except Abandoned:
            raise BuildStopped(f"The build is saved and stopped. Go on with: {command}") from None
        except TrainingError as error:
            raise TrainingError(f"{error}\nThe whole build goes on with: {command}") from None
        ledger = training.ledger
        ledger.save(folder)
        scores, judgement = read_scores(folder), judge_run(folder, facts_of(folder, ledger))
        assert scores is not None and judgement is not None, "a finished build has its scores"
        log.info("\n".join(closing_lines(folder, ledger, scores.as_json, judgement)))


def _run_stages(training: Training, corpus: Corpus, started: float, offline: bool) -> None:
    folder, ledger = training.folder, training.ledger
    with BuildClock(folder, ledger, started) as clock, console.routine_only_in_the_log():
        if "vocoder" not in ledger.endings:
            log.log(console.NOTABLE, "Every step is in %s.", folder / "train.log")
        if "acoustic" not in ledger.endings:
            training.train_acoustic_model(clock)
        if "vocoder" not in ledger.endings:
            training.train_vocoder(clock)
        score_and_report(clock, corpus, facts_of(folder, ledger), offline=offline)


def _planned(
    request: Request, folder: Path, max_minutes: float | None, started: float
) -> tuple[Training, Corpus, float]:
    """The work that is left, its clips, and the moment from which its time counts."""
    begun = _begun_build(folder, request, max_minutes)
    request = request.after(begun.request) if begun else request
    machine = Machine.detect(request.overrides.get("device", "auto"))
    before_preparing = time.monotonic()
    dataset, language = recordings.find_dataset(request, folder, begun)
    if dataset == folder / recordings.DATASET_FOLDER:
        started += time.monotonic() - before_preparing

    log.info(stage_heading("check"))
    if begun:
        ledger, reasons = begun, list[str]()
    else:
        ledger, reasons = _new_build(request, dataset, language, machine, max_minutes)
    corpus = recordings.read_clips(ledger, folder, dataset)
    if begun:
        ledger.request = request
    training = Training(folder, ledger, machine, len(corpus.train))
    if begun:
        _reopen_what_is_missing(folder, ledger)
        _take_new_limit_and_data(training, corpus, max_minutes)
    else:
        recordings.take_in(corpus, ledger)
        describe(corpus, ledger.acoustic_config())
    if "vocoder" not in ledger.endings:
        training.machine = with_measured_cores(machine, ledger.acoustic_config(), max_minutes)
        log.info(listing(f"The plan, for {machine}:", reasons + training.reasons()))
        fine_tuned = ledger.request.finetune_path is not None
        if advice := advice_on_the_data(ledger.speech_minutes, fine_tuned=fine_tuned):
            log.warning(advice)
    return training, corpus, started


def _new_build(
    request: Request,
    dataset: Path,
    language: str | None,
    machine: Machine,
    max_minutes: float | None,
) -> tuple[Ledger, list[str]]:
    named = None if request.finetune_path == base_voice.NO_VOICE else request.finetune_path
    plan = plan_acoustic_model(
        dataset,
        language,
        split_overrides(request.overrides).acoustic,
        machine,
        finetune_path=named,
        max_minutes=max_minutes,
        may_choose_the_base=request.finetune_path is None,
    )
    request = replace(
        request, finetune_path=base_voice.NAME if plan.starts_from_the_base else named
    )
    config = plan.config.to_dict()
    ledger = Ledger(request=request, max_minutes=max_minutes, config=config, speech_minutes=0)
    return ledger, plan.reasons


def _begun_build(folder: Path, request: Request, max_minutes: float | None) -> Ledger | None:
    """The folder's ledger. It is None until training has begun, as nothing binds before."""
    run = RunFolder(folder)
    if not (run.holds_a_run() or run.holds_a_checkpoint()):
        return None
    ledger = read_ledger(folder) or rebuilt_ledger(folder, request, max_minutes)
    has_vocoder = RunFolder(folder / VOCODER_FOLDER).holds_a_run()
    language = ledger.config["phoneme_language"]
    if conflicts := request.conflicts(ledger.request, language, vocoder_has_begun=has_vocoder):
        as_begun = replace(ledger.request, sources=request.sources, text_file=request.text_file)
        raise ConfigError(
            f"{folder} holds a build with another {', '.join(conflicts)}. Choose another "
            f"--out_path, or go on with: {as_begun.command(folder, ledger.max_minutes)}"
        )
    return ledger


def _reopen_what_is_missing(folder: Path, ledger: Ledger) -> None:
    """A stage whose files are gone is made again, with those after it, and gets its time back."""
    vocoder = folder / VOCODER_FOLDER
    has_results = all((folder / name).exists() for name in (SAMPLE_FILE, REPORT_FILE))
    is_there: dict[Stage, bool] = {
        "acoustic": bool(RunFolder(folder).steps()),
        "vocoder": vocoder.is_dir() and bool(RunFolder(vocoder).steps()),
        "scores": has_results and read_scores(folder) is not None,
    }
    for stage, exists in is_there.items():
        if stage in ledger.endings and not exists:
            log.warning("Files of the %s stage are gone or damaged, so it is made again.", stage)
            ledger.reopen(stage)
            ledger.seconds |= dict.fromkeys(STAGES[STAGES.index(stage) :], 0.0)


def _take_new_limit_and_data(training: Training, corpus: Corpus, max_minutes: float | None) -> None:
    """Stages that have ended go on if there is more time or other data, and time enough for it."""
    ledger = training.ledger
    change = recordings.change_in(corpus, ledger)
    has_more_time = (max_minutes or math.inf) > (ledger.max_minutes or math.inf)
    if ledger.max_minutes is None and max_minutes is not None:
        has_more_time = 60 * max_minutes > ledger.spent
    if ledger.endings and (change or has_more_time):
        left = math.inf if max_minutes is None else 60 * max_minutes - ledger.spent
        if max_minutes is None or left >= training.budget(max_minutes).least_further_seconds:
            ledger.reopen("acoustic")
        elif change or ledger.is_finished:
            log.warning(
                "%sThis build has had %s, so --max_minutes %g is too little to go on. Run: %s",
                f"{change}, which the voice has not learned. " if change else "",
                as_clock(ledger.spent),
                max_minutes,
                ledger.request.command(training.folder, longer_limit(ledger)),
            )
    if change and "acoustic" not in ledger.endings:
        log.info("%s. That is taken in, and the same clips stay held out.", change)
    if not change or "acoustic" not in ledger.endings:
        recordings.take_in(corpus, ledger)
    if not ledger.is_finished:
        log.info("Continuing the build in %s, after %s.", training.folder, as_clock(ledger.spent))
        ledger.max_minutes = max_minutes
