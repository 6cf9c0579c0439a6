"""What a corpus holds, and the clips that are usable but deserve a second look."""

import logging
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import median

import numpy as np

from TTS.config.schema import Characters, Config, TextConfig
from TTS.data.clips import Problem
from TTS.data.corpus import Clip, Corpus, filter_counts, seconds
from TTS.errors import listing
from TTS.files import atomic_write
from TTS.text.frontend import transcribe

log = logging.getLogger(__name__)

_CLIPPED = 0.001  # of the samples
_ODD_PACE = 1.8  # times longer or shorter than the speaker's usual
_SLACK = 0.5  # seconds, which keep single words from looking odd
_USUAL_PACE = 0.07  # seconds a symbol, for a speaker with too few clips to tell


def doubts(corpus: Corpus, config: Config) -> list[Problem]:
    """These clips are kept."""
    clips = corpus.clips
    found = [*_copies(clips), *_odd_paces(clips, config), *_lost_symbols(clips, config.text)]
    for clip in clips:
        if clip.mel.clipped > _CLIPPED:
            message = f"{clip.entry.audio} is clipped ({clip.mel.clipped:.1%} of its samples)."
            found.append(Problem.at(clip.entry, f"{message} Record it at a lower level."))
        if "??" in clip.transcription and "??" not in clip.entry.text:
            message = "espeak-ng wrote ?? for a sound. A newer version may know it."
            found.append(Problem.at(clip.entry, message))
    return sorted(found, key=lambda problem: (problem.file, problem.line or 0))


def _copies(clips: list[Clip]) -> Iterator[Problem]:
    seen: dict[str, Clip] = {}
    for clip in clips:
        if (first := seen.setdefault(clip.mel.key, clip)) is not clip:
            place = f"{first.entry.file}:{first.entry.line}"
            yield Problem.at(clip.entry, f"its audio is a duplicate of that at {place}. Keep one.")


def _odd_paces(clips: list[Clip], config: Config) -> Iterator[Problem]:
    paces = defaultdict(list)
    for clip in clips:
        paces[clip.entry.speaker].append(seconds(clip.mel, config) / len(clip.transcription))
    usual = {name: median(p) if len(p) >= 3 else _USUAL_PACE for name, p in paces.items()}
    for clip in clips:
        actual = seconds(clip.mel, config)
        expected = usual[clip.entry.speaker] * len(clip.transcription)
        if not 1 / _ODD_PACE < (actual + _SLACK) / (expected + _SLACK) < _ODD_PACE:
            message = (
                f"odd speaking rate: {actual:.1f} s of audio for text that usually takes "
                f"{expected:.1f} s. Check that the transcript belongs to it."
            )
            yield Problem.at(clip.entry, message)


def _lost_symbols(clips: list[Clip], config: TextConfig) -> Iterator[Problem]:
    marks = config.characters or Characters()

    @cache
    def is_lost(character: str) -> bool:
        if not config.use_phonemes and character in (marks.pad, marks.eos, marks.bos):
            return True
        if unicodedata.category(character)[0] in "PZM":
            return False
        return transcribe(f"one {character} two", config) == transcribe("one two", config)

    for clip in clips:
        if lost := sorted(filter(is_lost, set(clip.entry.text))):
            shown = " ".join(map(repr, lost))
            yield Problem.at(clip.entry, f"{shown} would be lost. Write it out, or remove it.")


def describe(corpus: Corpus, config: Config, *, list_problems: bool = True) -> None:
    """Log what will be used, and everything that was changed or left out."""
    clips, target = corpus.clips, config.audio.sample_rate
    minutes = sum(seconds(clip.mel, config) for clip in clips) / 60
    speakers, rates = (
        Counter(c.entry.speaker for c in clips),
        Counter(c.mel.sample_rate for c in clips),
    )
    log.info(
        "Data: %d clips to train on and %d held out; %.2f hours (%.1f minutes).",
        *(len(corpus.train), len(corpus.eval), minutes / 60, minutes),
    )
    named = [f"{name[:24]} ({count})" for name, count in speakers.most_common(8)]
    log.info("Speakers: %d: %s%s", len(speakers), ", ".join(named), ", ..." * (len(speakers) > 8))
    log.info("Sample rates: %s", ", ".join(f"{r} Hz ({n})" for r, n in sorted(rates.items())))
    for rate, count in sorted(rates.items()):
        if rate < target:
            log.warning(
                "Upsampled %d clips from %d to %d Hz, which adds no high frequencies. "
                "Consider lowering audio.sample_rate.",
                *(count, rate, target),
            )
        elif rate > target:
            log.info("Resampled %d clips from %d to %d Hz.", count, rate, target)
    if mixed := sum(clip.mel.channels > 1 for clip in clips):
        log.info("Mixed %d clips down to mono.", mixed)
    for line in filter_counts(corpus):
        log.info("%s.", line)
    if list_problems and corpus.bad:
        log.warning(listing(f"Skipped {len(corpus.bad)} bad clips:", corpus.bad))
    if list_problems and (doubtful := doubts(corpus, config)):
        log.warning(
            listing("These clips are used, but check them; `tts check` lists all:", doubtful, 5)
        )


def histogram(values: list[float], unit: str) -> list[str]:
    """Lines of text."""
    if not values:
        return []
    counts, edges = np.histogram(values, min(8, len(set(values))))
    return [
        f"{low:7.1f} to {high:6.1f} {unit:<10} {count:6d} {'#' * -(-40 * count // counts.max())}"
        for low, high, count in zip(edges, edges[1:], counts, strict=False)
    ] + [""]


def draw_lengths(corpus: Corpus, config: Config, path: Path) -> None:
    from matplotlib.figure import Figure

    lengths = [seconds(clip.mel, config) for clip in corpus.clips]
    characters = [len(clip.entry.text) for clip in corpus.clips]
    figure = Figure(figsize=(10, 3), layout="constrained")
    audio, text, both = figure.subplots(1, 3)
    for axes, values, label in ((audio, lengths, "Seconds"), (text, characters, "Characters")):
        axes.hist(values, 30)
        axes.set(xlabel=label, ylabel="Clips")
    both.plot(characters, lengths, ".", markersize=3, alpha=0.5)
    both.set(xlabel="Characters", ylabel="Seconds")
    with atomic_write(path, durable=False) as file:
        figure.savefig(file, format="png", dpi=100)
