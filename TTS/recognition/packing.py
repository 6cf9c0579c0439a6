"""Several short clips in each of Whisper's windows, which cost the same however empty they are."""

from bisect import bisect
from collections.abc import Sequence

import numpy as np

from TTS.recognition.whisper import WhisperRecognizer
from TTS.recognition.words import FRAMES_PER_SECOND, RATE, Excerpt, HeardWord

_GAP = round(0.6 * RATE)  # samples of silence after each clip
# A clip with under this share of the usual letters in a second was passed over, and is heard alone.
_PASSED_OVER = 0.5


def transcribe_packed(
    whisper: WhisperRecognizer, waves: Sequence[np.ndarray], language: str
) -> list[str]:
    """The text of each wave. The words' times say which clip they belong to."""
    windows = [w for w in _windows(waves, int(whisper.window_seconds * RATE)) if len(w) > 1]
    texts = [""] * len(waves)
    for start in range(0, len(windows), whisper.batch_size):
        batch = windows[start : start + whisper.batch_size]
        clips = [[waves[index] for index in window] for window in batch]
        heard = whisper.hear([_joined(each) for each in clips], language)
        for window, own_clips, words in zip(batch, clips, heard, strict=True):
            for index, text in zip(window, _divided(words, own_clips), strict=True):
                texts[index] = text
    rates = [len(text) / len(wave) for text, wave in zip(texts, waves, strict=True)]
    too_few = _PASSED_OVER * float(np.median(rates or [0]))
    return [
        text if rate > too_few else whisper.transcribe(wave, language)
        for text, wave, rate in zip(texts, waves, rates, strict=True)
    ]


def _windows(waves: Sequence[np.ndarray], most_samples: int) -> list[list[int]]:
    windows, used = list[list[int]](), most_samples
    for index, wave in enumerate(waves):
        if used + len(wave) > most_samples:
            windows.append([])
            used = 0
        windows[-1].append(index)
        used += len(wave) + _GAP
    return windows


def _joined(waves: Sequence[np.ndarray]) -> Excerpt:
    wave = np.concatenate([np.pad(each, (0, _GAP)) for each in waves])
    is_sound = np.concatenate([np.arange(len(each) + _GAP) < len(each) for each in waves])
    return Excerpt(wave, is_sound[:: RATE // FRAMES_PER_SECOND])


def _divided(words: Sequence[HeardWord], waves: Sequence[np.ndarray]) -> list[str]:
    middles_of_gaps = (np.cumsum([len(wave) + _GAP for wave in waves[:-1]]) - _GAP / 2) / RATE
    texts = [""] * len(waves)
    for word in words:
        texts[bisect(middles_of_gaps.tolist(), (word.start + word.end) / 2)] += word.text
    return [text.strip() for text in texts]
