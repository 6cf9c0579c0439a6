"""The result of `evaluate_voice` as tables and as notes, for the console and the report."""

from collections.abc import Mapping
from typing import Any

from TTS.errors import counted

PREDICTED = (
    "Distill-MOS and DNSMOS P.808 are models' predictions of listeners' scores, from 1 to 5. "
    "Nobody has listened."
)
_ERROR_RATES = (
    "CER and WER are the shares of characters and of words that a speech recogniser got wrong. "
    "Lower is clearer."
)
_LIKENESS = (
    "Likeness is how near a speaker-recognition model puts the speech to the speaker's other "
    "recordings. The recordings' own is the most to expect, and others get about 0.6 or 0.7."
)
_DELIVERY = (
    "Pitch spread is how far the pitch moves within a sentence, in semitones, and speaking rate is "
    "in letters per second. Both are best when they match the recordings'."
)
_COPIES = (
    "A copy is a recording that was reduced to what the voice predicts, a mel spectrogram (how "
    "loud each band of frequencies is over time), and made into sound again. It shows what "
    "that last step alone costs."
)

# Each score's key, name and number format.
_MEASURES = (
    ("cer", "Characters misheard (CER)", ".1%"),
    ("wer", "Words misheard (WER)", ".1%"),
    ("distill_mos", "Predicted Distill-MOS", ".2f"),
    ("dnsmos", "Predicted DNSMOS", ".2f"),
    ("likeness", "Likeness", ".3f"),
    ("pitch_spread", "Pitch spread", ".2f"),
    ("speaking_rate", "Speaking rate", ".1f"),
)
_REFERENCES = {
    "recordings": "Recordings",
    "vocoder": "Vocoder's copies",
    "griffin_lim": "Griffin-Lim's copies",
}

Table = list[list[str]]  # the headings, and then the rows, each of which starts with its name


def score_tables(scores: Mapping[str, Any]) -> list[Table]:
    """The voice beside each reference, and then each of several speakers beside their own."""
    floor = scores.get("floor", {})
    references = {heading: floor[key] for key, heading in _REFERENCES.items() if key in floor}
    tables = [_table("Score", {"Voice": scores} | references)]
    for name, own in scores.get("speakers", {}).items():
        tables.append(_table(f"Speaker {name}", {"Voice": own, "Recordings": own["recordings"]}))
    return [table for table in tables if len(table) > 1]


def _table(title: str, columns: Mapping[str, Mapping[str, Any]]) -> Table:
    rows = [
        [
            name,
            *(format(column[key], style) if key in column else "" for column in columns.values()),
        ]
        for key, name, style in _MEASURES
        if key in columns["Voice"]
    ]
    return [[title, *columns], *rows]


def score_notes(scores: Mapping[str, Any]) -> list[str]:
    """What was scored and by whom, and what could not be."""
    scale = counted(len(scores["sentences"]), "sentence")
    if "floor" in scores:
        scale += f" and {counted(scores['floor']['clips'], 'recording')}"
    notes = [
        f"{scale}, heard by {scores['recognizer']}." if "recognizer" in scores else f"{scale}.",
        f"Sentences that stopped by themselves: {scores['stop_rate']:.0%}. "
        f"With a skip: {scores['skips']}. With a repeat: {scores['repeats']}.",
    ]
    if "cer" in scores:
        notes.append(_ERROR_RATES)
    if "distill_mos" in scores:
        notes.append(PREDICTED)
    if "likeness" in scores:
        notes.append(_LIKENESS)
    if "speaking_rate" in scores:
        notes.append(_DELIVERY)
    if scores.get("floor", {}).keys() & {"vocoder", "griffin_lim"}:
        notes.append(_COPIES)
    return notes + [f"Not scored: {reason}" for reason in scores.get("not_scored", [])]


def summary_lines(scores: Mapping[str, Any], *, worst: int = 5) -> list[str]:
    """For the console: the tables, the notes, and the sentences that were heard worst."""
    lines = [line for table in score_tables(scores) for line in (*_aligned(table), "")]
    lines += score_notes(scores)
    if worst and "cer" in scores:
        lines.append("Worst sentences:")
        for sentence in sorted(scores["sentences"], key=lambda each: -each["cer"])[:worst]:
            lines.append(f"  {sentence['cer']:4.0%}  {sentence['text']}")
            lines.append(f"  heard {sentence['heard'].lower()}")
    return lines


def _aligned(table: Table) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    return [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for name, *cells in table
    ]
