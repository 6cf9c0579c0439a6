"""The result of `evaluate_voice` as a table and as notes, for the console and the report."""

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
_COPIES = (
    "A copy is a recording that was reduced to what the voice predicts, its mel spectrogram, and "
    "made into sound again. It shows the best that the voice could reach that way."
)

# Each column's key, heading and number format.
_COLUMNS = (
    ("cer", "CER", ".1%"),
    ("wer", "WER", ".1%"),
    ("distill_mos", "Predicted Distill-MOS", ".2f"),
    ("dnsmos", "Predicted DNSMOS", ".2f"),
)
_FLOOR_ROWS = {
    "recordings": "The recordings",
    "vocoder": "Their copies by the voice's vocoder",
    "griffin_lim": "Their copies by Griffin-Lim",
}


def score_table(scores: Mapping[str, Any]) -> list[list[str]]:
    """The headings, then a row for the voice and for each reference. Empty without any score."""
    floor = scores.get("floor", {})
    rows = {"The voice": scores} | {
        label: floor[key] for key, label in _FLOOR_ROWS.items() if key in floor
    }
    columns = [column for column in _COLUMNS if column[0] in scores]
    table = [["", *(heading for _, heading, _ in columns)]]
    for label, row in rows.items():
        cells = (format(row[key], style) if key in row else "" for key, _, style in columns)
        table.append([label, *cells])
    return table if columns else []


def score_notes(scores: Mapping[str, Any]) -> list[str]:
    """What was scored and by whom, and what could not be."""
    scale = counted(len(scores["sentences"]), "sentence")
    if "floor" in scores:
        scale += f" and {counted(scores['floor']['clips'], 'recording')}"
    notes = [
        f"{scale}, heard by {scores['recognizer']}." if "recognizer" in scores else f"{scale}.",
        f"Stopped by themselves: {scores['stop_rate']:.0%}. "
        f"With a skip: {scores['skips']}. With a repeat: {scores['repeats']}.",
    ]
    if "cer" in scores:
        notes.append(_ERROR_RATES)
    if "distill_mos" in scores:
        notes.append(PREDICTED)
    if scores.get("floor", {}).keys() & {"vocoder", "griffin_lim"}:
        notes.append(_COPIES)
    return notes + [f"Not scored: {reason}" for reason in scores.get("not_scored", [])]


def summary_lines(scores: Mapping[str, Any], *, worst: int = 5) -> list[str]:
    """For the console: the table, the notes, and the sentences that were heard worst."""
    table = score_table(scores)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = [
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip()
        for label, *cells in table
    ]
    lines += score_notes(scores)
    if worst and "cer" in scores:
        lines.append("Worst sentences:")
        for sentence in sorted(scores["sentences"], key=lambda each: -each["cer"])[:worst]:
            lines.append(f"  {sentence['cer']:4.0%}  {sentence['text']}")
            lines.append(f"  heard {sentence['heard'].lower()}")
    return lines
