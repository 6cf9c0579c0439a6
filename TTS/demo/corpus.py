"""Have another synthesiser read sentences into an LJSpeech-style folder."""

import hashlib
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
import soundfile

from TTS.audio.io import write_wav
from TTS.data.writer import METADATA, clip_path, write_metadata
from TTS.errors import DataError
from TTS.files import refuse_existing
from TTS.progress import progress
from TTS.text.espeak import UnreadableText
from TTS.text.frontend import is_speakable
from TTS.text.phrasing import split_long

log = logging.getLogger(__name__)

MAX_CHARACTERS = 80  # short clips align sooner, and take fewer decoder steps
_PHRASE_EVERY = 8


class Reader(Protocol):
    name: str
    sample_rate: int

    def __call__(self, text: str) -> np.ndarray: ...


def _with_phrases(texts: list[str]) -> Iterator[str]:
    """Also a word or two of some texts, so that the voice learns to say a word alone."""
    for index, text in enumerate(texts, 1):
        yield text
        turn, rest = divmod(index, _PHRASE_EVERY)
        if rest == 0 and (words := re.findall(r"[^\W\d_]+(?:'\w+)?", text)[turn % 3 :]):
            yield " ".join(words[: 1 + (turn % 4 == 0)]) + "..?.!"[turn % 5]


def make_corpus(sentences: Sequence[str], folder: Path, reader: Reader, minutes: float) -> None:
    """At most `minutes` of speech. Clips that an interrupted call finished are used again."""
    refuse_existing(folder / METADATA)
    # Whole sentences come first: pieces of long ones may end in the middle of a phrase.
    ordered = sorted(sentences, key=lambda sentence: len(sentence) > MAX_CHARACTERS)
    pieces = (p for s in ordered for p in split_long(s.replace("|", " "), MAX_CHARACTERS))
    texts = list(dict.fromkeys(filter(is_speakable, pieces)))
    if len(texts) > 100:  # in a handful, they would crowd out the sentences
        texts = list(dict.fromkeys(_with_phrases(texts)))
    characters = np.cumsum([len(text) for text in texts])
    likely = int(np.searchsorted(characters, minutes * 60 * 16.5))  # a usual speaking rate
    rows: dict[str, str] = {}
    seconds = 0.0
    for text in progress(texts, likely, f"Reading aloud with {reader.name}"):
        name = hashlib.sha256(f"{reader.name}|{text}".encode()).hexdigest()[:16]
        path = clip_path(folder, name)
        try:
            wave = soundfile.read(path)[0] if path.exists() else reader(text)
        except UnreadableText as error:
            log.warning("A sentence is left out: %s", error)
            continue
        if seconds + len(wave) / reader.sample_rate > minutes * 60:
            break
        if not path.exists():
            write_wav(path, wave, reader.sample_rate)
        seconds += len(wave) / reader.sample_rate
        rows[name] = text
    if not rows:
        raise DataError(f"No sentence can be spoken in {60 * minutes:g} s. Check the text.")
    write_metadata(folder, rows)
    log.info("%s: %d clips, %.1f minutes of synthetic speech.", folder, len(rows), seconds / 60)
