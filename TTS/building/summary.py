"""What a build says at its end."""

import math
from pathlib import Path

from TTS.building.clock import as_clock
from TTS.building.ledger import Ledger, Stage
from TTS.building.scoring import REPORT_FILE, SAMPLE_FILE
from TTS.evaluation.judgement import BuildFacts, Judgement
from TTS.evaluation.scores import Scores
from TTS.evaluation.summary import summary_lines

_MODELS: dict[Stage, str] = {"acoustic": "acoustic model", "vocoder": "vocoder"}
_FEWEST_MINUTES_TO_ADVISE = 10


def longer_limit(ledger: Ledger) -> int:
    """The limit to advise. It counts all launches."""
    twice = 2 * max(ledger.spent / 60, ledger.max_minutes or 0)
    return max(_FEWEST_MINUTES_TO_ADVISE, math.ceil(twice), ledger.minutes_for_the_plan or 0)


def facts_of(folder: Path, ledger: Ledger) -> BuildFacts:
    return BuildFacts(
        speech_minutes=ledger.speech_minutes,
        fine_tuned=ledger.request.finetune_path is not None,
        short_of_time=ledger.short_of_time,
        command_to_go_on=ledger.request.command(
            folder, ledger.max_minutes and longer_limit(ledger)
        ),
    )


def closing_lines(folder: Path, ledger: Ledger, scores: Scores, judgement: Judgement) -> list[str]:
    lines = [f"\n== The build took {as_clock(ledger.spent)}"]
    if ledger.max_minutes is not None and ledger.spent > 60 * ledger.max_minutes:
        lines.append("That is over the limit: each stage must start, make a step and be saved.")
    for stage, name in _MODELS.items():
        time_taken = as_clock(ledger.seconds[stage])
        lines.append(f"The {name} had {time_taken}, and ended {ledger.endings[stage]}.")
    return [
        *lines,
        "",
        *summary_lines(scores, worst=0),
        f"\nHear sentences that it never saw:  {folder / SAMPLE_FILE}",
        f"Open the report in a browser:      {folder / REPORT_FILE}",
        f"\n== {judgement}",
    ]
