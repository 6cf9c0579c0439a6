"""Writing the dataset: its list, `clips.jsonl`, and each clip's audio where it belongs."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from TTS.data.writer import CLIP_DETAILS, metadata_text, one_field, write_metadata
from TTS.files import delete, write_text
from TTS.preparation.clips import (
    CLIP_ID,
    CutClip,
    CutRecording,
    Place,
    audio_path,
    put_audio_in_place,
)
from TTS.preparation.corrections import LISTED, Correction, Corrections
from TTS.preparation.workspace import Workspace, digest, store


@dataclass(frozen=True)
class ClipRow:
    """A clip as it was found, with the user's correction laid over it."""

    clip: CutClip
    recording: CutRecording
    correction: Correction

    @property
    def text(self) -> str:
        return self.clip.text if self.correction.text is None else one_field(self.correction.text)

    @property
    def kept(self) -> bool:
        """To correct the text of a dropped clip is to want it back."""
        unless_told = not self.clip.problem or self.text != self.clip.text
        wanted = unless_told if self.correction.kept is None else self.correction.kept
        return wanted and bool(self.text)

    @property
    def model_labelled(self) -> bool:
        return self.clip.model_labelled and self.text == self.clip.text

    @property
    def findings(self) -> list[str]:
        return [finding for finding in (self.clip.problem, *self.clip.flags) if finding]

    @property
    def reason(self) -> str:
        notes = []
        if self.kept == bool(self.clip.problem):
            notes.append("kept in the review" if self.kept else "dropped in the review")
        if self.text != self.clip.text:
            notes.append("text corrected in the review")
        notes += self.findings
        if self.model_labelled and self.text:
            notes.append(f"model-labelled by {self.recording.recognizer}")
        return "; ".join(notes)


def corrected_rows(recordings: Sequence[CutRecording], corrections: Corrections) -> list[ClipRow]:
    corrections.follow(clip for recording in recordings for clip in recording.clips)
    return [
        ClipRow(clip, recording, corrections.of(clip.id))
        for recording in recordings
        for clip in recording.clips
    ]


def write_dataset(workspace: Workspace, rows: Sequence[ClipRow]) -> None:
    folder = workspace.folder
    for row in rows:
        put_audio_in_place(folder, row.clip.id, row.kept)
    write_text(folder / CLIP_DETAILS, "".join(map(_json_line, rows)))
    texts = {row.clip.id: row.text for row in rows if row.kept}
    # Both the old list and the new one are known as ours, wherever a kill may fall.
    state = workspace.state
    state.written_lists = [*state.written_lists[-1:], digest(metadata_text(texts))]
    workspace.save_state()
    write_metadata(folder, texts)
    store(workspace.work / LISTED, texts)
    state.written_lists = state.written_lists[-1:]
    workspace.save_state()


def _json_line(row: ClipRow) -> str:
    values = {
        "id": row.clip.id,
        "source": row.recording.source,
        "start": row.clip.start,
        "end": row.clip.end,
        "text": row.text,
        "kept": row.kept,
        "reason": row.reason,
    }
    return json.dumps(values, ensure_ascii=False) + "\n"


def remove_stale_audio(folder: Path, rows: Sequence[ClipRow], recordings: Collection[str]) -> None:
    """Clips of these recordings that no row names. Nothing else is ours to delete."""
    current = {row.clip.id for row in rows}
    for kept in (True, False):
        for path in audio_path(folder, "any", kept).parent.glob("*.wav"):
            is_stale = path.stem not in current and CLIP_ID.fullmatch(path.stem)
            if is_stale and Place.of(path.stem).recording in recordings:
                delete(path)
