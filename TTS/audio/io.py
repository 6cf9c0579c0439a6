"""Reading and writing audio files."""

import re
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import soundfile
import soxr

from TTS.errors import DataError
from TTS.files import atomic_write

MAX_SECONDS = 600


class Recording(NamedTuple):
    wave: np.ndarray  # mono float32
    sample_rate: int
    channels: int  # in the file

    @property
    def clipped(self) -> float:
        """The share of samples that lie, three in a row, flat at full scale."""
        full = np.abs(self.wave) >= 0.99
        flat = full[2:] & (self.wave[2:] == self.wave[1:-1]) & (self.wave[2:] == self.wave[:-2])
        return float(flat.sum() / len(self.wave))


class BadAudio(DataError):
    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}")
        self.reason = reason


def _is_cut_wav(info: str) -> bool:
    """libsndfile reads a cut WAV without complaint. Piped WAVs leave the size at its maximum."""
    size = re.search(r"^data\s*:\s*(\d+) \(should be (\d+)\)", info, re.MULTILINE)
    return size is not None and int(size[2]) + 1 < int(size[1]) < 0x7FFF0000


def read_audio(path: Path) -> Recording:
    """Decode the whole file, scaled to ±1 and mixed down."""
    if not path.is_file():
        raise BadAudio(path, "does not exist. Check the path.")
    if path.stat().st_size == 0:
        raise BadAudio(path, "is empty. Copy or record it again.")
    try:
        with soundfile.SoundFile(path) as file:
            if file.frames > MAX_SECONDS * file.samplerate:
                raise BadAudio(path, f"is over {MAX_SECONDS} s long. Cut it into sentences.")
            samples = file.read(dtype="float32", always_2d=True)
            cut = _is_cut_wav(file.extra_info) or len(samples) < file.frames - file.samplerate / 10
            rate = file.samplerate
    except (soundfile.SoundFileError, OSError) as error:
        reason = getattr(error, "error_string", str(error)).rstrip(".")
        raise BadAudio(path, f"cannot be decoded ({reason}). Convert it to WAV or FLAC.") from None
    if cut:
        raise BadAudio(path, "is truncated. Copy it again.")
    if len(samples) == 0:
        raise BadAudio(path, "has no samples. Copy or record it again.")
    if not np.isfinite(samples).all():
        raise BadAudio(path, "has NaN or infinite samples. Export it again.")
    return Recording(samples.mean(axis=1), rate, samples.shape[1])


def resample(wave: np.ndarray, source: int, target: int) -> np.ndarray:
    return wave if source == target else soxr.resample(wave, source, target, "HQ")


def peak_normalized(wave: np.ndarray) -> np.ndarray:
    return wave / max(0.01, float(np.abs(wave).max(initial=0)))


def _pcm(wave: np.ndarray) -> np.ndarray:
    return np.round(peak_normalized(wave) * 32767).astype(np.int16)


def write_wav(path: Path, wave: np.ndarray, sample_rate: int) -> None:
    """16-bit PCM, scaled to full range."""
    if not np.isfinite(wave).all():
        raise DataError(f"The audio for {path} is not finite. Use another checkpoint.")
    with atomic_write(path, durable=False) as file:
        soundfile.write(file, _pcm(wave), sample_rate, format="WAV")


def stream_wav(file: BinaryIO, waves: Iterable[np.ndarray], sample_rate: int) -> None:
    """For a pipe: the length is left open, and each wave is scaled and sent as it comes."""
    unknown, layout = 0x7FFFF000, (1, 1, sample_rate, 2 * sample_rate, 2, 16)  # mono 16-bit PCM
    header = struct.pack(
        "<4sI8sIHHIIHH4sI", b"RIFF", unknown + 36, b"WAVEfmt ", 16, *layout, b"data", unknown
    )
    for wave in waves:
        file.write(header + _pcm(wave).astype("<i2").tobytes())
        file.flush()
        header = b""
