"""From a text to the lines that are decoded one by one."""

import difflib
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from TTS.checkpoint.spec import VoiceSpec
from TTS.errors import DataError
from TTS.text.frontend import is_speakable, split_symbols
from TTS.text.lexicon import Lexicon
from TTS.text.sentences import split_long, split_sentences

log = logging.getLogger(__name__)

MAX_UNGUARDED = 5000  # characters: unsplit, time and memory grow with their square
_CLAUSE_PAUSE, _PARAGRAPH_PAUSE = 1 / 6, 2.0  # of the pause between sentences


@dataclass(frozen=True)
class Line:
    text: str  # as the user wrote it
    symbols: tuple[str, ...]
    tokens: list[int]
    pause: float  # after it, in sentence pauses
    shouted: bool


class Script:
    def __init__(self, spec: VoiceSpec, lexicon: Lexicon) -> None:
        self._config, self._table, self._lexicon = spec.config.text, spec.table, lexicon
        self._longest = max(40, spec.longest_text)

    def sentences(self, text: str, *, guarded: bool = True) -> Iterator[list[Line]]:
        """Guarded, lines are no longer than the model has seen, and are closed by punctuation."""
        said = False
        for lines in self._split(text) if guarded else [self._whole(text)]:
            if lines := [line for line in lines if is_speakable("".join(line.symbols))]:
                said = True
                yield lines
        if not said:
            raise DataError(f"There is nothing to say in {text[:80]!r}. Give some words.")

    def says(self, text: str) -> bool:
        return any(
            is_speakable(self._lexicon.transcribe(word, self._config)) for word in text.split()
        )

    def _whole(self, text: str) -> list[Line]:
        if len(text) > MAX_UNGUARDED:
            raise DataError(
                f"Without guards, a text has at most {MAX_UNGUARDED} characters. Cut it."
            )
        return [self._line(" ".join(text.split()), "", 1.0, shouted=False)]

    def _split(self, text: str) -> Iterator[list[Line]]:
        for paragraph in re.split(r"\n\s*\n", text):
            sentences = split_sentences(paragraph, self._config.phoneme_language)
            for number, sentence in enumerate(sentences, 1):
                # espeak-ng spells out short words in capitals, which suits only abbreviations.
                shouted = sentence.isupper() and len(re.findall(r"[^\W\d]{2,}", sentence)) > 1
                *early, last = split_long(sentence, self._longest, self._spoken_length)
                pause = _PARAGRAPH_PAUSE if number == len(sentences) else 1.0
                lines = [self._line(piece, ",", _CLAUSE_PAUSE, shouted=shouted) for piece in early]
                yield [*lines, self._line(last, ".", pause, shouted=shouted)]

    def _spoken_length(self, text: str) -> int:
        """Numbers take longer to say than to write."""
        return len(text) + 6 * sum(map(str.isdigit, text))

    def _line(self, text: str, closing: str, pause: float, *, shouted: bool) -> Line:
        spoken = self._lexicon.transcribe(text, self._config, lower=shouted)
        if closing and not re.search(r"[.,;:!?…。！？]\W*$", spoken):
            spoken = spoken.rstrip() + closing
        symbols = split_symbols(spoken)
        if missing := self._table.missing(symbols):
            log.warning("The voice has no symbol for %s in %r.", " ".join(missing), text)
        known = tuple(symbol for symbol in symbols if symbol not in missing)
        return Line(text, known, self._table.encode(known), pause, shouted)

    def word_tokens(self, line: Line) -> list[tuple[str, int, int]]:
        """Each written word, its first token, and the token after its last.

        espeak-ng joins some words and splits others, so each is transcribed alone and matched.
        """
        words = line.text.split()
        alone = [
            [*split_symbols(self._lexicon.transcribe(word, self._config, lower=line.shouted)), " "]
            for word in words
        ]
        starts = _carry(
            [0, *accumulate(map(len, alone))], [s for w in alone for s in w], line.symbols
        )
        first, stride = int(self._table.add_marks), 2 if self._config.add_blank else 1
        spans = []
        for word, start, end in zip(words, starts, starts[1:], strict=False):
            while end > start and not is_speakable(line.symbols[end - 1]):
                end -= 1  # a pause after the word is not part of it
            spans.append((word, first + stride * start, first + stride * end))
        return spans


def _carry(places: list[int], source: Sequence[str], target: Sequence[str]) -> list[int]:
    """Where places in `source` lie in the nearly equal `target`."""
    mapped = [len(target)] * (len(source) + 1)
    for _, a, a_end, b, b_end in difflib.SequenceMatcher(None, source, target, False).get_opcodes():
        mapped[a:a_end] = [b + (i - a) * (b_end - b) // (a_end - a) for i in range(a, a_end)]
    return [mapped[place] for place in places]
