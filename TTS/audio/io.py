"""Reading and writing audio files. Nothing here needs torch, librosa or scipy."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from TTS.audio.decoding import EXTENSIONS, BadAudio, open_audio
from TTS.errors import DataError
from TTS.files import atomic_write, remedy_for

__all__ = [
    "EXTENSIONS",
    "AudioInfo",
    "BadAudio",
    "DecodedAudio",
    "pcm16",
    "peak_normalized",
    "probe",
    "read_audio",
    "read_blocks",
    "resample",
    "wav_bytes",
    "write_wav",
]

MAX_SECONDS = 600
_LONGEST_PROBE_SECONDS = 60  # whatever is longer is no clip


class AudioInfo(NamedTuple):
    seconds: float
    sample_rate: int
    channels: int


class DecodedAudio(NamedTuple):
    """A whole file, decoded."""

    wave: np.ndarray  # mono float32
    sample_rate: int
    channels: int  # in the file
    notes: Sequence[str] = ()  # what had to be chosen or made up for, each after the path

    @property
    def clipped(self) -> float:
        """The share of samples that lie, three in a row, flat at full scale."""
        full = np.abs(self.wave) >= 0.99
        flat = full[2:] & (self.wave[2:] == self.wave[1:-1]) & (self.wave[2:] == self.wave[:-2])
        return float(flat.sum() / len(self.wave))


def probe(path: Path) -> AudioInfo:
    """A file that states no length is decoded, but no further than `_LONGEST_PROBE_SECONDS`."""
    with open_audio(path) as stream:
        seconds = stream.stated_seconds or 0.0
        for block in () if seconds else stream.blocks():
            if (seconds := seconds + len(block) / stream.sample_rate) > _LONGEST_PROBE_SECONDS:
                break
        return AudioInfo(seconds, stream.sample_rate, stream.channels)


def read_audio(path: Path) -> DecodedAudio:
    """Decode a whole clip, scaled to ±1 and mixed down."""
    with open_audio(path) as stream:
        blocks, frames = [], 0
        for block in stream.blocks():
            blocks.append(block)
            frames += len(block)
            if max(frames // stream.sample_rate, stream.stated_seconds or 0) > MAX_SECONDS:
                raise BadAudio(path, f"is over {MAX_SECONDS} s long. Cut it up with `tts prepare`.")
        if stream.is_cut:
            raise BadAudio(path, "is truncated. Copy it again.")
    if not frames:
        raise BadAudio(path, "has no samples. Copy or record it again.")
    return DecodedAudio(np.concatenate(blocks), stream.sample_rate, stream.channels, stream.notes)


def read_blocks(
    path: Path, sample_rate: int, warn: Callable[[str], None] = lambda _: None
) -> Iterator[np.ndarray]:
    """Mono float32 blocks of uneven size at `sample_rate`, from a file of any length.

    After the last one, `warn` is told what had to be chosen or made up for.
    """
    with open_audio(path) as stream:
        blocks = stream.blocks()
        if stream.sample_rate != sample_rate:
            blocks = _resampled(blocks, stream.sample_rate, sample_rate)
        yield from (block for block in blocks if len(block))
        for note in stream.notes:
            warn(f"{path} {note}")
        if stream.is_cut:
            warn(f"{path} is shorter than its header says. What is there is read.")


def _resampled(blocks: Iterable[np.ndarray], source: int, target: int) -> Iterator[np.ndarray]:
    resampler = soxr.ResampleStream(source, target, 1, quality="HQ")
    for block in blocks:
        yield resampler.resample_chunk(block)
    yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)


def resample(wave: np.ndarray, source: int, target: int) -> np.ndarray:
    return wave if source == target else soxr.resample(wave, source, target, "HQ")


def peak_normalized(wave: np.ndarray) -> np.ndarray:
    """Scaled so that the loudest sample is at full range. Near silence is not blown up."""
    return wave / max(0.01, float(np.abs(wave).max(initial=0)))


def pcm16(wave: np.ndarray) -> np.ndarray:
    """Little-endian 16-bit samples at the wave's own level. What lies beyond ±1 is clipped."""
    return np.round(np.clip(wave, -1, 1) * 32767).astype("<i2")


def wav_bytes(wave: np.ndarray, sample_rate: int) -> bytes:
    """A whole 16-bit WAV file at the wave's own level."""
    buffer = io.BytesIO()
    soundfile.write(buffer, pcm16(wave), sample_rate, format="WAV")
    return buffer.getvalue()


def write_wav(path: Path, wave: np.ndarray, sample_rate: int, *, keep_level: bool = False) -> None:
    """Write 16-bit PCM, scaled to full range unless `keep_level` is set."""
    if not np.isfinite(wave).all():
        raise DataError(f"The audio for {path} is not finite. Use another checkpoint.")
    content = wav_bytes(wave if keep_level else peak_normalized(wave), sample_rate)
    try:
        with atomic_write(path, durable=False) as file:
            file.write(content)
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}. {remedy_for(error)}") from None
