"""espeak-ng's own voice, through its library, which is all that some installations have."""

import ctypes
from typing import Any

import numpy as np

from TTS.errors import SetupError
from TTS.text import espeak

_SYNCHRONOUS, _DO_NOT_EXIT, _UTF8 = 2, 0x8000, 1
_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.c_void_p
)


class EspeakVoice:
    name = "espeak-ng"

    def __init__(self, voice: str = "en-us") -> None:
        library, data = espeak.locate()
        self._library = ctypes.CDLL(library)
        folder = data.encode() if data else None
        self.sample_rate: int = self._library.espeak_Initialize(
            _SYNCHRONOUS, 0, folder, _DO_NOT_EXIT
        )
        if self.sample_rate <= 0:
            raise SetupError(f"{library} cannot find its data. Install espeak-ng again.")
        self._voice = voice

    def __call__(self, text: str) -> np.ndarray:
        chunks = []

        def collect(samples: Any, count: int, _events: int) -> int:
            if count > 0:
                chunks.append(np.ctypeslib.as_array(samples, (count,)).copy())
            return 0

        callback, raw = _Callback(collect), text.encode()
        self._library.espeak_SetVoiceByName(self._voice.encode())
        self._library.espeak_SetSynthCallback(callback)
        self._library.espeak_Synth(raw, ctypes.c_size_t(len(raw) + 1), 0, 1, 0, _UTF8, None, None)
        quiet = np.zeros(self.sample_rate // 10, np.int16)
        wave = np.concatenate([*chunks, quiet]).astype(np.float32) / 32768
        # Its pauses are digital silence, which is far below anything else on a log scale.
        return wave + np.random.default_rng(0).normal(0, 1e-3, len(wave)).astype(np.float32)
