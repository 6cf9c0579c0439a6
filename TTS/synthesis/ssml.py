"""Reading SSML into passages, each of which is spoken in one manner."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, TypeVar
from xml.parsers import expat

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.synthesis import ssml_values
from TTS.synthesis.options import PITCHES, SPEEDS, Range
from TTS.synthesis.prosody import Prosody
from TTS.text.ipa import as_espeak_writes, from_arpabet
from TTS.text.punctuation import is_closed
from TTS.text.reading import Span
from TTS.text.say_as import KINDS, say_as

LONGEST_BREAK = 10.0  # seconds, for breaks in a row together

# What a passage ends: "word" is the middle of a sentence, with no punctuation.
Boundary = Literal["word", "clause", "sentence", "paragraph"]
Value = TypeVar("Value")

_COMMENT = r"<!--(?:(?!-->).)*-->"
_OPENING = re.compile(
    rf"[\s\ufeff]*(?:{_COMMENT}\s*)*(?:<\?xml|<!DOCTYPE\s+speak|<speak[\s/>])", re.DOTALL
)
_CLOSING_MARKS = re.compile(r"\s*[.,;:!?…。，！？)\]”]+(?!\w)")
_CLAUSE_MARKS = tuple(",;:，、；،")
_BOUNDARIES: dict[str, Boundary] = {"s": "sentence", "p": "paragraph"}
_REPLACING = ("sub", "phoneme", "say-as")  # these say something else than their text
_UNSPOKEN = ("desc", "metadata", "meta")  # these describe a sound or the document
_ONE_WORD = ("w", "token")  # only in these may a word go on past a tag
_ATTRIBUTES = {
    "speak": ("version",),
    "p": (),
    "s": (),
    "break": ("time", "strength"),
    "prosody": ("rate", "pitch", "volume"),
    "sub": ("alias",),
    "phoneme": ("ph", "alphabet"),
    "say-as": ("interpret-as", "format"),
}
_SAY_AS_SYNONYMS = {"number": "cardinal", "spell-out": "characters", "verbatim": "characters"}


@dataclass
class Passage:
    """Text that is spoken in one manner, up to a break or the end of a paragraph."""

    parts: list[str | Span]
    prosody: Prosody
    marked_end: Boundary | None = None  # from <s> or <p>
    break_after: float | None = None  # seconds, in place of the usual pause

    @property
    def written(self) -> str:
        return "".join(map(_written, self.parts))

    @property
    def ends(self) -> Boundary:
        text = self.written.rstrip()
        if self.marked_end is not None:
            return self.marked_end
        if not is_closed(text):
            return "word"
        return "clause" if text.endswith(_CLAUSE_MARKS) else "sentence"


def _written(part: str | Span) -> str:
    return part if isinstance(part, str) else part.written


def _would_join(first: str | Span, second: str | Span) -> bool:
    """A tag parts two words, as in `the<mark/>cat`, but not a word and its punctuation."""
    return bool(re.fullmatch(r"[\w.,;:!?]\w", _written(first)[-1:] + _written(second)[:1]))


class ParsedSsml(NamedTuple):
    passages: list[Passage]
    warnings: list[str]  # each tag or attribute that has no effect


def is_ssml(text: str, declared: bool | None = None) -> bool:
    """Unless the caller has declared which it is, a text is SSML if it opens as SSML does."""
    return _OPENING.match(text) is not None if declared is None else declared


def parse_ssml(text: str, usual: Prosody, config: TextConfig) -> ParsedSsml:
    """Read a document, or a fragment with no <speak> around it. Its prosody builds on `usual`."""
    reader, parser = _SsmlReader(usual, config), expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = reader.start, reader.end
    parser.CharacterDataHandler = reader.add_text
    parser.StartDoctypeDeclHandler = _refuse_declarations
    try:
        document = text.lstrip("\ufeff").lstrip() if is_ssml(text) else f"<speak>{text}</speak>"
        parser.Parse(document, True)
    except expat.ExpatError as error:
        raise DataError(
            f"The SSML is not well-formed XML: {error}. Close each tag, and write & as &amp; "
            "and < as &lt;."
        ) from None
    reader.close_passage("paragraph")
    return ParsedSsml(reader.passages, list(reader.warnings))


def _refuse_declarations(name: str, system: str | None, public: str | None, inline: int) -> None:
    """Entities could make a small text grow without bound."""
    if inline:
        raise DataError("The SSML has declarations in its DOCTYPE. Write their text in place.")


@dataclass
class _Replacement:
    """An open <sub>, <phoneme> or <say-as>, and the text that it has enclosed so far."""

    tag: str
    attributes: dict[str, str]
    depth: int
    texts: list[str] = field(default_factory=list)


class _SsmlReader:
    """Takes the XML parser's events, and collects the passages."""

    def __init__(self, usual: Prosody, config: TextConfig) -> None:
        self.passages: list[Passage] = []
        self.warnings: dict[str, None] = {}  # an ordered set
        self._usual, self._config = usual, config
        self._prosodies = [usual]  # one for each open tag
        self._open: Passage | None = None  # the passage that text is being added to
        self._replacement: _Replacement | None = None
        self._unspoken_depth = 0  # open tags, from an unspoken one inwards
        self._word_depth = 0  # open tags of `_ONE_WORD`
        self._is_after_tag = False

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._is_after_tag |= not self._word_depth
        if self._unspoken_depth or tag in _UNSPOKEN:
            self._unspoken_depth += 1
            return
        self._word_depth += tag in _ONE_WORD
        self._prosodies.append(self._prosodies[-1])
        if tag == "mark":
            self._warn("<mark> makes no sound and no event. --timings has each word's time.")
            return
        if tag not in _ATTRIBUTES or self._replacement is not None:
            self._warn(f"<{tag[:40]}> has no effect here. Its text is spoken.")
            return
        self._report_unused(tag, attributes)
        if tag in _BOUNDARIES:
            self.close_passage(_BOUNDARIES[tag])
        elif tag in _REPLACING:
            self._replacement = _Replacement(tag, attributes, len(self._prosodies))
        elif tag == "break":
            self._add_break(attributes)
        elif tag == "prosody":
            self._prosodies[-1] = self._changed_prosody(attributes)

    def end(self, tag: str) -> None:
        if self._unspoken_depth:
            self._unspoken_depth -= 1
            return
        self._word_depth -= tag in _ONE_WORD
        if self._replacement is None:
            if tag in _BOUNDARIES:
                self.close_passage(_BOUNDARIES[tag])
        elif self._replacement.depth == len(self._prosodies):
            replacement, self._replacement = self._replacement, None
            self._add(self._replaced(replacement))
        self._prosodies.pop()
        self._is_after_tag |= not self._word_depth

    def add_text(self, text: str) -> None:
        if self._unspoken_depth:
            return
        text = re.sub(r"\s+", " ", text)
        if self._replacement is not None:
            self._replacement.texts.append(text)
            return
        # In `<prosody>now</prosody>.` the full stop belongs to the passage before it.
        if self.passages and not self._continues() and (marks := _CLOSING_MARKS.match(text)):
            self.passages[-1].parts.append(marks[0].lstrip())
            text = text[marks.end() :]
        if text.strip():
            self._add(text)
        elif text and self._open is not None:
            self._open.parts.append(text)

    def close_passage(self, boundary: Boundary) -> None:
        self._open = None
        if self.passages and self.passages[-1].marked_end != "paragraph":
            self.passages[-1].marked_end = boundary

    def _continues(self) -> bool:
        return self._open is not None and self._open.prosody == self._prosodies[-1]

    def _add(self, part: str | Span) -> None:
        if not self._continues():
            self._open = Passage([], self._prosodies[-1])
            self.passages.append(self._open)
        parts = self.passages[-1].parts
        if self._is_after_tag and parts and _would_join(parts[-1], part):
            parts.append(" ")
        parts.append(part)
        self._is_after_tag = False

    def _add_break(self, attributes: dict[str, str]) -> None:
        if "time" in attributes:
            seconds = _read(attributes, "time", ssml_values.seconds_of_time)
        else:
            given = {"strength": "medium"} | attributes
            seconds = _read(given, "strength", ssml_values.seconds_of_strength)
        if not self.passages:
            self.passages.append(Passage([], self._usual))
        passage = self.passages[-1]
        if seconds == 0 and passage.ends == "word":  # no pause, and no reason to stop the phrase
            self.add_text(" ")
            return
        passage.break_after, self._open = (passage.break_after or 0) + seconds, None
        if passage.break_after > LONGEST_BREAK:
            raise DataError(f"SSML: a break lasts at most {LONGEST_BREAK:g} s. Shorten it.")

    def _changed_prosody(self, attributes: dict[str, str]) -> Prosody:
        now, usual = self._prosodies[-1], self._usual
        if "rate" in attributes:
            speed = _read(attributes, "rate", ssml_values.speed_of, now.speed, usual.speed)
            now = replace(now, speed=self._within(SPEEDS, "rate", speed))
        if attributes.get("pitch", "").lower().endswith("hz"):
            self._warn("A pitch in Hz has no effect. Give it as +2st or +10%.")
        elif "pitch" in attributes:
            pitches = now.semitones, usual.semitones
            semitones = _read(attributes, "pitch", ssml_values.semitones_of, *pitches)
            now = replace(now, semitones=self._within(PITCHES, "pitch", semitones))
        if "volume" in attributes:
            volume = _read(attributes, "volume", ssml_values.volume_of, now.volume)
            now = replace(now, volume=volume)
        return now

    def _within(self, allowed: Range, name: str, value: float) -> float:
        """SSML asks for the nearest possible value, where an argument would be refused."""
        if allowed.nearest(value) != value:
            self._warn(f"The {name} is held to {allowed}.")
        return allowed.nearest(value)

    def _replaced(self, replacement: _Replacement) -> str | Span:
        tag, attributes = replacement.tag, replacement.attributes
        written = "".join(replacement.texts)
        needed = _ATTRIBUTES[tag][0]
        if needed not in attributes:
            raise DataError(f'SSML: <{tag}> needs {needed}="...".')
        value = attributes[needed].strip()
        if tag == "sub":
            return Span.of_words(written, value)
        if tag == "say-as":
            return self._said_as(written, _SAY_AS_SYNONYMS.get(value, value), attributes)
        alphabet = attributes.get("alphabet", "ipa").lower()
        if alphabet.endswith("arpabet") and (phonemes := from_arpabet(value.split())):
            alphabet, value = "ipa", phonemes
        if alphabet != "ipa":
            self._warn("<phoneme> takes only the ipa alphabet and ARPAbet. Its text is spoken.")
        elif not self._config.use_phonemes:
            self._warn("<phoneme> has no effect on a voice of letters. Its text is spoken.")
        elif self._config.phoneme_input:  # Such a voice has learned its transcripts' own IPA.
            return Span.of_phonemes(written, value)
        else:
            return Span.of_phonemes(written, as_espeak_writes(value, self._config.phoneme_language))
        return written

    def _said_as(self, written: str, kind: str, attributes: dict[str, str]) -> str | Span:
        if kind not in KINDS:
            self._warn(f"<say-as> knows {', '.join(KINDS)}, not {kind[:40]!r}. Its text is spoken.")
            return written
        order = attributes.get("format") if kind == "date" else None
        try:
            spoken = say_as(written.strip(), kind, self._config.phoneme_language, order)
        except DataError as error:
            self._warn(f"{error} It is read as usual.")
            return written
        return Span.of_words(written, spoken)

    def _report_unused(self, tag: str, attributes: dict[str, str]) -> None:
        language = self._config.phoneme_language.split("-")[0]
        for name, value in attributes.items():
            if name == "xml:lang":
                if value.split("-")[0].lower() != language:
                    self._warn(f"xml:lang is {value[:40]!r}, but the voice speaks {language!r}.")
            elif name not in _ATTRIBUTES[tag] and not name.startswith(("xmlns", "xsi:")):
                self._warn(f"{name[:40]} in <{tag}> has no effect.")

    def _warn(self, message: str) -> None:
        self.warnings[f"SSML: {message}"] = None


def _read(
    attributes: dict[str, str], name: str, reader: Callable[..., Value], *context: float
) -> Value:
    try:
        return reader(attributes[name].strip(), *context)
    except ValueError as forms:
        value = attributes[name][:40]
        raise DataError(f"SSML: {name}={value!r} cannot be read. Write {forms}.") from None
