"""A user's own pronunciations: `word = respelling`, `word = /IPA/` or `word = {ARPAbet}`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

import regex

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.text import ipa
from TTS.text.frontend import as_cleaner_takes, pronounce, read_paragraph
from TTS.text.lexicon_file import fault_of, read_entries
from TTS.text.normalization import Finder, write_out
from TTS.text.punctuation import plain_typography, tidy_unicode
from TTS.text.reading import Span
from TTS.text.respelling import marks_stress, stressed_phonemes

LexiconSource = str | Path | Mapping[str, str] | None  # a file, or the entries themselves

# A word, or any other character. In a script without spaces, each character counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}"
_TOKEN = regex.compile(rf"[\w--[{_UNSPACED}]]+|\S", regex.VERSION1)
_ENGLISH_CLITIC = re.compile(r"(?i)'(s|ll|d|ve|re)\b")
_CLITIC_SOUNDS = {"s": "z", "ll": "əl", "d": "d", "ve": "əv", "re": "ɚ"}
_ELIDING = ("fr", "it", "ca")  # where a word may follow an apostrophe, as in l'hôtel


class Lexicon:
    """An entry in lower case matches any case; one with capitals matches only as written."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.entries = {_key(word): how.strip() for word, how in entries.items() if _key(word)}
        for word, how in self.entries.items():
            if fault := fault_of(how):
                raise DataError(f"The lexicon's entry for {word!r}: {fault}")
        self._by_first_token: dict[str, list[str]] = defaultdict(list)
        for word in sorted(self.entries, key=lambda word: (-len(word), word.islower())):
            self._by_first_token[_TOKEN.findall(word)[0].lower()].append(word)

    @classmethod
    def read(cls, source: LexiconSource) -> "Lexicon":
        return cls(read_entries(Path(source)) if isinstance(source, str | Path) else source or {})

    def over(self, earlier: Mapping[str, str]) -> "Lexicon":
        """With those of the earlier entries, such as an export's, that this one does not cover."""
        kept = {word: how for word, how in earlier.items() if word.lower() not in self.entries}
        return Lexicon(kept | self.entries)

    def transcribe(self, text: str, config: TextConfig, *, lower: bool = False) -> str:
        """`lower` puts all but the entries in lower case."""
        reading = as_cleaner_takes(read_paragraph([text], config, self.finder(config)), config)
        return pronounce(reading, config, lower=lower)

    def finder(self, config: TextConfig) -> Finder:
        return partial(self._find, config)

    def _find(self, config: TextConfig, text: str, code: str) -> Iterator[tuple[int, Span]]:
        """Each entry that stands in the text as whole words, and where it starts."""
        if not self.entries:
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
                    and (span := self._span(word, text, start, code, config))
                ):
                    yield start, span
                    done = start + len(span.written)
                    break

    def _span(self, word: str, text: str, start: int, code: str, config: TextConfig) -> Span | None:
        """An English entry takes `'s` and the like along, but "don" is not in "don't"."""
        end, how = start + len(word), self.entries[word]
        clitic = ""
        if code == "en" and re.fullmatch(r"'\w", text[end : end + 2]):
            if not (found := _ENGLISH_CLITIC.match(text, end)):
                return None
            clitic, end = found[1].lower(), found.end()
        if phonemes := _phonemes(how, config):
            return Span.of_phonemes(text[start:end], phonemes + _clitic_sound(phonemes, clitic))
        spoken = write_out(how.lower() if marks_stress(how) else how, code)
        return Span.of_words(text[start:end], spoken + f"'{clitic}" * bool(clitic))


def _phonemes(how: str, config: TextConfig) -> str | None:
    """None for an entry that is to be read as words."""
    is_enclosed = how[:1] + how[-1:] in ("//", "[]", "{}")
    if not config.use_phonemes:  # Such a voice takes them for symbols of its own.
        return how.strip("/ ") if is_enclosed else None
    inside = how[1:-1] if is_enclosed else how
    # Without its marks, only a stress digit tells ARPAbet from letters to be spelt, as in "B IY".
    is_arpabet = (is_enclosed or re.search("[A-Z][012]", how)) and ipa.from_arpabet(inside.split())
    if is_enclosed or is_arpabet or ipa.looks_like_ipa(how):
        given = ipa.from_braces(inside) if is_arpabet or how.startswith("{") else how
        return given and ipa.as_espeak_writes(given, config.phoneme_language)
    return stressed_phonemes(how, config) if marks_stress(how) else None


def _key(word: str) -> str:
    return plain_typography(tidy_unicode(word)).strip()


def _clitic_sound(phonemes: str, clitic: str) -> str:
    if clitic == "s" and phonemes.endswith(tuple("szʃʒ")):
        return "ᵻz"
    if clitic == "s" and phonemes.endswith(tuple("ptkfθ")):
        return "s"
    return _CLITIC_SOUNDS.get(clitic, "")
