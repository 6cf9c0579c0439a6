"""Speaking a document a few sentences at a time, with its pauses, past any that cannot be said."""

import logging
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice, pairwise
from typing import NamedTuple

import regex

from TTS import console
from TTS.documents.blocks import Block, Document
from TTS.errors import DataError, counted, listing
from TTS.progress import progress
from TTS.synthesis.options import SpeakOptions
from TTS.synthesis.render import LEAD_IN, VoiceFailure
from TTS.synthesis.segments import Segment, segments_by_sentence
from TTS.synthesis.speech import Speech
from TTS.synthesis.voice import Voice
from TTS.text.sentences import split_sentences

log = logging.getLogger(__name__)

# These count in pauses between sentences. Where several meet, the longest holds.
_PARAGRAPH_PAUSE, _AFTER_HEADING, _BEFORE_HEADING, _SCENE_PAUSE, _BEFORE_CHAPTER = 2, 4, 5, 7, 8

_STEPS_AT_ONCE = 32
_MOST_FAILURES_AT_FIRST = 20  # a voice that fails this often before its first word is broken
_LONGEST_PARAGRAPH = 20_000  # characters read at once, since reading takes memory for each
# Each finds the last of its kind. A dot after a short word may be an abbreviation's.
_SENTENCE_END = regex.compile(r"(?r)(?:\p{Ll}{5}\.|[!?])\p{Quotation_Mark}? (?=\P{Ll})|[。！？]")
_SPACE = regex.compile(r"(?r)\s")


class Narrated(NamedTuple):
    speech: Speech  # of one sentence or clause, or a silence
    chapter: str  # the title of the chapter that begins with it, if one does


class _Step(NamedTuple):
    segment: Segment
    place: str = ""
    chapter: str = ""
    characters: int = 0  # of the source, which it takes the progress over


class Narrator:
    """Speaks one document or long text. It reports what it leaves out, and again at the end."""

    def __init__(self, voice: Voice, options: SpeakOptions) -> None:
        self._voice, self._options = voice, options
        self._unspoken: list[str] = []
        self._has_spoken = False

    def read_document(self, document: Document) -> Generator[Narrated, None, None]:
        return self._spoken(self._steps_of(document), document.characters, document.name)

    def read_text(self, text: str, name: str) -> Generator[Narrated, None, None]:
        """The audio that `Voice.speak` would give, without holding all of it."""
        return self._spoken(self._steps_of_text(text, name), len(text), name)

    def _steps_of_text(self, text: str, name: str) -> Iterator[_Step]:
        yield _Step(_silence(LEAD_IN))
        for segment, following in pairwise(chain(self._segments(text), [None])):
            assert segment is not None
            if following is None and not segment.is_break:
                segment = replace(segment, pause=0)
            yield _Step(segment, name, characters=_characters(segment))

    def _steps_of(self, document: Document) -> Iterator[_Step]:
        unit = self._options.pause / self._options.speed
        pause, chapter, has_begun = 0, "", False
        for block in _in_short_paragraphs(document.blocks):
            pause, chapter = max(pause, _pause_before(block)), block.chapter or chapter
            segments = self._segments_of(block)
            if not segments:
                yield _Step(_silence(0), characters=len(block.text))
                continue
            # A player that jumps to a chapter needs the lead-in, as it does at the start of a file.
            lead_in = min(LEAD_IN, pause * unit) if has_begun else LEAD_IN
            if has_begun:
                yield _Step(_silence(pause * unit - lead_in))
            yield _Step(_silence(lead_in), chapter=chapter)
            shares = [_characters(segment) for segment in segments]
            segments[-1] = replace(segments[-1], pause=0)
            shares[-1] += len(block.text) - sum(shares)
            for segment, share in zip(segments, shares, strict=True):
                yield _Step(segment, block.place, characters=max(0, share))
            pause = _AFTER_HEADING if block.kind == "heading" else _PARAGRAPH_PAUSE
            chapter, has_begun = "", True

    def _segments(self, text: str) -> Iterator[Segment]:
        voice = self._voice
        sentences = segments_by_sentence(
            text, voice.tokenizer, voice.spec.config.text, self._options
        )
        return (segment for segment in chain.from_iterable(sentences) if not segment.is_placeholder)

    def _segments_of(self, block: Block) -> list[Segment]:
        if not block.text:
            return []
        try:
            with console.prefixed(f"{block.place}: "):
                return list(self._segments(block.text))
        except DataError:
            language = self._voice.spec.config.text.phoneme_language
            sentences = split_sentences(self._voice.tokenizer.without_markup(block.text), language)
        segments: list[Segment] = []
        for sentence in sentences:
            try:
                with console.prefixed(f"{block.place}: "):
                    segments += list(self._segments(sentence))
            except DataError as error:
                self._leave_out(block.place, error)
        return segments

    def _spoken(
        self, steps: Iterator[_Step], characters: int, name: str
    ) -> Generator[Narrated, None, None]:
        shown = progress(range(characters), characters, "Speaking, in characters")
        next(shown, None)
        try:
            while batch := list(islice(steps, _STEPS_AT_ONCE)):
                for step, speech in zip(batch, self._speeches(batch), strict=True):
                    for warning in speech.warnings:
                        log.warning("%s: %s", step.place, warning)
                    self._has_spoken |= bool(speech.pieces)
                    yield Narrated(speech, step.chapter)
                    for _ in islice(shown, step.characters):
                        pass
                if not self._has_spoken and len(self._unspoken) >= _MOST_FAILURES_AT_FIRST:
                    break
        finally:
            shown.close()
        if not self._has_spoken:
            remedy = "Check that it has words, and that the voice speaks its language."
            raise DataError(listing(f"Nothing in {name} could be spoken. {remedy}", self._unspoken))
        if self._unspoken:
            heading = f"The audio lacks {counted(len(self._unspoken), 'sentence')}:"
            log.warning("%s", listing(heading, self._unspoken))

    def _speeches(self, steps: list[_Step]) -> list[Speech]:
        # The warnings of the text have been logged, and the voice's are logged with their places.
        segments = [replace(step.segment, warnings=()) for step in steps]
        try:
            with console.level(logging.ERROR):
                return self._voice.speak_segments(segments, self._options)
        except VoiceFailure as error:
            if len(steps) > 1:
                return [speech for step in steps for speech in self._speeches([step])]
            self._leave_out(steps[0].place, error)
            return self._speeches([_Step(_silence(segments[0].pause))])

    def _leave_out(self, place: str, reason: DataError) -> None:
        self._unspoken.append(f"{place}: {reason}")
        log.warning("%s: a sentence is left out. %s", place, reason)


def _silence(seconds: float) -> Segment:
    return Segment(None, seconds)


def _characters(segment: Segment) -> int:
    return len(segment.utterance.text) + 1 if segment.utterance else 0


def _pause_before(block: Block) -> int:
    if block.chapter:
        return _BEFORE_CHAPTER
    return {"heading": _BEFORE_HEADING, "break": _SCENE_PAUSE}.get(block.kind, _PARAGRAPH_PAUSE)


def _in_short_paragraphs(blocks: Iterable[Block]) -> Iterator[Block]:
    """A book may have no paragraphs at all. It is then cut, after a sentence if it has any."""
    for block in blocks:
        start = 0
        while len(block.text) - start > _LONGEST_PARAGRAPH:
            within = (block.text, start + _LONGEST_PARAGRAPH // 2, start + _LONGEST_PARAGRAPH)
            found = _SENTENCE_END.search(*within) or _SPACE.search(*within)
            end = found.end() if found else start + _LONGEST_PARAGRAPH
            yield block._replace(text=block.text[start:end])
            block, start = block._replace(chapter=""), end
        yield block._replace(text=block.text[start:])
