"""Running ONNX graphs, and vocoders that are one."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from TTS.errors import CheckpointError, missing_extra
from TTS.system.cgroups import allowed_processors
from TTS.vocoders import NO_RISE


def open_session(path: Path) -> Any:
    try:
        import onnxruntime
    except ImportError:
        raise missing_extra("Running ONNX", "onnx") from None
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.intra_op_num_threads = _threads()
    # Left spinning, one graph's threads take the cores from the next graph's.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    try:
        return onnxruntime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # its error types share no base
        raise CheckpointError(f"{path} cannot be loaded ({error}). Export it again.") from None


def _threads() -> int:
    """With 0, onnxruntime takes every core of the machine, even those that we may not use."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    allowed = allowed_processors()
    return allowed if allowed < (os.cpu_count() or 1) else 0


class OnnxVocoder:
    """Its one input is (1, M, T), (1, T, M) or (T, M), and its first output is the wave."""

    def __init__(self, path: Path, num_mels: int) -> None:
        self._session = open_session(path)
        self._input, *others = self._session.get_inputs()
        shape = self._input.shape
        if others or len(shape) not in (2, 3) or all(isinstance(n, int) for n in shape[-2:]):
            raise CheckpointError(
                f"{path} is no vocoder: it must take only a mel, of any length. Export it so."
            )
        if any(isinstance(n, int) and n != num_mels for n in shape[-2:]):
            raise CheckpointError(
                f"{path} takes {shape}, but audio.num_mels is {num_mels}. Use another."
            )

    def __call__(self, mel: np.ndarray) -> np.ndarray:
        shape = self._input.shape
        mel = mel if shape[-1] == mel.shape[1] else mel.T
        given = np.ascontiguousarray(mel[None] if len(shape) == 3 else mel)
        return self._session.run(None, {self._input.name: given})[0].ravel()


class ExportedVocoder:
    """A voice's trained vocoder, from its ONNX export. It changes speed and pitch by itself."""

    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        # The first exports have neither of the optional inputs. Their questions do not rise.
        self._inputs = {"log_mel", "speed", "semitones"}
        self._inputs.update(each.name for each in self._session.get_overridable_initializers())

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """With the mel's own tune and tone, as for a copy of a recording."""
        return self._run(log_mel=log_mel, speed=1.0, semitones=0.0, is_predicted=False)

    def render(
        self, log_mel: np.ndarray, *, speed: float, semitones: float, accent: int = NO_RISE
    ) -> np.ndarray:
        return self._run(log_mel=log_mel, speed=speed, semitones=semitones, accent=accent)

    def _run(self, **given: np.ndarray | float) -> np.ndarray:
        taken = {name: np.asarray(given[name], np.float32) for name in self._inputs & given.keys()}
        return self._session.run(None, taken)[0]
