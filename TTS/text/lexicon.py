"""A user's own pronunciations: `word = respelling` or `word = /phonemes/`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

import regex

from TTS.config.schema import TextConfig
from TTS.text.frontend import as_cleaner_takes, pronounce, read_paragraph
from TTS.text.lexicon_file import read_entries
from TTS.text.normalization import write_out
from TTS.text.punctuation import plain_typography, tidy_unicode
from TTS.text.reading import Span

# A word, or any other character. In a script without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_TOKEN = regex.compile(rf"[\w--[{_UNSPACED}]]+|\S", regex.VERSION1)
_ENGLISH_CLITIC = re.compile(r"(?i)'(s|ll|d|ve|re)\b")
_CLITIC_SOUNDS = {"s": "z", "ll": "əl", "d": "d", "ve": "əv", "re": "ɚ"}
_ELIDING = ("fr", "it", "ca")  # where a word may follow an apostrophe, as in l'hôtel


class Lexicon:
    """An entry in lower case matches any case; one with capitals matches only as written."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self._entries = {_key(word): how for word, how in entries.items() if _key(word)}
        self._by_first_token: dict[str, list[str]] = defaultdict(list)
        for word in sorted(self._entries, key=lambda word: (-len(word), word.islower())):
            self._by_first_token[_TOKEN.findall(word)[0].lower()].append(word)

    @classmethod
    def read(cls, path: Path) -> "Lexicon":
        return cls(read_entries(path))

    def transcribe(self, text: str, config: TextConfig, *, lower: bool = False) -> str:
        """`lower` puts all but the entries in lower case."""
        reading = as_cleaner_takes(read_paragraph([text], config, self.find), config)
        return pronounce(reading, config, lower=lower)

    def find(self, text: str, code: str) -> Iterator[tuple[int, Span]]:
        """Each entry that stands in the text as whole words, and where it starts."""
        if not self._entries:
            return
        tokens = list(_TOKEN.finditer(text))
        token_ends, done = {token.end() for token in tokens}, 0
        for token in tokens:
            start = token.start()
            after_apostrophe = re.fullmatch(r"\w'", text[max(0, start - 2) : start])
            if start < done or (after_apostrophe and code not in _ELIDING):
                continue
            for word in self._by_first_token.get(token[0].lower(), ()):
                end = start + len(word)
                found = text[start:end].lower() if word.islower() else text[start:end]
                if (
                    found == word
                    and end in token_ends
                    and (span := self._span(word, text, start, code))
                ):
                    yield start, span
                    done = start + len(span.written)
                    break

    def _span(self, word: str, text: str, start: int, code: str) -> Span | None:
        """An English entry takes `'s` and the like along, but "don" is not in "don't"."""
        end, how = start + len(word), self._entries[word]
        clitic = ""
        if code == "en" and re.fullmatch(r"'\w", text[end : end + 2]):
            if not (found := _ENGLISH_CLITIC.match(text, end)):
                return None
            clitic, end = found[1].lower(), found.end()
        if how.startswith("/") and how.endswith("/"):
            phonemes = how.strip("/ ")
            return Span.of_phonemes(text[start:end], phonemes + _clitic_sound(phonemes, clitic))
        spoken = write_out(how, code) + f"'{clitic}" * bool(clitic)
        return Span.of_words(text[start:end], spoken)


def _key(word: str) -> str:
    return plain_typography(tidy_unicode(word)).strip()


def _clitic_sound(phonemes: str, clitic: str) -> str:
    if clitic == "s" and phonemes.endswith(tuple("szʃʒ")):
        return "ᵻz"
    if clitic == "s" and phonemes.endswith(tuple("ptkfθ")):
        return "s"
    return _CLITIC_SOUNDS.get(clitic, "")
