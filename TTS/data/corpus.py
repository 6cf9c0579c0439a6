"""From a config's datasets to the checked clips that training and evaluation use."""

import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from TTS.config.schema import Config, DataConfig
from TTS.data.cache import Mel, MelCache, digest, is_lossy, libsndfile_key, transcriptions
from TTS.data.clips import Entry, Problem
from TTS.data.readers import read_dataset
from TTS.data.speaker_vectors import SpeakerVectors
from TTS.errors import ConfigError, DataError, counted, listing
from TTS.text.espeak import UnreadableText
from TTS.text.frontend import is_speakable

_CHECKSUM_LENGTH = 10
# An accented letter or a curly quote of UTF-8 that was read as cp1252, as in "cafÃ©" or "itâ€™s".
_SECOND_BYTES = re.escape(bytes(range(0x80, 0xC0)).decode("cp1252", "ignore"))
_GARBLED = re.compile(f"[a-z][Ã-Å][{_SECOND_BYTES}]|Ã[{_SECOND_BYTES}][a-z]|â€|\ufffd")


@dataclass(frozen=True, slots=True)
class Clip:
    """An entry whose text and audio have both been found usable."""

    entry: Entry
    transcription: str
    mel: Mel

    @property
    def checksum(self) -> str:
        """Names the recording in `held_out_clips`, wherever it lies."""
        return self.mel.key[:_CHECKSUM_LENGTH]


@dataclass
class Corpus:
    """All the clips of a config, and those that were left out."""

    cache: MelCache
    train: list[Clip] = field(default_factory=list)
    eval: list[Clip] = field(default_factory=list)
    vectors: SpeakerVectors | None = None
    bad: list[Problem] = field(default_factory=list)  # faulty, and skipped
    filtered: list[tuple[str, Problem]] = field(default_factory=list)  # with the limit's key

    @property
    def clips(self) -> list[Clip]:
        return self.train + self.eval


def fingerprint(clips: Sequence[Clip]) -> str:
    """Changes with any clip's sound, text or speaker, so that a resume can tell."""
    return digest([(clip.mel.key, clip.transcription, clip.entry.speaker) for clip in clips])


def read_corpus(config: Config) -> Corpus:
    """Read everything, filling the caches. Problems are collected, not raised."""
    data = config.data
    if not data.datasets:
        raise ConfigError('datasets: none is given. Add [{"path": "FOLDER"}] to the config.')
    corpus = Corpus(MelCache(config.audio, data))
    if config.model.use_speaker_embedding and config.model.use_external_speaker_embedding_file:
        corpus.vectors = SpeakerVectors(Path(config.model.external_speaker_embedding_file or ""))
    seen: dict[str, Entry] = {}
    for index, dataset in enumerate(data.datasets):
        held_out = []
        if dataset.meta_file_val:  # first, so that a clip in both lists is never trained on
            held_out = _clips(config, corpus, seen, index, dataset.meta_file_val)
        train = _clips(config, corpus, seen, index, dataset.meta_file_train)
        if config.evaluation.run_eval and not dataset.meta_file_val:
            train, held_out = split_clips(train, data)
        corpus.train += _portion(train, data.train_portion)
        corpus.eval += _portion(held_out, data.eval_portion) if config.evaluation.run_eval else []
    corpus.bad.sort(key=lambda problem: (problem.file, problem.line or 0))
    return corpus


def _portion(clips: list[Clip], share: float | None) -> list[Clip]:
    """Each speaker's first clips. Rounding is carried on, so that the total is right too."""
    if share is None:
        return clips
    quotas, earlier = Counter[str](), 0
    for speaker, count in Counter(clip.entry.speaker for clip in clips).items():
        quotas[speaker] = math.ceil((earlier + count) * share) - math.ceil(earlier * share)
        earlier += count
    kept = []
    for clip in clips:
        if quotas[clip.entry.speaker] > 0:
            quotas[clip.entry.speaker] -= 1
            kept.append(clip)
    return kept


def split_clips(clips: list[Clip], data: DataConfig) -> tuple[list[Clip], list[Clip]]:
    """Mozilla TTS's shuffle and size, but never empty, and never a speaker's last clip."""
    if data.held_out_clips:
        named = named_clips(clips, data.held_out_clips)
        checksums = {clip.checksum for clip in named}
        return [clip for clip in clips if clip.checksum not in checksums], named
    size = data.eval_split_size or max(1, min(500, len(clips) // 100))
    left = Counter(clip.entry.speaker for clip in clips)
    held_out: list[int] = []
    for index in np.random.RandomState(0).permutation(len(clips)).tolist():
        speaker = clips[index].entry.speaker
        if len(held_out) < size and left[speaker] > 1:
            left[speaker] -= 1
            held_out.append(index)
    chosen = set(held_out)
    return [c for i, c in enumerate(clips) if i not in chosen], [clips[i] for i in held_out]


def named_clips(clips: Sequence[Clip], checksums: Sequence[str]) -> list[Clip]:
    """Those that `held_out_clips` names, in its order."""
    found = {clip.checksum: clip for clip in clips}
    if not found.keys() >= set(checksums):
        lossy = (clip for clip in clips if is_lossy(clip.entry.audio))
        found |= {libsndfile_key(clip.entry.audio)[:_CHECKSUM_LENGTH]: clip for clip in lossy}
    return [found[checksum] for checksum in checksums if checksum in found]


def _limit(
    data: DataConfig, low: str, high: str, value: float, unit: str
) -> tuple[str, str] | None:
    """The key of the limit that `value` breaks, if any, and a message."""
    for key, broken in ((low, value < getattr(data, low)), (high, value > getattr(data, high))):
        if broken:
            return key, f"{value:.4g} {unit}: left out by {key} = {getattr(data, key):g}."
    return None


def _clips(
    config: Config,
    corpus: Corpus,
    seen: dict[str, Entry],
    index: int,
    meta: str | tuple[str, ...] | None,
) -> list[Clip]:
    """The usable clips of one dataset's lists. The others are noted in `corpus`."""
    data, entries = config.data, []
    read = read_dataset(data.datasets[index], index, meta, config.text.phoneme_language)
    read.notes.announce()
    corpus.bad += read.problems
    for entry in read.entries:
        if (first := seen.setdefault(os.path.normpath(entry.audio), entry)) is not entry:
            message = f"{entry.audio} is already listed at {first.file}:{first.line}. Keep one."
            corpus.bad.append(Problem.at(entry, message))
        elif not entry.text:
            corpus.bad.append(Problem.at(entry, "the transcript is empty. Write it."))
        elif garbled := _GARBLED.search(entry.text):
            message = (
                f"{garbled[0]!r} was garbled by a wrong encoding. Retype it, and save as UTF-8."
            )
            corpus.bad.append(Problem.at(entry, message))
        elif limit := _limit(data, "min_seq_len", "max_seq_len", len(entry.text), "characters"):
            corpus.filtered.append((limit[0], Problem.at(entry, limit[1])))
        else:
            entries.append(entry)
    texts = transcriptions([entry.text for entry in entries], config.text, data)
    mels = corpus.cache.prepare([entry.audio for entry in entries], min(8, os.cpu_count() or 1))
    clips = []
    for entry, text, mel in zip(entries, texts, mels, strict=True):
        if isinstance(mel, str):
            corpus.bad.append(Problem.at(entry, f"{entry.audio} {mel}"))
        elif isinstance(text, UnreadableText):
            corpus.bad.append(Problem.at(entry, str(text)))
        elif not is_speakable(text):
            corpus.bad.append(Problem.at(entry, f"{entry.text!r} has nothing to say. Correct it."))
        elif limit := _limit(
            data, "min_audio_seconds", "max_audio_seconds", seconds(mel, config), "seconds"
        ):
            corpus.filtered.append((limit[0], Problem.at(entry, limit[1])))
        else:
            clips.append(Clip(entry, text, mel))
    return clips


def seconds(mel: Mel, config: Config) -> float:
    return mel.frames * config.audio.hop_length / config.audio.sample_rate


def require_usable(corpus: Corpus, config: Config) -> None:
    total = len(corpus.clips) + len(corpus.bad) + len(corpus.filtered)
    allowed = config.data.max_bad_fraction
    if len(corpus.bad) > allowed * total:
        heading = (
            f"{len(corpus.bad)} of {total} clips are bad, more than max_bad_fraction = "
            f"{allowed:g} allows. Correct them, or raise it to skip them:"
        )
        raise DataError(listing(heading, corpus.bad))
    if not corpus.train:
        causes = [*filter_counts(corpus), *corpus.bad] or ["the transcript lists are empty"]
        raise DataError(
            listing("No clip is left to train on. Change the limit or the data:", causes)
        )
    if config.evaluation.run_eval and not corpus.eval:
        raise DataError(
            "No clip is left to evaluate on. Add clips, check meta_file_val and the length "
            'limits, or set "run_eval": false.'
        )


def filter_counts(corpus: Corpus) -> list[str]:
    counts = Counter(key for key, _ in corpus.filtered)
    return [f"{key} left out {counted(count, 'clip')}" for key, count in counts.items()]
