"""What is wrong with a take or a room, and what the reader can do about it."""

import logging
import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from TTS.audio.cleaning import find_hum, without_rumble
from TTS.errors import SetupError
from TTS.evaluation.error_rates import error_rates

if TYPE_CHECKING:
    from TTS.recognition.recognizer import Recognizer

log = logging.getLogger(__name__)

NO_SPEECH = "No speech was heard. Check the microphone, and try again."

_FRAME_SECONDS = 0.02
_SILENCE_DB = -100
_FULL_SCALE, _CLIPPED_SAMPLES = 0.98, 3
# Levels are in dB under full scale. Speech's is that of its loud frames.
_FAINTEST_SPEECH_DB, _LOW_SPEECH_DB = -65, -38
_LEAST_CONTRAST_DB, _CLEAN_CONTRAST_DB = 10, 35  # between the speech and the pauses
_EDGE_FRAMES, _LOUD_EDGE_DB = 3, 15  # an edge so near to the speech's level is a part of a word
_QUIET_ROOM_DB, _NOISY_ROOM_DB = -60, -48
_MISREAD_SHARE, _MISREAD_CHARACTERS = 0.15, 5  # a recogniser's own slips are mostly smaller


def _frame_levels(wave: np.ndarray, rate: int) -> np.ndarray:
    size = round(_FRAME_SECONDS * rate)
    frames = without_rumble(wave, rate)[: len(wave) // size * size].reshape(-1, size)
    return 10 * np.log10(np.square(frames).mean(axis=1) + 10 ** (_SILENCE_DB / 10))


def faults_of_sound(wave: np.ndarray, rate: int) -> list[str]:
    levels = _frame_levels(wave, rate)
    noise, speech = np.percentile(levels, [5, 97])
    if speech < _FAINTEST_SPEECH_DB or speech - noise < _LEAST_CONTRAST_DB:
        return [NO_SPEECH]
    start, end = levels[:_EDGE_FRAMES].max(), levels[-_EDGE_FRAMES:].max()
    loud_edge = max(speech - _LOUD_EDGE_DB, noise + _LEAST_CONTRAST_DB)
    faults = {
        "It is too loud, and clips. Move back, or turn the microphone down.": (
            np.count_nonzero(np.abs(wave) >= _FULL_SCALE) >= _CLIPPED_SAMPLES
        ),
        "It is very quiet. Move closer, or turn the microphone up.": speech < _LOW_SPEECH_DB,
        f"The noise is only {speech - noise:.0f} dB under the speech. Move closer, or find a "
        "quieter place.": speech - noise < _CLEAN_CONTRAST_DB,
        "The start may be cut off. Wait a moment before you speak.": start > loud_edge,
        "The end may be cut off. Wait a moment before you stop.": end > loud_edge,
    }
    return [fault for fault, holds in faults.items() if holds]


def verdict_on_the_room(wave: np.ndarray, rate: int) -> str:
    """From a few seconds in which nobody speaks."""
    level = float(np.median(_frame_levels(wave, rate)))
    if level <= _SILENCE_DB + 1:
        return "The microphone gives no signal at all. It may be muted, or filter out silence."
    if level < _QUIET_ROOM_DB:
        return f"The room is quiet, at {level:.0f} dB. Go ahead."
    hum = find_hum(wave, rate)
    humming = f" There is a {hum.mains_hz} Hz hum: try unplugging the charger." if hum else ""
    if level < _NOISY_ROOM_DB:
        return f"There is some noise, at {level:.0f} dB. Stay close to the microphone.{humming}"
    return f"The room is noisy, at {level:.0f} dB. Turn off fans, or try another room.{humming}"


class ReadingCheck:
    """Compares a take with its sentence, if a recogniser is installed. That loads on first use."""

    def __init__(self, language: str) -> None:
        self._language, self._lock = language, threading.Lock()
        self._recognizer: Recognizer | None = None
        self.why_not = ""
        if not (find_spec("transformers") and find_spec("jiwer")):
            self.why_not = "Misreadings are not looked for, as that needs the `evaluate` extra."

    def misreading(self, wave: np.ndarray, rate: int, text: str) -> str:
        """What was heard, if it is unlike the text. Otherwise nothing."""
        from TTS.recognition.recognizer import Recognizer  # it loads torch

        with self._lock:
            if not (self._recognizer or self.why_not):
                try:
                    self._recognizer = Recognizer(self._language)
                except SetupError as error:
                    log.warning("%s", error)
                    self.why_not = (
                        "Misreadings are not looked for, as no recogniser could be loaded."
                    )
            if self._recognizer is None:
                return ""
            heard = self._recognizer(wave, rate).strip()
        share = error_rates([text], [heard], self._language).cer
        is_misread = share > _MISREAD_SHARE and share * len(text) >= _MISREAD_CHARACTERS
        return (heard.capitalize() or "nothing") if is_misread else ""
