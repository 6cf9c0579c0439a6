"""Opening an audio file of any format and length, as a stream of blocks.

libsndfile reads WAV, FLAC, AIFF, MP3 and Ogg. What it does not know goes to PyAV, which is the
`media` extra: M4A, WebM, and the sound of a video.
"""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from TTS.errors import DataError, missing_extra

SOUNDFILE_EXTENSIONS = (".wav", ".flac", ".mp3", ".ogg", ".opus", ".aiff", ".aif", ".aifc", ".oga")
MEDIA_EXTENSIONS = (".m4a", ".webm", ".aac", ".wma", ".m4b", ".mka", ".mp4", ".mkv", ".mov", ".avi")
EXTENSIONS = SOUNDFILE_EXTENSIONS + MEDIA_EXTENSIONS

_BLOCK_FRAMES = 2**18
# A tool that writes to a pipe cannot know the length, and declares one or two gigabytes instead.
_SMALLEST_PLACEHOLDER_BYTES = 10**9
_DECLARED_SIZE = re.compile(r"^\s*(?:data|SSND)\s*:\s*(\d+) \(should be (\d+)\)", re.MULTILINE)
_MP4_MARK, _MATROSKA_MARK = b"ftyp", b"\x1aE\xdf\xa3"


class BadAudio(DataError):
    """An audio file cannot be used. `reason` is the message without the path."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}")
        self.reason = reason


class AudioInfo(NamedTuple):
    """What a file's header says."""

    seconds: float
    sample_rate: int
    channels: int


class AudioStream(NamedTuple):
    """An open file."""

    info: AudioInfo  # `seconds` is 0 where the header gives no length
    blocks: Iterator[np.ndarray]  # float32 (samples, channels), scaled to ±1
    is_cut: bool  # the file is known to be shorter than its header says


class _ForwardFile(soundfile.SoundFile):
    """soundfile seeks after every read, which makes an MP3 click at the start of each block."""

    def seekable(self) -> bool:
        return False


def open_audio(path: Path) -> AbstractContextManager[AudioStream]:
    """Open a file by its content, whatever its extension. Faults are raised as `BadAudio`."""
    if not path.is_file():
        raise BadAudio(path, "does not exist. Check the path.")
    if path.stat().st_size == 0:
        raise BadAudio(path, "is empty. Copy or record it again.")
    try:
        return _soundfile_stream(_ForwardFile(path), path)
    except (soundfile.SoundFileError, OSError) as error:
        if _is_media(path):
            return _media_stream(path)
        raise _undecodable(path, error) from None


def _is_media(path: Path) -> bool:
    """Browsers and phones often save WebM or MP4 under a name that ends in .wav."""
    try:
        with path.open("rb") as file:
            head = file.read(8)
    except OSError:
        return False
    marked = head.endswith(_MP4_MARK) or head.startswith(_MATROSKA_MARK)
    return marked or path.suffix.lower() not in SOUNDFILE_EXTENSIONS


def _undecodable(path: Path, error: Exception) -> BadAudio:
    reason = getattr(error, "error_string", None) or getattr(error, "strerror", None) or str(error)
    return BadAudio(path, f"cannot be decoded ({reason.rstrip('.')}). Convert it to WAV or FLAC.")


@contextmanager
def _soundfile_stream(file: soundfile.SoundFile, path: Path) -> Iterator[AudioStream]:
    def blocks() -> Iterator[np.ndarray]:
        try:
            while len(block := file.read(_BLOCK_FRAMES, dtype="float32", always_2d=True)):
                yield block
        except (soundfile.SoundFileError, OSError) as error:
            raise _undecodable(path, error) from None

    with file:
        info = AudioInfo(file.frames / file.samplerate, file.samplerate, file.channels)
        yield AudioStream(info, blocks(), _is_cut(file.extra_info))


def _is_cut(header_log: str) -> bool:
    """libsndfile reads a cut WAV or AIFF without complaint, and only notes it in its log."""
    if not (sizes := _DECLARED_SIZE.search(header_log)):
        return False
    declared, present = int(sizes[1]), int(sizes[2])
    return present + 1 < declared < _SMALLEST_PLACEHOLDER_BYTES


@contextmanager
def _media_stream(path: Path) -> Iterator[AudioStream]:
    try:
        import av
    except ImportError:
        raise missing_extra(f"Reading {path}", "media") from None

    def blocks(container: Any, track: Any) -> Iterator[np.ndarray]:
        converter = av.AudioResampler("flt", track.codec_context.layout, track.codec_context.rate)
        try:
            for decoded in container.decode(track):
                for frame in converter.resample(decoded):
                    yield frame.to_ndarray().reshape(frame.samples, -1)
        except (av.FFmpegError, ValueError) as error:
            raise _undecodable(path, error) from None

    # Before version 19, PyAV refuses a file whose tags are not UTF-8, unless it is told otherwise.
    is_strict = int(av.__version__.partition(".")[0]) < 19
    leniency: dict[str, Any] = {"metadata_errors": "replace"} if is_strict else {}
    try:
        # A playlist may name addresses, and none of them is to be fetched.
        options = {"protocol_whitelist": "file"}
        container = av.open(str(path.absolute()), options=options, **leniency)
    except (av.FFmpegError, OSError) as error:
        raise _undecodable(path, error) from None
    with container:
        if not container.streams.audio:
            raise BadAudio(path, "has no sound. Is it the right file?")
        track = container.streams.audio[0]
        codec = track.codec_context
        if codec is None or not codec.rate:
            raise BadAudio(path, "cannot be decoded (unknown codec). Convert it to WAV or FLAC.")
        seconds = (container.duration or 0) / av.time_base
        if track.duration and track.time_base:  # a video's picture may outlast its sound
            seconds = float(track.duration * track.time_base)
        info = AudioInfo(seconds, codec.rate, len(codec.layout.channels))
        yield AudioStream(info, blocks(container, track), is_cut=False)
