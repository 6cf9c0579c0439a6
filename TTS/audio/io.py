"""Reading and writing audio files. Nothing here needs torch, librosa or scipy."""

import io
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
import soxr

from TTS.audio.decoding import EXTENSIONS, AudioInfo, BadAudio, open_audio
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

log = logging.getLogger(__name__)

MAX_SECONDS = 600
_LENGTH_TOLERANCE_SECONDS = 0.25  # a compressed file's header also counts its encoder's padding


class DecodedAudio(NamedTuple):
    """A whole file, decoded."""

    wave: np.ndarray  # mono float32
    sample_rate: int
    channels: int  # in the file

    @property
    def clipped(self) -> float:
        """The share of samples that lie, three in a row, flat at full scale."""
        full = np.abs(self.wave) >= 0.99
        flat = full[2:] & (self.wave[2:] == self.wave[1:-1]) & (self.wave[2:] == self.wave[:-2])
        return float(flat.sum() / len(self.wave))


def probe(path: Path) -> AudioInfo:
    """A file's length, rate and channels. It is decoded only if its header gives no length."""
    with open_audio(path) as stream:
        info = stream.info
        if info.seconds:
            return info
        return info._replace(seconds=sum(map(len, stream.blocks)) / info.sample_rate)


def _mono(block: np.ndarray, path: Path) -> np.ndarray:
    if not np.isfinite(block).all():
        raise BadAudio(path, "has NaN or infinite samples. Export it again.")
    return block.mean(axis=1)


def read_audio(path: Path) -> DecodedAudio:
    """Decode a whole clip, scaled to ±1 and mixed down."""
    too_long = BadAudio(path, f"is over {MAX_SECONDS} s long. Cut it up with `tts prepare`.")
    with open_audio(path) as stream:
        info, blocks, seconds = stream.info, [], 0.0
        if info.seconds > MAX_SECONDS:
            raise too_long
        for block in stream.blocks:
            blocks.append(_mono(block, path))
            seconds += len(block) / info.sample_rate
            if seconds > MAX_SECONDS + _LENGTH_TOLERANCE_SECONDS:
                raise too_long
    if stream.is_cut or seconds < info.seconds - _LENGTH_TOLERANCE_SECONDS:
        raise BadAudio(path, "is truncated. Copy it again.")
    if not blocks:
        raise BadAudio(path, "has no samples. Copy or record it again.")
    return DecodedAudio(np.concatenate(blocks), info.sample_rate, info.channels)


def read_blocks(path: Path, sample_rate: int) -> Iterator[np.ndarray]:
    """Mono float32 blocks of uneven size at `sample_rate`, from a file of any length."""
    with open_audio(path) as stream:
        if stream.is_cut:
            log.warning("%s is shorter than its header says. What is there is read.", path)
        blocks: Iterator[np.ndarray] = (_mono(block, path) for block in stream.blocks)
        if stream.info.sample_rate != sample_rate:
            blocks = _resampled(blocks, stream.info.sample_rate, sample_rate)
        yield from (block for block in blocks if len(block))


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
