"""From a text to the utterances that are decoded one by one."""

import difflib
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, chain
from typing import Protocol

from TTS.config.schema import Config
from TTS.errors import DataError
from TTS.text import frontend
from TTS.text.asides import Spoken, without_asides
from TTS.text.cleaners import language_of
from TTS.text.coverage import STAND_INS
from TTS.text.doubts import doubts_about
from TTS.text.frontend import is_speakable, split_symbols
from TTS.text.lexicon import Lexicon
from TTS.text.markup import strip_markdown
from TTS.text.phrasing import lines_of
from TTS.text.punctuation import is_closed
from TTS.text.questions import has_rising_questions, is_yes_no_question, questions_apart
from TTS.text.reading import Reading, Span
from TTS.text.sentences import PARAGRAPH_BREAK, sentences_of
from TTS.text.symbols import SymbolTable

log = logging.getLogger(__name__)

Text = str | Sequence[str | Span]  # a span is a stretch whose words or phonemes are given

MAX_UNGUARDED = 5000  # characters: unsplit, time and memory grow with their square
_SHORTEST_LIMIT = (
    40  # characters in an utterance, even for a voice that was trained on single words
)
ACCENT = "ˈ"  # the mark of a main stress
_ENOUGH_QUESTIONS = 100  # for a model to learn their tune
CLAUSE_PAUSE, _PARAGRAPH_PAUSE = 1 / 6, 2.0  # of the pause between sentences


class TextSpec(Protocol):
    """What a tokenizer needs of a `VoiceSpec`, which a config that is not trained yet has too."""

    @property
    def config(self) -> Config: ...
    @property
    def table(self) -> SymbolTable: ...
    @property
    def longest_text(self) -> int: ...
    @property
    def unlearned_marks(self) -> str: ...
    @property
    def questions(self) -> int: ...


def longest_utterance(spec: TextSpec) -> int:
    """The most characters that the voice is given in one go."""
    return max(_SHORTEST_LIMIT, spec.longest_text)


def questions_rise_by_rule(config: Config, learned_questions: int) -> bool:
    """Otherwise the tune of a question is left to the model."""
    tune = config.model.question_tune
    is_wanted = tune == "rule" or (tune == "auto" and learned_questions < _ENOUGH_QUESTIONS)
    return is_wanted and has_rising_questions(language_of(config.text))


class NothingToSay(DataError):
    """A text has no word that the voice can speak."""


@dataclass(frozen=True)
class Utterance:
    """What the model speaks in one go."""

    text: str  # as the user wrote it
    symbols: tuple[str, ...]
    tokens: list[int]
    pause: float  # after it, in sentence pauses
    shouted: bool
    missing: tuple[str, ...] = ()  # symbols that the voice lacks, which were left out
    doubts: tuple[str, ...] = ()  # messages on what else is lost or misread
    reading: Reading = field(default=Reading([]), compare=False, repr=False)
    rises: bool = False  # it ends a yes/no question, whose tune the vocoder is to make


class Tokenizer:
    """Runs the text stages for one voice: strip markup, write out, split and phonemise."""

    def __init__(self, spec: TextSpec, lexicon: Lexicon) -> None:
        self._config, self._table, self._lexicon = spec.config.text, spec.table, lexicon
        self._longest, self._language = longest_utterance(spec), language_of(self._config)
        self._stand_ins = {mark: STAND_INS[mark] for mark in spec.unlearned_marks}
        self._questions_rise = questions_rise_by_rule(spec.config, spec.questions)

    def sentences(
        self, text: Text, *, guarded: bool = True, markdown: bool = True
    ) -> Iterator[list[Utterance]]:
        """Guarded, an utterance is no longer than the model has seen, and ends in punctuation."""
        parts = [text] if isinstance(text, str) else text
        written = "".join(part if isinstance(part, str) else part.written for part in parts)
        frontend.require_within_limit(len(written))
        if not guarded and len(written) > MAX_UNGUARDED:
            raise DataError(
                f"Without guards, a text has at most {MAX_UNGUARDED} characters. Cut it."
            )
        if markdown and isinstance(text, str):
            parts = [self.without_markup(text)]
        return self._speakable(self._split(parts) if guarded else self._whole(parts), written)

    def says(self, text: str) -> bool:
        """Whether there is anything to say. It reads to the end, to meet any `UnreadableText`."""
        frontend.require_within_limit(len(text))
        utterances = chain.from_iterable(self._split([self.without_markup(text)]))
        return sum(is_speakable("".join(each.symbols + each.missing)) for each in utterances) > 0

    @property
    def takes_raw_text(self) -> bool:
        """Such a voice may have `*`, `_` or `<` among its symbols."""
        return self._config.text_cleaner == "no_cleaners" or self._config.phoneme_input

    def without_asides(self, text: str, *, verbatim: bool) -> Spoken:
        """An emoji stays if the lexicon or the table of symbols has it."""
        frontend.require_within_limit(len(text))
        if self.takes_raw_text:
            return Spoken(text, [])
        return without_asides(text, self._config.phoneme_language, self._knows, verbatim=verbatim)

    def _knows(self, sign: str) -> bool:
        return sign in self._lexicon.entries or sign in self._table.symbols

    def without_markup(self, text: str) -> str:
        return text if self.takes_raw_text else strip_markdown(text)

    def _speakable(
        self, sentences: Iterator[list[Utterance]], written: str
    ) -> Iterator[list[Utterance]]:
        said = False
        for utterances in sentences:
            _warn_of_losses(utterances)
            if utterances := [
                utterance for utterance in utterances if is_speakable("".join(utterance.symbols))
            ]:
                said = True
                yield utterances
        if not said:
            raise NothingToSay(f"There is nothing to say in {written[:80]!r}. Give some words.")

    def _read(self, paragraph: Sequence[str | Span]) -> Reading:
        return frontend.read_paragraph(paragraph, self._config, self._lexicon.finder(self._config))

    def _whole(self, parts: Sequence[str | Span]) -> Iterator[list[Utterance]]:
        yield [self._utterance(self._read(parts), "", 1.0, shouted=False)]

    def _split(self, parts: Sequence[str | Span]) -> Iterator[list[Utterance]]:
        for paragraph in _paragraphs(parts):
            sentences = sentences_of(self._read(paragraph))
            for number, sentence in enumerate(sentences, 1):
                pause = _PARAGRAPH_PAUSE if number == len(sentences) else 1.0
                *early, last = self._utterances(sentence)
                yield [*early, replace(last, pause=pause)]

    def _utterances(self, sentence: Reading) -> Iterator[Utterance]:
        """A tune comes at the end of an utterance, so a question inside a sentence ends one."""
        shouted, language = frontend.is_shouted(sentence.written), self._language
        for part in questions_apart(sentence, language) if self._questions_rise else [sentence]:
            *early, last = lines_of(part, self._longest, language)
            for line in early:
                yield self._utterance(line, ",", CLAUSE_PAUSE, shouted=shouted)
            rises = self._questions_rise and is_yes_no_question(part.spoken, language)
            yield replace(self._utterance(last, ".", CLAUSE_PAUSE, shouted=shouted), rises=rises)

    def _utterance(
        self, reading: Reading, closing: str, pause: float, *, shouted: bool
    ) -> Utterance:
        text, reading = reading.written, frontend.as_cleaner_takes(reading, self._config)
        spoken = frontend.pronounce(reading, self._config, lower=shouted)
        if closing and not is_closed(spoken):
            spoken = spoken.rstrip() + closing
        symbols = [self._stand_ins.get(symbol, symbol) for symbol in split_symbols(spoken)]
        missing = self._table.missing(symbols)
        doubts = doubts_about(reading, self._config)
        known = tuple(symbol for symbol in symbols if symbol not in missing)
        tokens = self._table.encode(known)
        return Utterance(
            text, known, tokens, pause, shouted, tuple(missing), tuple(doubts), reading
        )

    def accent_token(self, utterance: Utterance) -> int:
        """The last main stress, or for a voice without stress marks the last word's start."""
        symbols = "".join(symbol[0] for symbol in utterance.symbols)
        return self._token_at(max(0, symbols.rfind(ACCENT if ACCENT in symbols else " ")))

    def word_tokens(self, utterance: Utterance) -> list[tuple[str, int, int]]:
        """Each written word, its first token, and the token after its last."""
        return [
            (word, self._token_at(start), self._token_at(end))
            for word, start, end in self.word_symbols(utterance)
        ]

    def _token_at(self, symbol: int) -> int:
        return int(self._table.add_marks) + (2 if self._config.add_blank else 1) * symbol

    def word_symbols(self, utterance: Utterance) -> list[tuple[str, int, int]]:
        """Each written word, its first symbol, and the symbol after its last.

        espeak-ng joins some words and splits others, so each is transcribed alone and matched.
        """
        words = utterance.reading.words()
        alone = [
            [*split_symbols(frontend.pronounce(word, self._config, lower=utterance.shouted)), " "]
            for word in words
        ]
        starts = _carry(
            [0, *accumulate(map(len, alone))], [s for w in alone for s in w], utterance.symbols
        )
        spans = []
        for word, word_start, word_end in zip(words, starts, starts[1:], strict=False):
            for text, start, end in _shares(word.written.split(), word_start, word_end, utterance):
                while end > start and not is_speakable(utterance.symbols[end - 1]):
                    end -= 1  # a pause after the word is not part of it
                spans.append((text, start, end))
        return spans


def _warn_of_losses(utterances: list[Utterance]) -> None:
    for utterance in utterances:
        if missing := " ".join(utterance.missing):
            log.warning("The voice has no symbol for %s in %r.", missing, utterance.text)
        for doubt in utterance.doubts:
            log.warning("In %r: %s", utterance.text, doubt)


def _paragraphs(parts: Sequence[str | Span]) -> Iterator[list[str | Span]]:
    paragraph: list[str | Span] = []
    for part in parts:
        first, *rest = PARAGRAPH_BREAK.split(part) if isinstance(part, str) else [part]
        paragraph.append(first)
        for text in rest:
            yield paragraph
            paragraph = [text]
    yield paragraph


def _shares(
    words: list[str], start: int, end: int, utterance: Utterance
) -> Iterator[tuple[str, int, int]]:
    """Share out the symbols of what was read as a whole, such as `10 km`, among its words."""
    if not words:
        return
    spoken_starts = [start, *(i + 1 for i in range(start, end - 1) if utterance.symbols[i] == " ")]
    starts = [spoken_starts[i * len(spoken_starts) // len(words)] for i in range(len(words))]
    yield from zip(words, starts, [*starts[1:], end], strict=True)


def _carry(places: list[int], source: Sequence[str], target: Sequence[str]) -> list[int]:
    """Where places in `source` lie in the nearly equal `target`."""
    mapped = [len(target)] * (len(source) + 1)
    for _, a, a_end, b, b_end in difflib.SequenceMatcher(None, source, target, False).get_opcodes():
        mapped[a:a_end] = [b + (i - a) * (b_end - b) // (a_end - a) for i in range(a, a_end)]
    return [mapped[place] for place in places]
