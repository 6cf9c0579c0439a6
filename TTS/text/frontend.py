"""Text to the symbols that the model reads: strip markup, normalise, tidy, and phonemise.

Synthesis also splits the text, between the second stage and the third (`synthesis/tokenizer.py`).
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import partial
from itertools import groupby

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.text import espeak, ipa, stress
from TTS.text.cleaners import CLEANERS, language_of, lower_case, tidy
from TTS.text.markup import strip_markdown
from TTS.text.normalization import Finder, read
from TTS.text.punctuation import latin_marks, tidy_unicode
from TTS.text.reading import Reading, Span

VERSION = 5  # part of the phoneme cache's key: raise it when any stage's output changes
MAX_CHARACTERS = 2_000_000  # in one text, which is a long novel

_SPACE_AHEAD = re.compile(r"[^\w\s{}]{0,7}[\s-]")
_MARKS = re.compile(r" ?([.,:;!?][.,:;!? ]*)")


def _uses_espeak(config: TextConfig) -> bool:
    return config.use_phonemes and not config.phoneme_input


def start_espeak(config: TextConfig) -> None:
    """It gets ready while the caller loads a model."""
    if _uses_espeak(config):
        espeak.start(config.phoneme_language, stress=config.phoneme_stress)


def espeak_version(config: TextConfig) -> str | None:
    return espeak.version() if _uses_espeak(config) else None


def require_within_limit(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise DataError(
            f"The text has {characters:,} characters, and the limit is {MAX_CHARACTERS:,}. "
            "Give it in parts."
        )


def transcribe(text: str, config: TextConfig) -> str:
    """Phonemes, or in character mode the cleaned text, in which `{x y}` stays as written."""
    require_within_limit(len(text))
    if config.is_imported:
        return _as_imported(text, config)
    reading = read_transcript(text, config)
    return pronounce(reading, config, lower=config.use_phonemes and is_shouted(text))


def writes_out(config: TextConfig) -> bool:
    """Another trainer's cleaners do that in their own way."""
    return CLEANERS[config.text_cleaner].writes_out and not config.is_imported


def read_transcript(text: str, config: TextConfig) -> Reading:
    has_markup = writes_out(config) and not config.phoneme_input
    reading = read_paragraph([strip_markdown(text) if has_markup else text], config)
    return as_cleaner_takes(reading, config)


def as_cleaner_takes(reading: Reading, config: TextConfig) -> Reading:
    """Undo the rules for a cleaner that wants none. They have still shown where to split."""
    if writes_out(config):
        return reading
    return Reading(
        Span(span.written, span.written, "plain") if span.kind in ("plain", "rule") else span
        for span in reading.spans
    )


def read_paragraph(
    parts: Sequence[str | Span], config: TextConfig, lexicon: Finder | None = None
) -> Reading:
    """Write out a paragraph. What the user gave, in any way, comes before the language's rules."""
    if is_ipa(parts, config):
        return Reading(_as_phonemes(part) if isinstance(part, str) else part for part in parts)
    finders: list[Finder] = []
    if config.use_phonemes and not config.is_imported:
        finders.append(ipa.find_phonemes)
        if config.phoneme_language[:2] in stress.LANGUAGES:
            phonemize = partial(espeak.phonemize, language=config.phoneme_language, stress=True)
            finders.append(partial(stress.find_stressed, phonemize=phonemize))
    elif not config.use_phonemes and not config.has_coqui_rules:
        finders.append(ipa.find_symbols)
    finders += [lexicon] if lexicon else []
    return read(parts, language_of(config), finders=finders, keep_digits=config.use_phonemes)


def _as_phonemes(text: str) -> Span:
    """Dictionaries put IPA between slashes or brackets, which are no sounds."""
    return Span.of_phonemes(text, re.sub(r"[/\[\]]", "", tidy_unicode(text)))


def is_ipa(parts: Sequence[str | Span], config: TextConfig) -> bool:
    if config.phoneme_input:
        return True
    text = "".join(part for part in parts if isinstance(part, str))
    return config.use_phonemes and not config.is_imported and ipa.looks_like_ipa(text)


def is_shouted(text: str) -> bool:
    """espeak-ng spells out short words in capitals, which suits only abbreviations."""
    return text.isupper() and len(re.findall(r"[^\W\d]{2,}", text)) > 1


def pronounce(reading: Reading, config: TextConfig, *, lower: bool = False) -> str:
    """The symbols for what was written out. `lower` puts the text's own words in lower case."""
    if config.is_imported and all(span.kind != "phonemes" for span in reading.spans):
        # That trainer's spaces are symbols too, so they stay exactly as it left them.
        words = "".join(_text_of(span, config, lower) for span in reading.spans)
        return _as_imported(words.strip(), config)
    if len(reading.spans) == 1 and reading.spans[0].kind == "plain":  # as most sentences are
        return _formatted(
            _transcribe_words(_text_of(reading.spans[0], config, lower), config), config
        )
    pieces = []
    for are_given, spans in groupby(reading.spans, lambda span: span.kind == "phonemes"):
        text = "".join(_text_of(span, config, lower) for span in spans)
        symbols = _given(text, config) if are_given else _transcribe_words(text, config)
        # A space parts given phonemes from a word, even if a bracket between them has gone.
        before = _SPACE_AHEAD.match(text) and not symbols.startswith(tuple(".,;:!?"))
        after = _SPACE_AHEAD.match(text[:-9:-1]) and not symbols.endswith(("¿", "¡"))
        pieces += [" " * bool(before), symbols, " " * bool(after)]
    return _formatted(" ".join("".join(pieces).split()), config)


def _formatted(transcription: str, config: TextConfig) -> str:
    if config.use_phonemes and config.phoneme_format == "piper":
        return _as_piper_writes(transcription)
    return transcription


def _text_of(span: Span, config: TextConfig, lower: bool) -> str:
    is_lowered = lower and span.kind == "plain"
    return lower_case(span.spoken, language_of(config)) if is_lowered else span.spoken


def _given(phonemes: str, config: TextConfig) -> str:
    if not config.use_phonemes:
        return phonemes
    phonemes = latin_marks(phonemes)
    return phonemes if config.phoneme_stress else re.sub("[ˈˌ]", "", phonemes)


def _transcribe_words(text: str, config: TextConfig) -> str:
    if config.is_imported:
        return _as_imported(text, config)
    text = tidy(text, config)
    if not config.use_phonemes:
        return text
    return espeak.phonemize(text, config.phoneme_language, stress=config.phoneme_stress)


def _as_imported(text: str, config: TextConfig) -> str:
    from TTS.text.legacy_cleaners import transcribe_as_then  # Its libraries are slow to import.

    return transcribe_as_then(text, config)


def _as_piper_writes(phonemes: str) -> str:
    """One mark closes a clause and none opens it, and accents are symbols of their own."""

    def one_mark(marks: re.Match[str]) -> str:
        if marks[0] == "??" and 0 < marks.start() < marks.end() < len(marks.string):
            return marks[0]  # inside a word, espeak-ng 1.51 writes this for a sound that it lacks
        if ".." in marks[1] and marks.end() < len(marks.string):
            return ", " * (marks.start() > 0)  # a hesitation, after which the sentence goes on
        strongest = next(mark for mark in "?!.,:;" if mark in marks[1])
        return "" if marks.start() == 0 else f"{strongest} "

    phonemes = _MARKS.sub(one_mark, phonemes.replace("¿", "").replace("¡", ""))
    return unicodedata.normalize("NFD", phonemes.strip())


def split_symbols(transcription: str) -> Sequence[str]:
    if "{" not in transcription:
        return transcription
    return [
        symbol
        for index, piece in enumerate(ipa.BRACED.split(transcription))
        for symbol in ([f"@{name}" for name in piece.split()] if index % 2 else piece)
    ]


def is_speakable(transcription: str) -> bool:
    return any(character.isalnum() for character in transcription)
