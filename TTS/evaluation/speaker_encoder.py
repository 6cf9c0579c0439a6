"""Speaker vectors from the encoder that Resemblyzer 0.1.4 ships (Wan and others 2018, GE2E).

Only the package's weights are used. Its code is never imported: that needs webrtcvad, which has no
wheel, and it leaves the safety of loading the weights to torch's default.
"""

import math
from importlib.util import find_spec
from pathlib import Path

import librosa
import numpy as np
import torch
from torch import nn

from TTS.audio.io import resample
from TTS.errors import SetupError
from TTS.system.device import choose_device

INSTALL_COMMAND = "pip install --no-deps resemblyzer==0.1.4"

# What the weights were trained on: 1.6 s of a mel spectrogram's power, at a level of -30 dBFS.
_SAMPLE_RATE, _FFT_SIZE, _HOP, _BANDS = 16000, 400, 160, 40
_WINDOW_FRAMES = 160
_LEVEL = 10 ** (-30 / 20)
_LAYERS, _WIDTH = 3, 256

_SILENCE_DB = 30  # below the loudest frame
_KEPT_SILENCE_SAMPLES = 1440  # 90 ms on each side of a sound


class SpeakerEncoder:
    """For measuring only: a model trained against it would learn to fool it."""

    def __init__(self, device: str = "cpu") -> None:
        package = find_spec("resemblyzer")
        if package is None or package.origin is None:
            raise SetupError(
                f"Speaker likeness needs Resemblyzer's weights. Run: {INSTALL_COMMAND}"
            )
        weights = Path(package.origin).with_name("pretrained.pt")
        stored = torch.load(weights, map_location="cpu", weights_only=True)["model_state"]
        with torch.random.fork_rng(devices=[]):
            self._lstm = nn.LSTM(_BANDS, _WIDTH, _LAYERS, batch_first=True)
            self._projection = nn.Linear(_WIDTH, _WIDTH)
        network = nn.ModuleDict({"lstm": self._lstm, "linear": self._projection})
        network.load_state_dict({name: stored[name] for name in network.state_dict()})
        self._device = choose_device(device)
        network.to(self._device).eval()

    @torch.inference_mode()
    def __call__(self, wave: np.ndarray, sample_rate: int) -> np.ndarray:
        """A clip's vector, of length 1. Its level and its silences do not count."""
        speech = _without_silences(resample(wave, sample_rate, _SAMPLE_RATE))
        speech = speech * (_LEVEL / max(float(np.sqrt(np.mean(speech**2))), 1e-6))
        speech = np.pad(speech, (0, max(0, _WINDOW_FRAMES * _HOP - len(speech))))
        power = librosa.feature.melspectrogram(
            y=speech, sr=_SAMPLE_RATE, n_fft=_FFT_SIZE, hop_length=_HOP, n_mels=_BANDS
        ).T
        windows = torch.from_numpy(_overlapping_windows(power)).to(self._device, torch.float32)
        _, (last_states, _) = self._lstm(windows)
        vectors = nn.functional.normalize(self._projection(last_states[-1]).relu(), dim=1)
        return nn.functional.normalize(vectors.mean(0), dim=0).cpu().numpy()


def _without_silences(wave: np.ndarray) -> np.ndarray:
    wave = np.pad(wave, _KEPT_SILENCE_SAMPLES)
    is_kept = np.zeros(len(wave), bool)
    sounds = librosa.effects.split(
        wave, top_db=_SILENCE_DB, frame_length=_FFT_SIZE, hop_length=_HOP
    )
    for start, end in sounds:
        is_kept[max(0, start - _KEPT_SILENCE_SAMPLES) : end + _KEPT_SILENCE_SAMPLES] = True
    return wave[is_kept]


def _overlapping_windows(frames: np.ndarray) -> np.ndarray:  # (T, M) to (windows, frames, M)
    """Evenly spaced from the first frame to the last. Neighbours share half or more."""
    last_start = len(frames) - _WINDOW_FRAMES
    count = 1 + math.ceil(last_start / (_WINDOW_FRAMES / 2))
    starts = np.linspace(0, last_start, count).round().astype(int)
    return np.stack([frames[start : start + _WINDOW_FRAMES] for start in starts])
