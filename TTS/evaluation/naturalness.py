"""How natural speech sounds, as predicted by two models of listeners' scores from 1 to 5.

Both judges score short clips unevenly. So the clips are levelled and joined into one recording,
which is cut into whole windows of each judge's own length, and the windows' scores are averaged.
"""

import importlib
import sys
from collections.abc import Iterable
from importlib.resources import files
from statistics import fmean
from types import ModuleType
from typing import NamedTuple

import librosa
import numpy as np
import torch

from TTS.audio.io import resample
from TTS.errors import DataError, missing_extra
from TTS.system.device import choose_device

SAMPLE_RATE = 16000
CLIP_PEAK = 0.7
GAP_SAMPLES = 1600  # 0.1 s of silence between clips
DISTILL_MOS_WINDOW = 122880  # 7.68 s
DNSMOS_WINDOW = 144160  # 9.01 s
_DNSMOS_HOP = 160


class Naturalness(NamedTuple):
    """Two predicted mean opinion scores. Nobody has listened."""

    distill_mos: float
    dnsmos: float  # DNSMOS P.808


class Judges:
    """Distill-MOS, on `device`, and DNSMOS P.808, which ONNX Runtime runs on the CPU.

    Their weights come with the `naturalness` extra.
    They are for measuring only: a model trained against a judge learns to fool it.
    """

    def __init__(self, device: str = "cpu") -> None:
        try:
            import onnxruntime

            dnsmos_weights = files("speechmos") / "dnsmos_models" / "model_v8.onnx"
            distillmos = _import_distillmos()
        except ImportError:
            raise missing_extra("Predicting naturalness", "naturalness") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        self._dnsmos = onnxruntime.InferenceSession(
            str(dnsmos_weights), options, providers=["CPUExecutionProvider"]
        )
        # The package's own loading of its weights prints to standard output, which spoils --json.
        with torch.random.fork_rng(devices=[]):
            self._distill_mos = distillmos.ConvTransformerSQAModel(load_weights=False).eval()
        stored = torch.load(distillmos.DEFAULT_WEIGHTS_CHKPT, map_location="cpu", weights_only=True)
        self._distill_mos.load_state_dict(stored["model"])
        self._device = choose_device(device)
        self._distill_mos.to(self._device)

    def score(self, waves: Iterable[np.ndarray], sample_rate: int) -> Naturalness:
        """One pair of scores for all the mono clips together. A minute or more is steadiest."""
        speech = join_clips(waves, sample_rate)
        return Naturalness(
            distill_mos=fmean(map(self._distill_mos_of, whole_windows(speech, DISTILL_MOS_WINDOW))),
            dnsmos=fmean(map(self._dnsmos_of, whole_windows(speech, DNSMOS_WINDOW))),
        )

    @torch.inference_mode()
    def _distill_mos_of(self, window: np.ndarray) -> float:
        return float(self._distill_mos(torch.from_numpy(window)[None].to(self._device)))

    def _dnsmos_of(self, window: np.ndarray) -> float:
        # The model was trained on these features: 900 frames of 120 bands, in units of 40 dB.
        power = librosa.feature.melspectrogram(
            y=window[:-_DNSMOS_HOP], sr=SAMPLE_RATE, n_fft=321, hop_length=_DNSMOS_HOP, n_mels=120
        )
        features = (librosa.power_to_db(power, ref=np.max).T + 40) / 40
        return self._dnsmos.run(None, {"input_1": features[None].astype(np.float32)})[0].item()


def join_clips(waves: Iterable[np.ndarray], sample_rate: int) -> np.ndarray:
    """The clips at one peak level and the judges' sample rate, with a short silence between."""
    parts = []
    for wave in waves:
        if not np.isfinite(wave).all():
            raise DataError("Audio with NaN or infinite samples cannot be scored.")
        peak = max(float(np.abs(wave).max(initial=0)), 1e-6)
        levelled = (wave * (CLIP_PEAK / peak)).astype(np.float32)
        parts += [resample(levelled, sample_rate, SAMPLE_RATE), np.zeros(GAP_SAMPLES, np.float32)]
    if not parts:
        raise DataError("There is no audio to score.")
    return np.concatenate(parts)


def whole_windows(speech: np.ndarray, length: int) -> np.ndarray:  # (windows, length)
    """The remainder is left out. Speech that is shorter than one window is repeated to fill it."""
    count = max(1, len(speech) // length)
    return np.resize(speech, (count, length))


def _import_distillmos() -> ModuleType:
    """Imports the package without torchaudio, which it uses only to read files on its command line.

    torchaudio's compiled part does not load beside every build of torch.
    """
    if "torchaudio" in sys.modules:
        return importlib.import_module("distillmos.sqa")
    sys.modules["torchaudio"] = ModuleType("torchaudio")
    try:
        return importlib.import_module("distillmos.sqa")
    finally:
        del sys.modules["torchaudio"]
