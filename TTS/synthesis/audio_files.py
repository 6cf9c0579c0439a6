"""Speech as the bytes of an audio file or of a stream."""

import io
import struct
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile
import soxr

from TTS.audio.io import pcm16
from TTS.errors import ConfigError

MP3_RATES = (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000)
AAC_RATES = (*MP3_RATES, 64000, 88200, 96000)
OPUS_RATES = (8000, 12000, 16000, 24000, 48000)

SYNTHETIC_TAG = "Synthetic speech, made by a text-to-speech model."  # every file's comment

_QUIETEST_PEAK = 0.01  # quieter audio is taken for silence, and is not raised to full scale
_OPEN_LENGTH = 0x7FFFF000  # the size that a WAV header gives when the length is not known


class FileFormat(NamedTuple):
    container: str  # this and the codec are libsndfile's names
    codec: str
    rates: tuple[int, ...] = ()  # the only sample rates that it takes, if it is choosy
    peak: float = 1.0  # a lossy codec overshoots, so it needs room below full scale


FORMATS = {
    "wav": FileFormat("WAV", "PCM_16"),
    "flac": FileFormat("FLAC", "PCM_16"),
    "aiff": FileFormat("AIFF", "PCM_16"),
    "au": FileFormat("AU", "PCM_16"),
    "mp3": FileFormat("MP3", "MPEG_LAYER_III", MP3_RATES, peak=0.85),
    "ogg": FileFormat("OGG", "VORBIS", peak=0.85),
    "opus": FileFormat("OGG", "OPUS", OPUS_RATES, peak=0.85),
}
AUDIOBOOK_FORMATS = ("m4b", "m4a")  # only a document is written in these
_UNWRITTEN_FORMATS = ("aac", "mp4", "webm", "wma", *AUDIOBOOK_FORMATS)


def format_of(name: str | Path) -> str:
    """The format that a file's name asks for. A name that asks for none gets WAV."""
    suffix = Path(name).suffix.lower().removeprefix(".")
    return suffix if suffix in FORMATS or suffix in _UNWRITTEN_FORMATS else "wav"


def nearest_rate(sample_rate: int, allowed: tuple[int, ...]) -> int:
    """The lowest of the allowed rates that loses nothing, or else the highest."""
    return min((rate for rate in allowed if rate >= sample_rate), default=max(allowed))


class SoundFileWriter:
    """Writes one of `FORMATS` into an open file, and tags it as synthetic. AU has no tags."""

    def __init__(self, file: Any, kind: str, sample_rate: int) -> None:
        container, codec, rates, _ = FORMATS[kind]
        rate = nearest_rate(sample_rate, rates) if rates else sample_rate
        self._resampler = soxr.ResampleStream(sample_rate, rate, 1) if rate != sample_rate else None
        self._sound = soundfile.SoundFile(file, "w", rate, 1, codec, format=container)
        if container not in ("WAV", "AU"):
            self._sound.comment = SYNTHETIC_TAG

    def write(self, wave: np.ndarray, is_last: bool = False) -> None:
        if self._resampler is not None:
            wave = self._resampler.resample_chunk(wave.astype(np.float32), last=is_last)
        # libsndfile's Vorbis encoder overflows its stack on one long block.
        for start in range(0, len(wave), self._sound.samplerate):
            self._sound.write(pcm16(wave[start : start + self._sound.samplerate]))
        # A WAV's tag follows its samples, since simple programs count on a header of 44 bytes.
        if is_last and self._sound.format == "WAV":
            self._sound.comment = SYNTHETIC_TAG

    def close(self) -> None:
        self._sound.close()


def encode_file(
    wave: np.ndarray, sample_rate: int, kind: str, *, keep_level: bool = False
) -> bytes:
    """A whole file in one of `FORMATS`, from a wave that lies within ±1.

    It is turned down for a lossy codec, unless `keep_level` says that it has that room already.
    """
    if kind not in FORMATS:
        raise ConfigError(f"Speech cannot be saved as {kind!r}. Use {', '.join(FORMATS)}.")
    buffer = io.BytesIO()
    with closing(SoundFileWriter(buffer, kind, sample_rate)) as writer:
        writer.write(wave if keep_level else wave * FORMATS[kind].peak, is_last=True)
    return buffer.getvalue()


def wav_header(sample_rate: int, data_bytes: int = _OPEN_LENGTH) -> bytes:
    """What goes before mono 16-bit samples. By default the length is left open, for a stream."""
    pcm, channels, sample_bytes = 1, 1, 2
    layout = struct.pack(
        "<HHIIHH", pcm, channels, sample_rate, sample_rate * sample_bytes, sample_bytes, 16
    )
    chunks = b"WAVEfmt " + struct.pack("<I", len(layout)) + layout
    chunks += b"data" + struct.pack("<I", data_bytes)
    return b"RIFF" + struct.pack("<I", len(chunks) + data_bytes) + chunks


def at_full_scale(wave: np.ndarray, peak: float) -> np.ndarray:
    return wave / max(peak, _QUIETEST_PEAK)
