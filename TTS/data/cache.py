"""Phonemes and mels, computed once. Keys cover content, settings and the producer's version.

Any number of processes may share a cache, and deleting one costs only time.
"""

import hashlib
import json
import logging
import os
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soundfile

from TTS.audio import processor
from TTS.audio.io import BadAudio, DecodedAudio, read_audio
from TTS.audio.normalization import Statistics, mel_settings
from TTS.config.schema import AudioConfig, DataConfig, TextConfig
from TTS.data.journal import Journal, writing_cache
from TTS.data.mel_files import MelFile
from TTS.errors import TrainingError
from TTS.files import atomic_write
from TTS.progress import progress
from TTS.text import frontend
from TTS.text.espeak import UnreadableText

log = logging.getLogger(__name__)


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def cache_folder(config: DataConfig) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(config.cache_path or Path(home) / "tacotron2-trainer").absolute()


def transcriptions(
    texts: Sequence[str], text: TextConfig, data: DataConfig
) -> list[str | UnreadableText]:
    """Strings, not ids, are stored, so the symbol table may change."""
    settings = asdict(text) | {"characters": None, "add_blank": None, "enable_eos_bos_chars": None}
    key = digest([frontend.VERSION, frontend.espeak_version(text), settings])
    folder = Path(data.phoneme_cache_path or cache_folder(data))
    failures = {}  # These are not stored, since a busy machine can pass for a hang.
    with Journal(folder / f"phonemes-{key}.jsonl") as journal:
        new = [t for t in dict.fromkeys(texts) if t not in journal.values]
        for sentence in progress(new, len(new), "Phonemes" if text.use_phonemes else "Text"):
            try:
                journal.add(sentence, frontend.transcribe(sentence, text))
            except UnreadableText as error:
                failures[sentence] = error
        return [failures.get(t) or journal.values[t] for t in texts]


class Mel(NamedTuple):
    """One audio file's place in the cache."""

    key: str  # a digest of its samples
    frames: int
    sample_rate: int  # of the file
    channels: int
    clipped: float  # the share of its samples that are at full scale


class _Computed(NamedTuple):
    mel: Mel
    checksum: int | None  # None if the cache already had this mel


class MelCache:
    """A file of raw float32 log mels, not yet normalised, for each distinct recording.

    `prepare` comes first. Every later read is checked, and a damaged mel is made again.
    """

    def __init__(self, audio: AudioConfig, data: DataConfig) -> None:
        settings = [mel_settings(audio), audio.do_trim_silence, audio.trim_db, audio.resample]
        if audio.remove_hum or audio.noise_reduction_db:
            settings += [audio.remove_hum, audio.noise_reduction_db]
        self.folder = cache_folder(data) / f"mels-{digest([processor.VERSION, settings])}"
        self.num_mels = audio.num_mels
        self._processor = processor.AudioProcessor(audio)
        self._files: dict[str, MelFile] = {}  # these two are by key, for what has been prepared
        self._recordings: dict[str, str] = {}
        self._warned = False

    def path(self, key: str) -> str:
        return f"{self.folder}/{key[:2]}/{key}.f32"

    def file(self, key: str) -> MelFile:
        return self._files[key]

    def read(self, key: str) -> np.ndarray:  # (T, M)
        mel = self.file(key).read()
        return self.rebuild(key) if mel is None else mel

    def prepare(self, files: Sequence[str], threads: int) -> list[Mel | str]:
        """For each audio file its mel, or why it has none."""
        stamps = [_stamp(file) for file in files]
        with Journal(self.folder / "index.jsonl") as index, self._checksums() as checksums:
            by_stamp = {stamp: Mel(*row) for stamp, row in index.values.items()}
            by_key = {mel.key: mel for mel in by_stamp.values()}

            def is_ready(mel: Mel | None) -> bool:
                if mel is None or not self._has_right_size(mel):
                    return False
                return mel.key in checksums.values or checksums.write_error is not None

            def look_up(key: str) -> Mel | None:
                return by_key[key] if is_ready(by_key.get(key)) else None

            def compute(file: str) -> _Computed | str:
                return self._compute(file, look_up)

            wanted = dict(zip(stamps, files, strict=True))
            new = {
                stamp: file for stamp, file in wanted.items() if not is_ready(by_stamp.get(stamp))
            }
            faults = {}
            pool = ThreadPoolExecutor(threads)
            try:
                results = progress(pool.map(compute, new.values()), len(new), "Mels")
                for stamp, result in zip(new, results, strict=True):
                    if isinstance(result, str):
                        faults[stamp] = result
                        continue
                    if result.checksum is not None:
                        checksums.add(result.mel.key, result.checksum)
                    index.add(stamp, result.mel)
                    by_stamp[stamp] = by_key[result.mel.key] = result.mel
            finally:
                pool.shutdown(cancel_futures=True)
        for stamp in wanted.keys() - faults.keys():
            mel = by_stamp[stamp]
            self._remember(mel, checksums.values.get(mel.key))
            self._recordings[mel.key] = wanted[stamp]
        return [faults.get(stamp) or by_stamp[stamp] for stamp in stamps]

    def rebuild(self, key: str) -> np.ndarray:
        """Make a missing or damaged mel again from its recording, and return it."""
        if not self._warned:
            self._warned = True
            log.warning("Mels in %s are missing or damaged, and are made again.", self.folder)
        recording = self._recordings[key]
        result = self._compute(recording, lambda _: None)
        if not isinstance(result, str) and result.mel.key == key:
            with self._checksums() as checksums:
                checksums.add(key, result.checksum)
            self._remember(result.mel, result.checksum)
            if (mel := self.file(key).read()) is not None:
                return mel
        raise TrainingError(
            f"The cached mel of {recording} is damaged and cannot be made again. Check that the "
            "recording is as it was, and continue the run."
        )

    def statistics(self, keys: Sequence[str]) -> Statistics:
        with Journal(self.folder / "statistics.jsonl") as journal:
            if (name := digest(keys)) not in journal.values:
                mels = map(self.read, progress(keys, len(keys), "Statistics"))
                measured = Statistics.measure(mels)
                if journal.write_error is None:
                    journal.add(name, [measured.mean, measured.std])
                return measured
            return Statistics(*map(tuple, journal.values[name]))

    def _checksums(self) -> Journal:
        return Journal(self.folder / "checksums.jsonl")

    def _remember(self, mel: Mel, checksum: int | None) -> None:
        self._files[mel.key] = MelFile(self.path(mel.key), mel.frames, self.num_mels, checksum)

    def _has_right_size(self, mel: Mel) -> bool:
        try:
            return os.stat(self.path(mel.key)).st_size == 4 * mel.frames * self.num_mels
        except OSError:
            return False

    def _compute(self, file: str, look_up: Callable[[str], Mel | None]) -> _Computed | str:
        """Write the file's mel, unless `look_up` finds one of the same content; or say why not."""
        path = Path(file)
        try:
            recording = read_audio(path)
            for note in recording.notes:
                log.warning("%s %s", path, note)
            key = _key_of(recording)
            if known := look_up(key):
                return _Computed(known, checksum=None)
            values = self._processor.log_mel(self._processor.prepare(recording, path))
        except BadAudio as error:
            return error.reason
        raw = values.tobytes()
        with (
            writing_cache(self.folder),
            atomic_write(Path(self.path(key)), durable=False) as output,
        ):
            output.write(raw)
        mel = Mel(key, len(values), recording.sample_rate, recording.channels, recording.clipped)
        return _Computed(mel, zlib.crc32(raw))


def _key_of(recording: DecodedAudio) -> str:
    content = hashlib.sha256(recording.wave.tobytes())
    content.update(f"{recording.sample_rate} {recording.channels}".encode())
    return content.hexdigest()[:32]


def is_lossy(file: str) -> bool:
    """No two decoders give such a file the same samples."""
    return file.lower().endswith((".mp3", ".ogg", ".oga", ".opus"))


def libsndfile_key(file: str) -> str:
    """Stored runs may name a clip by its samples as libsndfile decodes them. Empty if it cannot."""
    try:
        with soundfile.SoundFile(file) as sound:
            samples = sound.read(dtype="float32", always_2d=True)
            return _key_of(DecodedAudio(samples.mean(axis=1), sound.samplerate, sound.channels))
    except soundfile.SoundFileError:
        return ""


def _stamp(file: str) -> str:
    """Changes whenever the file does, so that a warm start need not read the audio."""
    status = os.stat(file)
    decoder = "|pyav" if is_lossy(file) else ""
    return f"{file}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}{decoder}"
