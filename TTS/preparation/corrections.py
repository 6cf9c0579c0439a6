"""The user's corrections, from the review page or from edits to `metadata.csv`.

They are kept in `corrections.json`, as `{"<id>": {"text": "...", "kept": true}}` with either key.
"""

import json
import logging
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from TTS.data.writer import METADATA, one_field
from TTS.errors import DataError, counted
from TTS.files import numbered_lines, read_json, read_text, write_text
from TTS.preparation.workspace import Workspace, digest, load

log = logging.getLogger(__name__)

CORRECTIONS = "corrections.json"
LISTED = "listed.json"  # in the work folder: the ids and texts that we last put in the list


class Correction(BaseModel):
    """What the user changed about one clip. None leaves that part as it was found."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: str | None = None
    kept: bool | None = None


Corrections = dict[str, Correction]


def as_json(corrections: Corrections) -> dict[str, dict[str, object]]:
    return {name: change.model_dump(exclude_none=True) for name, change in corrections.items()}


def read_corrections(workspace: Workspace) -> Corrections:
    """Edits to the list are added to the file, because the list is about to be written again."""
    path = _newest_file(workspace.folder)
    try:
        corrections = TypeAdapter(Corrections).validate_python(
            read_json(path) if path.exists() else {}
        )
    except ValidationError as error:
        fault = error.errors()[0]
        raise DataError(
            f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}. Each clip takes "
            '{"text": "...", "kept": true}. Save the file again from review.html.'
        ) from None
    if edits := _edits_to_list(workspace):
        for clip_id, edit in edits.items():
            earlier = corrections.get(clip_id, Correction())
            corrections[clip_id] = earlier.model_copy(update=edit.model_dump(exclude_none=True))
        write_text(path, json.dumps(as_json(corrections), ensure_ascii=False, indent=1) + "\n")
        rows = counted(len(edits), "row")
        log.info("Your changes to %s of %s are now in %s.", rows, METADATA, path.name)
    return corrections


def _newest_file(folder: Path) -> Path:
    """A browser names a second download `corrections (1).json`. Each holds all corrections."""
    files = sorted(folder.glob("corrections*.json"), key=lambda path: path.stat().st_mtime_ns)
    if len(files) > 1:
        log.info("Of %d files of corrections, the newest is used: %s.", len(files), files[-1].name)
    return files[-1] if files else folder / CORRECTIONS


def _edits_to_list(workspace: Workspace) -> Corrections:
    path = workspace.folder / METADATA
    if not path.exists():
        return {}
    content = read_text(path, language=workspace.state.language)
    if digest(content) in workspace.state.written_lists:
        return {}
    listed: dict[str, str] = load(workspace.work / LISTED) or {}
    edited = {}
    for line, row in numbered_lines(content):
        clip_id, separator, text = row.partition("|")
        if not separator:
            raise DataError(f"{path}:{line}: expected id|text. Correct the row, or remove it.")
        edited[clip_id.strip()] = one_field(text)
    edits = {clip_id: Correction(kept=False) for clip_id in listed if clip_id not in edited}
    for clip_id, text in edited.items():
        if text != listed.get(clip_id):
            edits[clip_id] = Correction(text=text, kept=True)
    return edits
