"""How good a voice is, in plain words that follow from its scores, and what to do next."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

import pydantic

from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import read_metrics
from TTS.errors import TTSError, counted
from TTS.evaluation.result import Evaluation, SpeechScores
from TTS.evaluation.verdict import NOT_ALIGNED
from TTS.files import read_json
from TTS.system.shell import command_line

SCORES_FILE = "scores.json"

Grade = Literal["good", "usable", "failed"]

# Character error rates count from the recordings' own, which is the recogniser's share.
_GOOD_CER, _FAILED_CER = 0.04, 0.2
_MOST_EXCUSED_CER = 0.2  # recordings with more do not say what their transcripts do
_HOPELESS_CER = 0.5  # this tells even on a few sentences
_GOOD_STOP_RATE, _FAILED_STOP_RATE = 0.95, 0.5
_GOOD_SHARE_OF_SLIPS = 0.1  # of the sentences, with a skip or a repeat
_GOOD_DISTILL_MOS = 3.8  # the predicted score of clean recordings is above 4.3
_GOOD_LIKENESS_GAP = 0.05  # below the recordings' own; another person's is about 0.2 or more
_GOOD_TIMES_THE_PITCH_SPREAD, _GOOD_TIMES_THE_RATE = 1.33, 1.25  # the recordings', or their inverse
# Minutes of speech that a good voice needs, and under which one from nothing mostly babbles.
_ENOUGH_MINUTES, _ENOUGH_MINUTES_TO_FINE_TUNE, _FEWEST_MINUTES = 30, 5, 10


@dataclass(frozen=True)
class BuildFacts:
    """What only a build knows of a voice. It stores this in `scores.json`, under "build"."""

    speech_minutes: float
    fine_tuned: bool
    short_of_time: bool
    command_to_go_on: str


@dataclass(frozen=True)
class Judgement:
    """`summary` gives the grade and its grounds. `held_back_by` starts with the main cause."""

    grade: Grade
    summary: str
    held_back_by: tuple[str, ...]
    next_step: str
    next_command: str

    def __str__(self) -> str:
        return "\n".join(
            [self.summary, *self.held_back_by, f"{self.next_step}\n  {self.next_command}"]
        )


def advice_on_the_data(speech_minutes: float, *, fine_tuned: bool) -> str | None:
    """What can be told before any training."""
    if fine_tuned or speech_minutes >= _ENOUGH_MINUTES:
        return None
    outcome = "will mostly babble" if speech_minutes < _FEWEST_MINUTES else "will slur some words"
    return (
        f"From {_amount(speech_minutes)} of speech, a voice that starts from nothing {outcome}, "
        f"however long it trains. Record {_ENOUGH_MINUTES} minutes or more, or start from the "
        "base voice, with --finetune_path base."
    )


def read_scores(run: Path) -> Evaluation | None:
    """The run's stored scores, unless they are missing or are not those of `tts evaluate`."""
    try:
        return Evaluation.from_dict(read_json(run / SCORES_FILE))
    except (TTSError, pydantic.ValidationError):
        return None


def judge_run(run: Path, facts: BuildFacts | None = None) -> Judgement | None:
    """From the run's stored scores, if it has any. `facts` replace those stored with them."""
    if (scores := read_scores(run)) is None:
        return None
    try:
        facts = facts or pydantic.TypeAdapter(BuildFacts).validate_python(
            scores.as_json.get("build")
        )
    except pydantic.ValidationError:  # `tts evaluate` wrote them
        facts = None
    verdicts = [
        row["verdict"] for row in read_metrics(RunFolder(run).metrics) if row.get("verdict")
    ]
    is_babble = bool(verdicts) and verdicts[-1] == NOT_ALIGNED
    return judge(scores, run, facts, attention_is_lost=is_babble)


def judge(
    scores: Evaluation, run: Path, facts: BuildFacts | None, *, attention_is_lost: bool = False
) -> Judgement:
    grade, summary = _grade(scores, attention_is_lost)
    causes = [] if grade == "good" else _causes(scores, run, facts)
    if causes:
        _, step, command = causes[0]
    elif grade == "failed":
        step, command = "Look for clips whose text does not fit their sound:", _ranking_command(run)
    elif scores.cer is None and not _sentence_rates(scores):
        step, command = "Score it in full:", scoring_command(run)
    else:
        step = "Have it say something:"
        words = ["--text", "Hello there.", "--out_path", "hello.wav"]
        command = command_line("tts", "synthesize", "--model_path", run, *words)
    return Judgement(grade, summary, tuple(cause for cause, _, _ in causes), step, command)


def _grade(scores: Evaluation, attention_is_lost: bool) -> tuple[Grade, str]:
    excused = min(scores.recordings.cer or 0, _MOST_EXCUSED_CER) if scores.recordings else 0
    own_errors = None if scores.cer is None else scores.cer - excused
    heard = f"a recogniser gets {scores.cer or 0:.1%} of its characters wrong"
    if scores.recordings and scores.recordings.cer is not None:
        heard += f", and {scores.recordings.cer:.1%} of the recordings'"
    runs_on = f"{1 - scores.stop_rate:.0%} of its sentences do not stop by themselves"
    rough_rates = _sentence_rates(scores)

    failure = None
    if own_errors is not None and own_errors > _FAILED_CER:
        failure = heard
    elif own_errors is None and rough_rates and fmean(rough_rates) - excused > _HOPELESS_CER:
        failure = "a recogniser cannot follow its sentences"
    elif own_errors is None and attention_is_lost:
        failure = "it babbles, as its attention does not follow the text"
    elif scores.stop_rate < _FAILED_STOP_RATE:
        failure = runs_on
    if failure:
        return "failed", f"The voice has failed: {failure}."
    if own_errors is None:
        return "usable", "The voice is usable at best: how clear its words are was not measured."

    slips = sum(bool(sentence.skips or sentence.repeats) for sentence in scores.sentences)
    natural = f"its predicted listening score is {scores.distill_mos or 0:.1f} out of 5"
    flaws = {
        heard: own_errors > _GOOD_CER,
        runs_on: scores.stop_rate < _GOOD_STOP_RATE,
        f"it skips or repeats in {counted(slips, 'sentence')} of {len(scores.sentences)}": (
            slips > _GOOD_SHARE_OF_SLIPS * len(scores.sentences)
        ),
        natural: scores.distill_mos is not None and scores.distill_mos < _GOOD_DISTILL_MOS,
        "how natural it sounds was not measured": scores.distill_mos is None,
    }
    if found := [flaw for flaw, holds in flaws.items() if holds] + _differences(scores):
        return "usable", f"The voice is usable, but {'; '.join(found)}."
    grounds = filter(None, [heard, natural, _likeness_in_words(scores)])
    return "good", f"The voice is good: {'; '.join(grounds)}."


def _differences(scores: Evaluation) -> list[str]:
    """How the voice is unlike its speaker. What was not measured is not held against it."""
    found, theirs = [], scores.recordings or SpeechScores()
    if (
        scores.likeness is not None
        and (theirs.likeness or 0) - scores.likeness > _GOOD_LIKENESS_GAP
    ):
        found.append(f"it does not sound quite like its speaker ({_likeness_in_words(scores)})")
    if times := _far_from(scores.pitch_spread, theirs.pitch_spread, _GOOD_TIMES_THE_PITCH_SPREAD):
        manner = "flat" if times < 1 else "unsteady"
        found.append(f"it is {manner}: its pitch moves {times:.0%} as much as the speaker's")
    if times := _far_from(scores.speaking_rate, theirs.speaking_rate, _GOOD_TIMES_THE_RATE):
        manner = "slow" if times < 1 else "fast"
        found.append(f"it is {manner}: it speaks at {times:.0%} of the speaker's rate")
    return found


def _likeness_in_words(scores: Evaluation) -> str | None:
    if scores.likeness is None or not scores.recordings or scores.recordings.likeness is None:
        return None
    return (
        f"its likeness is {scores.likeness:.2f}, where the recordings have "
        f"{scores.recordings.likeness:.2f}"
    )


def _far_from(own: float | None, theirs: float | None, most_times: float) -> float | None:
    """The ratio of the two, if it is further from 1 than is good."""
    if own and theirs and not 1 / most_times <= own / theirs <= most_times:
        return own / theirs
    return None


def _causes(scores: Evaluation, run: Path, facts: BuildFacts | None) -> list[tuple[str, str, str]]:
    """Each with its remedy and the command for it. More time helps only once the data is right."""
    causes, recordings = [], scores.recordings
    if recordings and (recordings.cer or 0) > _MOST_EXCUSED_CER:
        cause = "The recordings may not say what their transcripts do, or the language is wrong."
        causes.append((cause, "Find the clips that fit worst:", _ranking_command(run)))
    enough = _ENOUGH_MINUTES_TO_FINE_TUNE if facts and facts.fine_tuned else _ENOUGH_MINUTES
    if facts and round(facts.speech_minutes) < enough:
        cause = (
            f"It has too little speech: {_amount(facts.speech_minutes)}, where it needs {enough}"
        )
        step = "Add recordings to the source, and then run:"
        causes.append((f"{cause} minutes.", step, facts.command_to_go_on))
    if facts and facts.short_of_time:
        cause = "It had too little time: the limit ended its training early."
        causes.append((cause, "Train it further:", facts.command_to_go_on))
    if recordings and (recordings.distill_mos or _GOOD_DISTILL_MOS) < _GOOD_DISTILL_MOS:
        cause = (
            "The recordings are noisy or dull: their own predicted listening score is "
            f"{recordings.distill_mos:.1f} out of 5, and the voice copies their sound."
        )
        step = "Record again in a quiet room, near the microphone, and then run:"
        causes.append((cause, step, "tts build NEW_RECORDINGS --out_path NEW_VOICE"))
    return causes


def _sentence_rates(scores: Evaluation) -> list[float]:
    return [sentence.cer for sentence in scores.sentences if sentence.cer is not None]


def scoring_command(run: Path) -> str:
    return command_line("tts", "evaluate", "--model_path", run, "--naturalness", "--likeness")


def _ranking_command(run: Path) -> str:
    return command_line("tts", "check", "--config_path", run / "config.json", "--model_path", run)


def _amount(minutes: float) -> str:
    return counted(minutes, "minute") if minutes >= 1 else counted(60 * minutes, "second")
