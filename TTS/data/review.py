"""Telling the user what a corpus holds, in words, histograms and a plot."""

import logging
import math
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from TTS.config.schema import Config
from TTS.data.corpus import Corpus, filter_counts, seconds
from TTS.data.doubts import doubts, grouped
from TTS.data.echo import echoing_speakers
from TTS.errors import counted, listing
from TTS.files import atomic_write
from TTS.text.coverage import Coverage

log = logging.getLogger(__name__)

_BAR_WIDTH = 40


def describe(corpus: Corpus, config: Config, *, list_problems: bool = True) -> None:
    """Log what will be used, and everything that was changed or left out."""
    clips, target = corpus.clips, config.audio.sample_rate
    minutes = sum(seconds(clip.mel, config) for clip in clips) / 60
    speakers = Counter(clip.entry.speaker for clip in clips)
    rates = Counter(clip.mel.sample_rate for clip in clips)
    log.info(
        "Data: %s to train on and %d held out; %.2f hours (%.1f minutes).",
        *(counted(len(corpus.train), "clip"), len(corpus.eval), minutes / 60, minutes),
    )
    named = [f"{name[:24]} ({count})" for name, count in speakers.most_common(8)]
    log.info("Speakers: %d: %s%s", len(speakers), ", ".join(named), ", ..." * (len(speakers) > 8))
    _warn_of_like_names(speakers)
    if echoing := echoing_speakers(corpus, config.audio):
        log.warning(
            f"The recordings of {', '.join(echoing[:8])} have a strong echo or noise: the level "
            "never falls quickly. A voice learns that too, and will be hard to understand. Use the "
            "recordings from before any effect, or record in a room with less echo. See "
            "docs/evaluation.md#error-rates."
        )
    log.info("Sample rates: %s", ", ".join(f"{r} Hz ({n})" for r, n in sorted(rates.items())))
    for rate, count in sorted(rates.items()):
        if rate < target:
            log.warning(
                "Upsampled %s from %d to %d Hz, which adds no high frequencies. "
                "Consider lowering audio.sample_rate.",
                *(counted(count, "clip"), rate, target),
            )
        elif rate > target:
            log.info("Resampled %s from %d to %d Hz.", counted(count, "clip"), rate, target)
    if mixed := sum(clip.mel.channels > 1 for clip in clips):
        log.info("Mixed %s down to mono.", counted(mixed, "clip"))
    for line in filter_counts(corpus):
        log.info("%s.", line)
    if list_problems and corpus.bad:
        log.warning(listing(f"Skipped {counted(len(corpus.bad), 'bad clip')}:", corpus.bad))
    if list_problems and (doubtful := grouped(doubts(corpus, config))):
        log.warning(
            listing("These clips are used, but check them; `tts check` lists all:", doubtful, 5)
        )


def coverage_of(corpus: Corpus, config: Config) -> Coverage:
    texts = (clip.entry.text for clip in corpus.train)
    return Coverage.of(texts, (clip.transcription for clip in corpus.train), config.text)


def _warn_of_like_names(speakers: Iterable[str]) -> None:
    first_spelling: dict[str, str] = {}
    for name in speakers:
        bare = unicodedata.normalize("NFKC", name).casefold().rstrip(".").replace(" ", "")
        if (first := first_spelling.setdefault(bare, name)) != name:
            log.warning(
                "%r and %r count as two speakers. If they are one, spell them alike.", first, name
            )


def histogram(values: list[float], unit: str) -> list[str]:
    """Lines of text, with a bar for each range of values."""
    if not values:
        return []
    counts, edges = np.histogram(values, min(8, len(set(values))))
    lines = []
    for low, high, count in zip(edges, edges[1:], counts, strict=False):
        bar = "#" * math.ceil(_BAR_WIDTH * count / counts.max())
        lines.append(f"{low:7.1f} to {high:6.1f} {unit:<10} {count:6d} {bar}")
    return [*lines, ""]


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
