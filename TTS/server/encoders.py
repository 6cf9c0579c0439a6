"""Waves to the bytes of each audio format, a sentence at a time."""

import io
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from typing import IO, NamedTuple, cast

import numpy as np
import soxr

from TTS.audio.io import pcm16
from TTS.server.limits import Refusal
from TTS.synthesis.audio_files import (
    AAC_RATES,
    MP3_RATES,
    SYNTHETIC_TAG,
    SoundFileWriter,
    nearest_rate,
    wav_header,
)

OPENAI_PCM_RATE = 24000
_BIT_RATE = 64000  # constant, so that a player can tell a stream's length from its size
_BLOCK_BYTES = 1024 * 1024  # the most of a whole file that is in memory


class Block(NamedTuple):
    audio: bytes
    is_last: bool
    total_bytes: int | None = None  # of all blocks, where the first can tell


class AudioEncoder(ABC):
    @abstractmethod
    def blocks(self, wave: np.ndarray, is_last: bool) -> Iterator[Block]:
        """What can be sent now, in at least one block. With the last wave, all that is left."""

    @abstractmethod
    def close(self) -> None:
        """Free what it holds, whether or not the last wave has come."""


class StreamEncoder(AudioEncoder):
    """Gives one block for each wave."""

    @abstractmethod
    def encode(self, wave: np.ndarray, is_last: bool) -> bytes: ...

    def blocks(self, wave: np.ndarray, is_last: bool) -> Iterator[Block]:
        yield Block(self.encode(wave, is_last), is_last)

    def close(self) -> None:
        pass


class Pcm(StreamEncoder):
    """Bare 16-bit samples, at the voice's rate unless another is given."""

    def __init__(self, sample_rate: int, wanted_rate: int | None = None) -> None:
        self._resampler = None
        if wanted_rate not in (None, sample_rate):
            self._resampler = soxr.ResampleStream(sample_rate, wanted_rate, 1)

    def encode(self, wave: np.ndarray, is_last: bool) -> bytes:
        if self._resampler is not None:
            wave = self._resampler.resample_chunk(wave, last=is_last)
        return pcm16(wave).tobytes()


class WavStream(StreamEncoder):
    """The header gives the length if the first wave is also the last, and else leaves it open."""

    def __init__(self, sample_rate: int) -> None:
        self._sample_rate, self._has_begun = sample_rate, False

    def encode(self, wave: np.ndarray, is_last: bool) -> bytes:
        samples = pcm16(wave).tobytes()
        if self._has_begun:
            return samples
        self._has_begun = True
        if is_last:
            return wav_header(self._sample_rate, len(samples)) + samples
        return wav_header(self._sample_rate) + samples


class WholeFile(AudioEncoder):
    """Holds everything back until the end, so that the header can give the true length.

    A long file waits on disk, since a full queue of them would take a gigabyte.
    """

    def __init__(self, kind: str, sample_rate: int) -> None:
        self._file: IO[bytes] = tempfile.SpooledTemporaryFile(_BLOCK_BYTES)  # noqa: SIM115
        self._writer = SoundFileWriter(self._file, kind, sample_rate)

    def blocks(self, wave: np.ndarray, is_last: bool) -> Iterator[Block]:
        self._writer.write(wave, is_last)
        if not is_last:
            yield Block(b"", is_last=False)
            return
        self._writer.close()
        size = self._file.seek(0, io.SEEK_END)
        self._file.seek(0)
        while audio := self._file.read(_BLOCK_BYTES):
            yield Block(audio, self._file.tell() == size, size)

    def close(self) -> None:
        self._writer.close()
        self._file.close()


class _Pipe:
    """Collects what FFmpeg writes. It cannot seek, so FFmpeg writes a stream, not a file."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: bytes) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken


class Compressed(StreamEncoder):
    """A lossy format, through the FFmpeg that comes with PyAV."""

    def __init__(
        self, container: str, codec: str, rates: tuple[int, ...], sample_rate: int
    ) -> None:
        import av

        self._sample_rate, self._pipe = sample_rate, _Pipe()
        # An Ogg page holds a second by default, and nothing is sent until it is full.
        options = {"page_duration": "100000"} if container == "ogg" else {}
        self._file = av.open(self._pipe, "w", container, options | {"flush_packets": "1"})
        self._file.metadata["comment"] = SYNTHETIC_TAG
        stream = self._file.add_stream(codec, nearest_rate(sample_rate, rates), layout="mono")
        self._stream = cast("av.AudioStream", stream)
        self._stream.codec_context.bit_rate = _BIT_RATE

    def encode(self, wave: np.ndarray, is_last: bool) -> bytes:
        import av

        if len(wave):  # FFmpeg refuses a frame with no samples
            frame = av.AudioFrame.from_ndarray(wave[None], format="flt", layout="mono")
            frame.sample_rate = self._sample_rate
            self._file.mux(self._stream.encode(frame))
        if is_last:
            self._file.mux(self._stream.encode(None))
            self._file.close()
        return self._pipe.take()


def _no_aac(sample_rate: int) -> AudioEncoder:
    raise Refusal("AAC needs PyAV. Ask for another format, or run on the server: pip install av")


class AudioFormat(NamedTuple):
    media_type: str
    new_encoder: Callable[[int], AudioEncoder]  # takes the voice's sample rate


FORMATS = {
    "wav": AudioFormat("audio/wav", WavStream),
    "pcm": AudioFormat("audio/pcm", partial(Pcm, wanted_rate=OPENAI_PCM_RATE)),
    "mp3": AudioFormat("audio/mpeg", partial(Compressed, "mp3", "libmp3lame", MP3_RATES)),
    "opus": AudioFormat("audio/ogg", partial(Compressed, "ogg", "libopus", (48000,))),
    "aac": AudioFormat("audio/aac", partial(Compressed, "adts", "aac", AAC_RATES)),
    # Common readers of these formats, libsndfile among them, need the length in the header.
    "flac": AudioFormat("audio/flac", partial(WholeFile, "flac")),
    "aiff": AudioFormat("audio/x-aiff", partial(WholeFile, "aiff")),
    "au": AudioFormat("audio/basic", partial(WholeFile, "au")),
}
if not find_spec("av"):
    # PyAV is too large for the speaking install. libsndfile writes two of its formats, but whole.
    FORMATS["mp3"] = FORMATS["mp3"]._replace(new_encoder=partial(WholeFile, "mp3"))
    FORMATS["opus"] = FORMATS["opus"]._replace(new_encoder=partial(WholeFile, "opus"))
    FORMATS["aac"] = FORMATS["aac"]._replace(new_encoder=_no_aac)
WHOLE_WAV = AudioFormat("audio/wav", partial(WholeFile, "wav"))
