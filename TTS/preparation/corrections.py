"""The user's corrections, from the review page, the studio, or edits to `metadata.csv`.

`corrections.json` shows them as `{"<id>": {"text": "...", "kept": true}}`, with either key. A
download may replace that file, so they are also kept in the work folder, each with the time of its
making. From all these sources, each clip's latest correction holds.
"""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from TTS.data.writer import METADATA
from TTS.errors import DataError, counted
from TTS.files import read_json, read_text, write_text
from TTS.preparation.clips import CLIP_ID, CutClip, Place
from TTS.preparation.edited_list import read_edited_list
from TTS.preparation.workspace import Workspace, digest, load, store

log = logging.getLogger(__name__)

CORRECTIONS = "corrections.json"
LISTED = "listed.json"  # in the work folder: the ids and texts that we last put in the list


class Correction(BaseModel):
    """What the user changed about one clip. None leaves that part as it was found."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    text: str | None = None
    kept: bool | None = None
    changed: float | None = None  # in seconds since 1970

    @property
    def values(self) -> dict[str, object]:
        return self.model_dump(exclude_none=True, exclude={"changed"})


_BY_CLIP = TypeAdapter(dict[str, Correction])


class Corrections:
    """Those of one dataset, with all that the user has added since they were last read."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._path = workspace, workspace.work / CORRECTIONS
        files = sorted(workspace.folder.glob("corrections*.json"), key=lambda f: f.stat().st_mtime)
        contents = {path: _read_file(path) for path in files}
        stored = load(self._path)
        self.by_clip: dict[str, Correction] = {}
        if stored is None:  # Until we keep our own, each file holds all, and the newest counts.
            self._superseded = [_digest_of(contents[path]) for path in files[:-1]]
        else:
            self._superseded = stored["superseded"]
            if files:  # To delete them all is to start again.
                self.by_clip = _BY_CLIP.validate_python(stored["clips"])
        _say_what_stays(self.by_clip, contents.get(workspace.folder / CORRECTIONS))
        for path, corrections in contents.items():
            if _digest_of(corrections) not in self._superseded:
                self._merge(corrections, path.stat().st_mtime)
        if edits := _edits_to_list(workspace):
            for clip_id, edit in edits.items():
                self.change(clip_id, self.of(clip_id).model_copy(update=edit.values))
            rows = counted(len(edits), "row")
            log.info("Your changes to %s of %s are now in %s.", rows, METADATA, CORRECTIONS)

    def of(self, clip_id: str) -> Correction:
        return self.by_clip.get(clip_id, Correction())

    def change(self, clip_id: str, correction: Correction) -> None:
        self.by_clip[clip_id] = correction.model_copy(update={"changed": time.time()})

    def follow(self, clips: Iterable[CutClip]) -> None:
        """A correction moves to the clip that now holds its audio, whatever that is called."""
        current, by_recording = set[str](), defaultdict(list)
        for clip in clips:
            current.add(clip.id)
            place = Place.of(clip.id)
            by_recording[place.recording].append((place, clip.id))
        for old_id in filter(CLIP_ID.fullmatch, self.by_clip.keys() - current):
            old = Place.of(old_id)
            for place, new_id in by_recording[old.recording]:
                if place.is_near(old):
                    self._merge({new_id: self.by_clip.pop(old_id)}, 0)
                    break
        if unused := sorted(key for key in self.by_clip.keys() - current if self.of(key).values):
            log.warning(
                "%d corrections, such as that of %s, are for clips that are no longer cut that "
                "way. They stay in the file, unused. Review those places again.",
                *(len(unused), unused[0]),
            )

    def save(self) -> None:
        clips = _BY_CLIP.dump_python(self.by_clip, exclude_none=True)
        store(self._path, {"clips": clips, "superseded": self._superseded})
        shown = {key: one.values for key, one in self.by_clip.items() if one.values}
        path = self._workspace.folder / CORRECTIONS
        if self.by_clip and (not path.exists() or read_json(path) != shown):
            write_text(path, json.dumps(shown, ensure_ascii=False, indent=1) + "\n")

    def _merge(self, corrections: dict[str, Correction], file_time: float) -> None:
        """One that was written by hand has no time of its own, and takes its file's."""
        for clip_id, new in corrections.items():
            known, changed = self.of(clip_id), new.changed or file_time
            is_news = new.changed is not None or new.values != known.values
            if is_news and changed >= (known.changed or 0):
                self.by_clip[clip_id] = new.model_copy(update={"changed": changed})


def _read_file(path: Path) -> dict[str, Correction]:
    try:
        return _BY_CLIP.validate_python(read_json(path))
    except ValidationError as error:
        fault = error.errors()[0]
        raise DataError(
            f"{path}: {'.'.join(map(str, fault['loc']))}: {fault['msg']}. Each clip takes "
            '{"text": "...", "kept": true}. Save the file again from review.html.'
        ) from None


def _say_what_stays(known: dict[str, Correction], in_file: dict[str, Correction] | None) -> None:
    """A page saves only its own changes, but whoever removed an entry by hand meant something."""
    if in_file is None or any(correction.changed for correction in in_file.values()):
        return
    if missing := [key for key, one in known.items() if one.values and key not in in_file]:
        log.warning(
            '%s lacks %s. Nothing is erased so. To take one back, write it as "%s": {}.',
            *(CORRECTIONS, counted(len(missing), "earlier correction"), missing[0]),
        )


def _digest_of(corrections: dict[str, Correction]) -> str:
    return digest(_BY_CLIP.dump_python(corrections))


def _edits_to_list(workspace: Workspace) -> dict[str, Correction]:
    path = workspace.folder / METADATA
    if not path.exists():
        return {}
    content = read_text(path, language=workspace.state.language)
    if digest(content) in workspace.state.written_lists:
        return {}
    listed: dict[str, str] = load(workspace.work / LISTED) or {}
    edited = read_edited_list(workspace.folder, workspace.state.language, CLIP_ID)
    edits = {clip_id: Correction(kept=False) for clip_id in listed if clip_id not in edited}
    for clip_id, text in edited.items():
        if text != listed.get(clip_id):
            edits[clip_id] = Correction(text=text, kept=True)
    return edits
