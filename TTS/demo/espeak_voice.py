"""espeak-ng's own voice, through its library, which is all that some installations have."""

import numpy as np

from TTS.text import espeak


class EspeakVoice:
    name = "espeak-ng"

    def __init__(self, voice: str = "en-us") -> None:
        self.sample_rate = espeak.sample_rate()
        self._voice = voice

    def __call__(self, text: str) -> np.ndarray:
        samples = np.frombuffer(espeak.speak(text, self._voice), np.int16)
        quiet = np.zeros(self.sample_rate // 10, np.int16)
        wave = np.concatenate([samples, quiet]).astype(np.float32) / 32768
        # Its pauses are digital silence, which is far below anything else on a log scale.
        return wave + np.random.default_rng(0).normal(0, 1e-3, len(wave)).astype(np.float32)
