"""The review page, which opens from the dataset's folder with no server."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import jinja2

from TTS.files import write_text
from TTS.preparation.clips import CutRecording, audio_path
from TTS.preparation.corrections import Corrections, as_json
from TTS.preparation.output import ClipRow
from TTS.preparation.workspace import digest

REVIEW = "review.html"

_DOUBT_PER_FLAG = 0.3


def timestamp(seconds: float) -> str:
    return str(timedelta(seconds=int(seconds))).removeprefix("0:")


def _doubt(row: ClipRow) -> float:
    """Dropped clips are the most doubtful, and those that the user has judged are the least."""
    if row.correction.model_fields_set:
        return -1
    return 2 * bool(row.clip.problem) + row.clip.doubt + _DOUBT_PER_FLAG * len(row.clip.flags)


def write_review(
    folder: Path,
    rows: Sequence[ClipRow],
    recordings: Sequence[CutRecording],
    corrections: Corrections,
    warnings: Sequence[str],
    language: str,
) -> None:
    clips = [
        {
            "id": row.clip.id,
            "audio": audio_path(Path(), row.clip.id, row.kept).as_posix(),
            "place": f"{Path(row.recording.source).name}, {timestamp(row.clip.start)}",
            "seconds": round(row.clip.seconds, 2),
            "text": row.clip.text,
            "kept": not row.clip.problem,
            "heard": row.clip.heard if row.clip.doubt and not row.clip.model_labelled else "",
            "findings": "; ".join(row.findings),
            "modelLabelled": row.clip.model_labelled,
        }
        for row in sorted(rows, key=_doubt, reverse=True)
    ]
    pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "page"), autoescape=True)
    page = pages.get_template(REVIEW).render(
        name=folder.resolve().name,
        language=language,
        warnings=warnings,
        unread=[(Path(r.source).name, passage) for r in recordings for passage in r.unread],
        data={
            "clips": clips,
            "corrections": as_json(corrections),
            "storageKey": "tts-prepare-" + digest(str(folder.resolve())),
        },
    )
    write_text(folder / REVIEW, page.encode(errors="replace").decode())
