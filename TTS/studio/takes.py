"""The takes of a studio's folder, which is an ordinary dataset.

`metadata.csv` alone says which takes are kept and with what text, so it may be edited by hand. No
take is ever deleted: one that is dropped or read again moves to `dropped/`.
"""

import io
import threading
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import regex
import soundfile

from TTS.audio.io import read_audio
from TTS.data.writer import one_field, write_metadata
from TTS.errors import DataError
from TTS.files import atomic_write
from TTS.preparation.clips import audio_path, existing_audio, put_audio_in_place
from TTS.preparation.corrections import Correction
from TTS.preparation.edited_list import read_edited_list
from TTS.preparation.review import ClipList
from TTS.preparation.workspace import load, store
from TTS.studio.checks import NO_SPEECH, ReadingCheck, faults_of_sound

WORK_FOLDER = ".studio"
TAKE_ID = regex.compile(r"take-[0-9]{13}-[0-9a-f]{8}")  # the page makes it from the time and chance

_SPEECH_RANGE_DB, _FRAME_SECONDS = 30, 0.02


@dataclass(frozen=True)
class Take:
    sentence: str  # as it was shown
    seconds: float  # from the first word to the last
    faults: list[str]
    heard: str = ""  # only where that is unlike the sentence
    text: str | None = None  # a correction, which is kept here while the take is dropped


class Takes:
    def __init__(self, folder: Path, language: str) -> None:
        self.folder, self._language = folder, language
        self.reading_check = ReadingCheck(language)
        self._lock = threading.RLock()
        stored = {
            path.stem: load(path) for path in sorted(self._details("any").parent.glob("*.json"))
        }
        self._takes = {name: Take(**values) for name, values in stored.items() if values}

    def kept(self) -> dict[str, str]:
        """The text of each clip in the list."""
        return read_edited_list(self.folder, self._language, TAKE_ID)

    def audio(self, take_id: str) -> Path | None:
        return existing_audio(self.folder, take_id) if TAKE_ID.fullmatch(take_id) else None

    def add(self, take_id: str, sentence: str, wave: np.ndarray, rate: int) -> Take:
        """It takes the place of earlier takes of its sentence. To send it again changes nothing."""
        with self._lock:
            if take_id in self._takes:
                return self._takes[take_id]
            take = Take(
                one_field(sentence), _spoken_seconds(wave, rate), faults_of_sound(wave, rate)
            )
            has_speech, texts = NO_SPEECH not in take.faults, self.kept()
            content = io.BytesIO()
            soundfile.write(content, wave.clip(-1, 1), rate, "PCM_24", format="WAV")
            with atomic_write(audio_path(self.folder, take_id, has_speech)) as file:
                file.write(content.getvalue())
            if has_speech:
                earlier = {key for key, old in self._takes.items() if old.sentence == take.sentence}
                others = {key: text for key, text in texts.items() if key not in earlier}
                self._write_list(others | {take_id: take.sentence}, earlier - {take_id})
            self._store(take_id, take)  # last, so that a take that failed halfway is taken again
            return take

    def check_reading(self, take_id: str) -> Take:
        wave, rate = read_audio(self._audio_of(take_id))[:2]
        heard = self.reading_check.misreading(wave, rate, self._takes[take_id].sentence)
        with self._lock:
            if heard:
                self._store(take_id, replace(self._takes[take_id], heard=heard))
            return self._takes[take_id]

    def correct(self, take_id: str, correction: Correction) -> None:
        with self._lock:
            self._audio_of(take_id)
            take, texts = self._takes[take_id], self.kept()
            text = take.sentence if correction.text is None else one_field(correction.text)
            unless_told = NO_SPEECH not in take.faults or text != take.sentence
            if text and (unless_told if correction.kept is None else correction.kept):
                texts[take_id] = text
            else:
                texts.pop(take_id, None)
            self._store(take_id, replace(take, text=correction.text))
            self._write_list(texts, {take_id})

    def clip_list(self) -> ClipList:
        """Kept takes with a fault come first, and then the newest."""
        with self._lock:
            texts, takes = self.kept(), dict(self._takes)
        clips = [
            _as_clip(take_id, number, take, texts.get(take_id))
            for number, (take_id, take) in enumerate(takes.items(), 1)
            if self.audio(take_id)
        ][::-1]
        clips.sort(key=lambda c: c["id"] not in texts or not (c["findings"] or c["heard"]))
        return ClipList(clips, [])

    def _audio_of(self, take_id: str) -> Path:
        if take_id not in self._takes or (path := self.audio(take_id)) is None:
            raise DataError("That take is not in the folder. Reload the page.")
        return path

    def _details(self, take_id: str) -> Path:
        return self.folder / WORK_FOLDER / "takes" / f"{take_id}.json"

    def _store(self, take_id: str, take: Take) -> None:
        store(self._details(take_id), asdict(take))
        self._takes[take_id] = take

    def _write_list(self, texts: dict[str, str], changed: set[str]) -> None:
        """A listed take is in `wavs/` at every moment, wherever a kill may fall."""
        for take_id in changed & texts.keys():
            put_audio_in_place(self.folder, take_id, kept=True)
        write_metadata(self.folder, texts)
        for take_id in changed - texts.keys():
            put_audio_in_place(self.folder, take_id, kept=False)


def _as_clip(take_id: str, number: int, take: Take, listed_text: str | None) -> dict[str, Any]:
    has_speech, is_listed = NO_SPEECH not in take.faults, listed_text is not None
    text = listed_text if is_listed else take.text
    is_corrected = text not in (None, take.sentence)
    correction = Correction(
        text=text if is_corrected else None,
        kept=is_listed if is_corrected or is_listed != has_speech else None,
    )
    return {
        "id": take_id,
        "place": f"take {number}",
        "seconds": take.seconds,
        "text": take.sentence,
        "kept": has_speech,
        "heard": take.heard,
        "findings": take.faults,
        "modelLabelled": False,
        "correction": correction.values,
    }


def _spoken_seconds(wave: np.ndarray, rate: int) -> float:
    size = round(_FRAME_SECONDS * rate)
    powers = wave[: len(wave) // size * size].reshape(-1, size).var(axis=1)
    loud = np.flatnonzero(powers >= powers.max() * 10 ** (-_SPEECH_RANGE_DB / 10))
    return round(float(loud[-1] - loud[0] + 1) * size / rate, 2)
