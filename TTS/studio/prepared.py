"""The clips of a folder that `tts prepare` made, as the studio reviews them."""

import threading
from pathlib import Path

from TTS.errors import DataError
from TTS.preparation.clips import CLIP_ID, CutRecording, existing_audio
from TTS.preparation.corrections import Correction, Corrections
from TTS.preparation.edited_list import read_edited_list
from TTS.preparation.output import corrected_rows
from TTS.preparation.review import ClipList, clip_list, with_notes
from TTS.preparation.run import publish, sound_warnings
from TTS.preparation.workspace import Workspace, open_workspace


class PreparedClips:
    """The folder is read anew each time, since `tts prepare` may have run meanwhile."""

    def __init__(self, folder: Path, language: str) -> None:
        self.folder, self._language, self._lock = folder, language, threading.Lock()

    def kept(self) -> dict[str, str]:
        return read_edited_list(self.folder, self._language, CLIP_ID)

    def audio(self, clip_id: str) -> Path | None:
        return existing_audio(self.folder, clip_id) if CLIP_ID.fullmatch(clip_id) else None

    def clip_list(self) -> ClipList:
        with self._lock:
            workspace = Workspace(self.folder)
            results = _results(workspace)
            warnings = sound_warnings(results)
            rows = corrected_rows(results, Corrections(workspace))
        clips, notes = clip_list(rows)
        return ClipList(clips, with_notes(warnings, notes))

    def correct(self, clip_id: str, correction: Correction) -> None:
        with self._lock, open_workspace(self.folder) as workspace:
            if not self.audio(clip_id):
                raise DataError("That clip is no longer cut that way. Reload the page.")
            results, corrections = _results(workspace), Corrections(workspace)
            corrections.change(clip_id, correction)
            publish(workspace, results, corrections, sound_warnings(results))


def _results(workspace: Workspace) -> list[CutRecording]:
    results = []
    for name, source in workspace.state.recordings.items():
        if result := workspace.result(name):
            result.source = source.encode(errors="replace").decode()
            results.append(result)
    return results
