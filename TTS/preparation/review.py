"""The list of clips to review, and the page that shows it from the folder with no server."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from TTS.files import write_text
from TTS.preparation.clips import CutRecording
from TTS.preparation.output import ClipRow
from TTS.preparation.workspace import digest

REVIEW = "review.html"

_DOUBT_PER_FLAG = 0.3


class ClipList(NamedTuple):
    """What `page/clip-list.js` shows."""

    clips: list[dict[str, Any]]
    notes: list[str]  # flags that every clip of a recording has, said once


def timestamp(seconds: float) -> str:
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")


def _doubt(row: ClipRow) -> float:
    """Dropped clips are the most doubtful, and those that the user has judged are the least."""
    if row.correction.values:
        return -1
    return 2 * bool(row.clip.problem) + row.clip.doubt + _DOUBT_PER_FLAG * len(row.clip.flags)


def clip_list(rows: Sequence[ClipRow]) -> ClipList:
    sizes = Counter(row.recording.source for row in rows)
    flags = Counter((row.recording.source, flag) for row in rows for flag in row.clip.flags)
    general = [key for key, count in flags.items() if count == sizes[key[0]] > 1]
    clips = [
        {
            "id": row.clip.id,
            "place": f"{Path(row.recording.source).name}, {timestamp(row.clip.start)}",
            "seconds": round(row.clip.seconds, 2),
            "text": row.clip.text,
            "kept": not row.clip.problem,
            "heard": row.clip.heard if row.clip.doubt and not row.clip.model_labelled else "",
            "findings": [f for f in row.findings if (row.recording.source, f) not in general],
            "modelLabelled": row.clip.model_labelled,
            "correction": row.correction.model_dump(exclude_none=True),
        }
        for row in sorted(rows, key=_doubt, reverse=True)
    ]
    return ClipList(clips, [f"{Path(source).name}: {flag}" for source, flag in general])


def with_notes(warnings: Sequence[str], notes: Sequence[str]) -> list[str]:
    """A note that a warning already begins with is not said again."""
    new = [note for note in notes if not any(warning.startswith(note) for warning in warnings)]
    return [*warnings, *(f"{note}, in every clip." for note in new)]


def write_review(
    folder: Path,
    rows: Sequence[ClipRow],
    recordings: Sequence[CutRecording],
    warnings: Sequence[str],
    language: str,
) -> None:
    clips, notes = clip_list(rows)
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "page"), autoescape=True)
    page = pages.get_template(REVIEW).render(
        name=folder.resolve().name,
        language=language,
        warnings=with_notes(warnings, notes),
        unread=[(Path(r.source).name, passage) for r in recordings for passage in r.unread],
        data={
            "clips": clips,
            "language": language,
            "storageKey": "tts-prepare-" + digest(str(folder.resolve())),
        },
    )
    write_text(folder / REVIEW, page.encode(errors="replace").decode())
