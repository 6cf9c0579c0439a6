"""Phonemes and mels, computed once. Keys cover content, settings and the producer's version.

Any number of processes may share a cache, and deleting one costs only time.
"""

import hashlib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock

from TTS.audio import processor
from TTS.audio.io import BadAudio, read_audio
from TTS.audio.normalization import Statistics, mel_settings
from TTS.config.schema import AudioConfig, DataConfig, TextConfig
from TTS.files import atomic_write
from TTS.progress import progress
from TTS.text import frontend


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


def cache_folder(config: DataConfig) -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    return Path(config.cache_path or Path(home) / "tacotron2-trainer")


class Journal:
    """A dictionary kept as appended lines, so that a kill loses at most the last one.

    Opening it waits for other processes, which thus do not compute the same things at once.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self.values: dict[str, Any] = {}
        self._lock = FileLock(path.with_suffix(".lock"))

    def __enter__(self) -> "Journal":
        self._lock.acquire()
        self._file = self.path.open("a+b", buffering=0)
        self._file.seek(0)
        content = self._file.read()
        for line in content.decode("ascii", "replace").splitlines():
            try:
                key, value = json.loads(line)
            except (ValueError, TypeError):
                continue  # torn
            self.values[key] = value
        if content and not content.endswith(b"\n"):
            self._file.write(b"\n")
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()
        self._lock.release()

    def add(self, key: str, value: Any) -> None:
        self.values[key] = value
        self._file.write(json.dumps([key, value]).encode() + b"\n")


def transcriptions(texts: Sequence[str], text: TextConfig, data: DataConfig) -> list[str]:
    """Strings, not ids, are stored, so the symbol table may change."""
    settings = asdict(text) | {"characters": None, "add_blank": None, "enable_eos_bos_chars": None}
    key = digest([frontend.VERSION, frontend.espeak_version(text), settings])
    folder = Path(data.phoneme_cache_path or cache_folder(data))
    with Journal(folder / f"phonemes-{key}.jsonl") as journal:
        new = [t for t in dict.fromkeys(texts) if t not in journal.values]
        for sentence in progress(new, len(new), "Phonemes" if text.use_phonemes else "Text"):
            journal.add(sentence, frontend.transcribe(sentence, text))
        return [journal.values[t] for t in texts]


class Mel(NamedTuple):
    """One audio file's place in the cache."""

    key: str  # of its content
    frames: int
    sample_rate: int  # of the file
    channels: int
    clipped: float


class MelCache:
    """A file of raw float32 log mels, not yet normalised, for each distinct recording."""

    def __init__(self, audio: AudioConfig, data: DataConfig) -> None:
        settings = [mel_settings(audio), audio.do_trim_silence, audio.trim_db, audio.resample]
        self.folder = cache_folder(data) / f"mels-{digest([processor.VERSION, settings])}"
        self.num_mels = audio.num_mels
        self._processor = processor.AudioProcessor(audio)

    def path(self, key: str) -> str:
        return f"{self.folder}/{key[:2]}/{key}.f32"

    def read(self, key: str) -> np.ndarray:  # (T, M)
        return np.fromfile(self.path(key), np.float32).reshape(-1, self.num_mels)

    def prepare(self, files: Sequence[str], threads: int) -> list[Mel | str]:
        """For each file its mel, or why it has none."""
        stamps = [_stamp(file) for file in files]
        with Journal(self.folder / "index.jsonl") as journal:
            known = journal.values
            by_stamp = dict(zip(stamps, files, strict=True))
            new = {s: file for s, file in by_stamp.items() if not self._whole(known.get(s))}
            by_content = {row[0]: row for row in known.values()} if new else {}
            faults = {}
            pool = ThreadPoolExecutor(threads)
            try:
                results = pool.map(lambda file: self._compute(file, by_content), new.values())
                for stamp, result in zip(new, progress(results, len(new), "Mels"), strict=True):
                    if isinstance(result, str):
                        faults[stamp] = result
                    else:
                        journal.add(stamp, result)
            finally:
                pool.shutdown(cancel_futures=True)
            return [faults.get(stamp) or Mel(*known[stamp]) for stamp in stamps]

    def statistics(self, keys: Sequence[str]) -> Statistics:
        with Journal(self.folder / "statistics.jsonl") as journal:
            if (name := digest(keys)) not in journal.values:
                mels = map(self.read, progress(keys, len(keys), "Statistics"))
                measured = Statistics.measure(mels)
                journal.add(name, [measured.mean, measured.std])
            return Statistics(*map(tuple, journal.values[name]))

    def _whole(self, row: Sequence[Any] | None) -> bool:
        try:
            return (
                row is not None and os.stat(self.path(row[0])).st_size == 4 * row[1] * self.num_mels
            )
        except OSError:
            return False

    def _compute(self, file: str, by_content: dict[str, Any]) -> Mel | str:
        path = Path(file)
        try:
            recording = read_audio(path)
            content = hashlib.sha256(recording.wave.tobytes())
            content.update(f"{recording.sample_rate} {recording.channels}".encode())
            key = content.hexdigest()[:32]
            if self._whole(by_content.get(key)):
                return Mel(*by_content[key])
            mel = self._processor.log_mel(self._processor.prepare(recording, path))
        except BadAudio as error:
            return error.reason
        with atomic_write(Path(self.path(key)), durable=False) as output:
            output.write(mel.tobytes())
        by_content[key] = Mel(
            key, len(mel), recording.sample_rate, recording.channels, recording.clipped
        )
        return by_content[key]


def _stamp(file: str) -> str:
    """Changes whenever the file does, so that a warm start need not read the audio."""
    status = os.stat(file)
    return f"{file}|{status.st_size}|{status.st_mtime_ns}|{status.st_ctime_ns}"
