"""From plain text or SSML to cues: the lines to decode, each with its delivery and its pause."""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.synthesis.options import SpeakOptions
from TTS.synthesis.prosody import Prosody
from TTS.synthesis.script import Line, NothingToSay, Script
from TTS.synthesis.ssml import Passage, is_ssml, parse_ssml
from TTS.text.frontend import require_within_limit

log = logging.getLogger(__name__)

SILENCE = 0.2  # seconds that stand for a text with nothing to say
_PAUSE_AFTER = {"word": 0.0, "clause": 1 / 6, "sentence": 1.0, "paragraph": 2.0}  # in `pause`s


@dataclass(frozen=True)
class Cue:
    """A line and the pause after it, or a pause alone."""

    line: Line | None
    pause: float  # seconds
    prosody: Prosody = Prosody()
    is_break: bool = False  # the text asked for this pause, so it stays even at the very end
    is_placeholder: bool = False  # it stands for a text with nothing to say
    warnings: tuple[str, ...] = ()


def cue_sentences(
    text: str, script: Script, config: TextConfig, options: SpeakOptions
) -> Iterator[list[Cue]]:
    """The cues of each sentence, and always at least one.

    Bad SSML is refused by this call. Each sentence is transcribed only when it is asked for.
    """
    _require_unicode(text)
    require_within_limit(len(text))
    prosody = Prosody(float(options.speed), float(options.pitch))
    if not is_ssml(text, options.ssml):
        lines = _or_nothing(script.sentences(text, guarded=options.guards))
        return _at_least_silence(_cued(lines, prosody, options), warnings=[])
    passages, warnings = parse_ssml(text, prosody, config)
    for warning in warnings:
        log.warning("%s", warning)
    sentences = (cues for passage in passages for cues in _of_passage(passage, script, options))
    return _at_least_silence(sentences, warnings)


def _require_unicode(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise DataError(
            f"Character {error.start + 1} of the text is not valid Unicode. Give it as UTF-8."
        ) from None


def _or_nothing(sentences: Iterator[list[Line]]) -> Iterator[list[Line]]:
    with suppress(NothingToSay):
        yield from sentences


def _at_least_silence(sentences: Iterator[list[Cue]], warnings: list[str]) -> Iterator[list[Cue]]:
    """The first cue also carries the warnings about the whole text."""
    first, *rest = next(sentences, [Cue(None, SILENCE, is_break=True, is_placeholder=True)])
    yield [replace(first, warnings=(*warnings, *first.warnings)), *rest]
    yield from sentences


def _cued(
    sentences: Iterator[list[Line]], prosody: Prosody, options: SpeakOptions
) -> Iterator[list[Cue]]:
    pause = options.pause / prosody.speed
    for lines in sentences:
        yield [Cue(line, line.pause * pause, prosody, warnings=_warnings(line)) for line in lines]


def _of_passage(passage: Passage, script: Script, options: SpeakOptions) -> Iterator[list[Cue]]:
    """A passage's sentences, of which the last ends in the pause that the SSML asks for."""
    # Without a comma the voice would drop its pitch, as if the sentence ended here.
    needs_comma = passage.ends == "word"
    parts = [*passage.parts, ","] if needs_comma else passage.parts
    lines = _or_nothing(script.sentences(parts, guarded=options.guards, markdown=False))
    held: list[Cue] = []
    for cues in _cued(lines, passage.prosody, options):
        if held:
            yield held
        held = cues
    if not held and not passage.break_after:
        return
    last = held.pop() if held else Cue(None, 0.0)
    if needs_comma and last.line is not None:
        last = replace(last, line=replace(last.line, text=last.line.text.rstrip(" ,")))
    if passage.break_after is not None:
        yield [*held, replace(last, pause=passage.break_after, is_break=True)]
    else:
        pause = _PAUSE_AFTER[passage.ends] * options.pause / passage.prosody.speed
        yield [*held, replace(last, pause=pause)]


def _warnings(line: Line) -> tuple[str, ...]:
    """`Script` has logged these already."""
    doubts = tuple(f"In {line.text!r}: {doubt}" for doubt in line.doubts)
    if not line.missing:
        return doubts
    return (f"The voice has no symbol for {' '.join(line.missing)} in {line.text!r}.", *doubts)
