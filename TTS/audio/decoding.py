"""Opening an audio file of any format and length, as a stream of mono blocks. PyAV decodes it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from TTS.errors import DataError

EXTENSIONS = (
    *(".wav", ".flac", ".mp3", ".ogg", ".opus", ".aiff", ".aif", ".aifc", ".oga"),
    *(".m4a", ".webm", ".aac", ".wma", ".m4b", ".mka", ".mp4", ".mkv", ".mov", ".avi"),
)

_BLOCK_FRAMES = 2**18
_FORMATS_WITHOUT_A_LENGTH = ("mp3", "aac")  # FFmpeg estimates theirs from the first bit rate
_LENGTH_TOLERANCE_SECONDS = 0.25  # a compressed file's header also counts its encoder's padding
_MOST_DAMAGED_SHARE = 0.2
_CANCELLED_SHARE = 0.05  # of the channels' power; less than this in their mean is opposite phase
# A tool that writes to a pipe cannot know the length, and declares one or two gigabytes instead.
_SMALLEST_PLACEHOLDER_BYTES = 10**9
_DECLARED_SIZE = re.compile(r"^\s*(?:data|SSND)\s*:\s*(\d+) \(should be (\d+)\)", re.MULTILINE)


class BadAudio(DataError):
    """An audio file cannot be used. `reason` is the message without the path."""

    def __init__(self, path: Path, reason: str) -> None:
        super().__init__(f"{path} {reason}")
        self.reason = reason


class AudioStream:
    """The sound of an open file. `notes` and `is_cut` hold once `blocks` has ended."""

    def __init__(self, path: Path, container: Any) -> None:
        self._path, self._container = path, container
        tracks = container.streams.audio
        if not tracks:
            raise BadAudio(path, "has no sound. Is it the right file?")
        self._track = track = container.streams.best("audio") or tracks[0]
        codec = track.codec_context
        if codec is None or not codec.rate:
            raise BadAudio(path, "cannot be decoded (unknown codec). Convert it to WAV or FLAC.")
        self.sample_rate: int = codec.rate
        self.channels = len(codec.layout.channels)
        self.notes: list[str] = []  # what had to be chosen or made up for, each after the path
        if len(tracks) > 1:
            number = tracks.index(track) + 1
            self.notes.append(f"has {len(tracks)} sound tracks. Track {number} is used.")
        self._frames_read = self._frames_damaged = 0
        self._only_channel: int | None = None

    @property
    def stated_seconds(self) -> float | None:
        """The length that the file itself gives, if it does."""
        if self._container.format.name in _FORMATS_WITHOUT_A_LENGTH:
            return None
        if self._track.duration and self._track.time_base:  # a picture may outlast its sound
            return float(self._track.duration * self._track.time_base)
        microseconds = self._container.duration
        return microseconds / 1e6 if microseconds and len(self._container.streams) == 1 else None

    @property
    def is_cut(self) -> bool:
        """Whether it is shorter than its header says.

        FFmpeg hides what the header of a cut WAV, AIFF or MP3 says, and libsndfile shows it.
        """
        seconds, kind = self.stated_seconds or 0, self._container.format.name
        with suppress(soundfile.SoundFileError):
            if kind == "mp3" and "encoder" in self._track.metadata:  # from the frame with its count
                seconds = soundfile.info(self._path).duration
            elif kind in ("wav", "aiff"):
                sizes = _DECLARED_SIZE.search(soundfile.info(self._path).extra_info)
                if sizes and int(sizes[2]) + 1 < int(sizes[1]) < _SMALLEST_PLACEHOLDER_BYTES:
                    return True
        return self._frames_read / self.sample_rate < seconds - _LENGTH_TOLERANCE_SECONDS

    def blocks(self) -> Iterator[np.ndarray]:
        """Mono float32, scaled to ±1, at the rate with which the file begins."""
        held: list[np.ndarray] = []
        held_from = 0
        for samples in self._decoded():
            is_full = self._frames_read - held_from >= _BLOCK_FRAMES
            if held and (is_full or len(samples) != len(held[0])):
                yield self._mono(np.concatenate(held, axis=1))
                held, held_from = [], self._frames_read
            held.append(samples)
            self._frames_read += samples.shape[1]
        if held:
            yield self._mono(np.concatenate(held, axis=1))
        if self._frames_damaged > _MOST_DAMAGED_SHARE * self._frames_read:
            raise BadAudio(self._path, "cannot be decoded (much of it is damaged). Copy it again.")
        if self._frames_damaged:
            seconds = self._frames_damaged / self.sample_rate
            self.notes.append(f"is damaged in places: {seconds:.2f} s are read as silence.")

    def _decoded(self) -> Iterator[np.ndarray]:
        """Samples (channels, frames). A packet that cannot be decoded becomes silence."""
        import av

        shape, converter = None, None
        try:
            for packet in self._container.demux(self._track):
                try:
                    frames = packet.decode()
                except av.FFmpegError:
                    lost = round((packet.duration or 0) * packet.time_base * self.sample_rate)
                    self._frames_damaged += lost
                    yield np.zeros((1, lost), np.float32)
                    continue
                for frame in frames:
                    if shape != (new := (frame.format.name, frame.layout.name, frame.sample_rate)):
                        if converter:
                            self._note("changes its channels or rate midway. All of it is read.")
                            yield from map(_samples_of, converter.resample(None))
                        shape = new
                        converter = av.AudioResampler("flt", frame.layout, self.sample_rate)
                    assert converter is not None
                    yield from map(_samples_of, converter.resample(frame))
        except (av.FFmpegError, ValueError) as error:
            raise _undecodable(self._path, error) from None

    def _mono(self, block: np.ndarray) -> np.ndarray:
        if not np.isfinite(block).all():
            raise BadAudio(self._path, "has NaN or infinite samples. Export it again.")
        mixed = block.mean(axis=0)
        if len(block) > 1 and self._only_channel is None:
            powers = np.square(block, dtype=np.float64).mean(axis=1)
            if np.square(mixed, dtype=np.float64).mean() < _CANCELLED_SHARE * powers.mean():
                self._only_channel = int(powers.argmax())
                self._note("has channels in opposite phase, so only one of them is used.")
        return mixed if self._only_channel is None else block[self._only_channel % len(block)]

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)


def _samples_of(frame: Any) -> np.ndarray:
    return frame.to_ndarray().reshape(frame.samples, -1).T


@contextmanager
def open_audio(path: Path) -> Iterator[AudioStream]:
    """Open a file by its content, whatever its extension. Faults are raised as `BadAudio`."""
    import av  # The install that only speaks does without it.

    if not path.is_file():
        raise BadAudio(path, "does not exist. Check the path.")
    if path.stat().st_size == 0:
        raise BadAudio(path, "is empty. Copy or record it again.")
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
        yield AudioStream(path, container)


def _undecodable(path: Path, error: Exception) -> BadAudio:
    reason = getattr(error, "strerror", None) or str(error)
    return BadAudio(path, f"cannot be decoded ({reason.rstrip('.')}). Convert it to WAV or FLAC.")
