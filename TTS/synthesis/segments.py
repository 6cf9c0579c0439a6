"""From plain text or SSML to segments: utterances, each with its prosody and its pause."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from TTS.checkpoint.spec import VoiceSpec
from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.synthesis.options import SpeakOptions
from TTS.synthesis.prosody import Prosody
from TTS.synthesis.ssml import Passage, is_ssml, parse_ssml
from TTS.synthesis.tokenizer import NothingToSay, Tokenizer, Utterance
from TTS.text.cleaners import language_of
from TTS.text.frontend import require_within_limit
from TTS.text.questions import is_yes_no_question

log = logging.getLogger(__name__)

SILENCE = 0.2  # seconds that stand for a text with nothing to say
_PAUSE_AFTER = {"word": 0.0, "clause": 1 / 6, "sentence": 1.0, "paragraph": 2.0}  # in `pause`s
_OPENING = 200  # characters of a sentence, which tell what kind of question it is


@dataclass(frozen=True)
class Segment:
    """An utterance with the pause after it, or a pause alone."""

    utterance: Utterance | None
    pause: float  # seconds
    prosody: Prosody = Prosody()
    is_break: bool = False  # the text asked for this pause, so it stays even at the very end
    is_placeholder: bool = False  # it stands for a text with nothing to say
    warnings: tuple[str, ...] = ()

    def expected_seconds(self, spec: VoiceSpec) -> float:
        """At its speed, or at the usual one if it is faster: that saves no decoding."""
        tokens, audio = self.utterance.tokens if self.utterance else (), spec.config.audio
        spoken = len(tokens) * spec.frames_per_token * audio.hop_length / audio.sample_rate
        return spoken / min(self.prosody.speed, 1) + self.pause


def segments_by_sentence(
    text: str, tokenizer: Tokenizer, config: TextConfig, options: SpeakOptions
) -> Iterator[list[Segment]]:
    """The segments of each sentence, and always at least one.

    Bad SSML is refused by this call. Each sentence is transcribed only when it is asked for.
    """
    _require_unicode(text)
    require_within_limit(len(text))
    prosody = Prosody(float(options.speed), float(options.pitch))
    if is_ssml(text, options.ssml):
        passages, warnings = parse_ssml(text, prosody, config)
        sentences = _of_passages(passages, tokenizer, options, language_of(config))
    else:
        words, warnings = tokenizer.without_asides(text, verbatim=options.verbatim)
        utterances = _or_nothing(tokenizer.sentences(words, guarded=options.guards))
        sentences = _segmented(utterances, prosody, options)
    for warning in warnings:
        log.warning("%s", warning)
    return _at_least_silence(sentences, warnings)


def _require_unicode(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise DataError(
            f"Character {error.start + 1} of the text is not valid Unicode. Give it as UTF-8."
        ) from None


def _or_nothing(sentences: Iterator[list[Utterance]]) -> Iterator[list[Utterance]]:
    with suppress(NothingToSay):
        yield from sentences


def _at_least_silence(
    sentences: Iterator[list[Segment]], warnings: list[str]
) -> Iterator[list[Segment]]:
    """The first segment also carries the warnings about the whole text."""
    first, *rest = next(sentences, [Segment(None, SILENCE, is_break=True, is_placeholder=True)])
    yield [replace(first, warnings=(*warnings, *first.warnings)), *rest]
    yield from sentences


def _segmented(
    sentences: Iterator[list[Utterance]], prosody: Prosody, options: SpeakOptions
) -> Iterator[list[Segment]]:
    pause = options.pause / prosody.speed
    for utterances in sentences:
        yield [
            Segment(utterance, utterance.pause * pause, prosody, warnings=_warnings(utterance))
            for utterance in utterances
        ]


def _of_passages(
    passages: list[Passage], tokenizer: Tokenizer, options: SpeakOptions, language: str
) -> Iterator[list[Segment]]:
    """A tag may part a question's end from its question word, and then the end must not rise."""
    opening = ""  # of a sentence that earlier passages have begun
    for passage in passages:
        for number, segments in enumerate(_of_passage(passage, tokenizer, options)):
            opening = "" if number else opening[:_OPENING]
            if opening and (last := segments[-1].utterance) and last.rises:
                rises = is_yes_no_question(opening + last.text, language)
                segments[-1] = replace(segments[-1], utterance=replace(last, rises=rises))
            opening += "".join(f"{each.utterance.text} " for each in segments if each.utterance)
            yield segments
        if passage.ends not in ("word", "clause"):
            opening = ""


def _of_passage(
    passage: Passage, tokenizer: Tokenizer, options: SpeakOptions
) -> Iterator[list[Segment]]:
    """A passage's sentences, of which the last ends in the pause that the SSML asks for."""
    # Without a comma the voice would drop its pitch, as if the sentence ended here.
    needs_comma = passage.ends == "word"
    parts = [*passage.parts, ","] if needs_comma else passage.parts
    utterances = _or_nothing(tokenizer.sentences(parts, guarded=options.guards, markdown=False))
    held: list[Segment] = []
    for segments in _segmented(utterances, passage.prosody, options):
        if held:
            yield held
        held = segments
    if not held and not passage.break_after:
        return
    last = held.pop() if held else Segment(None, 0.0)
    if needs_comma and last.utterance is not None:
        last = replace(
            last, utterance=replace(last.utterance, text=last.utterance.text.rstrip(" ,"))
        )
    if passage.break_after is not None:
        yield [*held, replace(last, pause=passage.break_after, is_break=True)]
    else:
        pause = _PAUSE_AFTER[passage.ends] * options.pause / passage.prosody.speed
        yield [*held, replace(last, pause=pause)]


def _warnings(utterance: Utterance) -> tuple[str, ...]:
    """`Tokenizer` has logged these already."""
    doubts = tuple(f"In {utterance.text!r}: {doubt}" for doubt in utterance.doubts)
    if not utterance.missing:
        return doubts
    return (
        f"The voice has no symbol for {' '.join(utterance.missing)} in {utterance.text!r}.",
        *doubts,
    )
