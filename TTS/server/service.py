"""The voices that are served, and the way from any protocol's request to their audio."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from TTS.languages import locale_of
from TTS.server.encoders import AudioEncoder
from TTS.server.limits import Limits, Refusal, is_fault_of_request
from TTS.server.worker import VoiceWorker
from TTS.synthesis.options import LOUDNESS, SpeakOptions, Style
from TTS.synthesis.voice import SpokenClause, Voice

log = logging.getLogger(__name__)

# What OpenAI's and MaryTTS's clients send until their user chooses a voice.
STOCK_NAMES = (
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse cmu-slt-hsmm"
).split()
_NOTHING_TO_SAY = "There is nothing to say in this text, so the audio is silent."


class HostedVoice:
    """A voice, with the name that clients know it by and the worker that speaks it."""

    def __init__(self, name: str, voice: Voice, limits: Limits) -> None:
        self.name, self.voice, self.worker = name, voice, VoiceWorker(limits.queue)
        self.language: str = voice.spec.config.text.phoneme_language  # as espeak-ng names it
        self.locale = locale_of(self.language)
        self.spoke_at = time.monotonic()  # minus infinity once it has failed
        self._limits = limits
        self._trial: asyncio.Task[bool] | None = None

    @property
    def full_names(self) -> list[str]:
        """For protocols that have no field for the speaker: a name for each of them."""
        speakers = self.voice.speakers
        return [f"{self.name}/{s}" for s in speakers] if len(speakers) > 1 else [self.name]

    async def can_speak(self) -> bool:
        """Unless it has just spoken, it must say a word. Those who ask meanwhile share that."""
        if time.monotonic() - self.spoke_at < self._limits.trust:
            return True
        if self._trial is None or self._trial.done():
            self._trial = asyncio.create_task(self._passes_trial())
        return await asyncio.shield(self._trial)

    async def _passes_trial(self) -> bool:
        try:
            await asyncio.wait_for(self.worker.take_turn(self._say_a_word), self._limits.patience)
        except Exception as error:
            log.error("The voice %s cannot speak: %s: %s", self.name, type(error).__name__, error)
            return False
        self.spoke_at = time.monotonic()
        return True

    def _say_a_word(self) -> None:
        """The word is one of the voice's own letters, which it can read in any language."""
        letters = [symbol for symbol in self.voice.spec.symbols if symbol.isalpha()]
        word = "a" if "a" in letters else letters[0]
        list(self.voice.stream(word, speaker=next(iter(self.voice.speakers), None)))


class Choice(NamedTuple):
    served: HostedVoice
    speaker: str | None = None  # None is the default speaker


@dataclass(frozen=True)
class SynthesisRequest:
    """A request for speech, whatever its protocol. None leaves a value at the server's default."""

    text: str
    choice: Choice
    speed: float | None = None
    pitch: float | None = None
    loudness: float | None = None
    seed: int | None = None
    style: str | Mapping[str, float] | None = None  # a name, never a path; or weights of tokens
    ssml: bool | None = None
    verbatim: bool | None = None


class Chunk(NamedTuple):
    """A `Block` of encoded audio, with the warnings about its clause or sentence."""

    audio: bytes
    is_last: bool
    total_bytes: int | None
    warnings: tuple[str, ...]


class SpeechService:
    """What every protocol talks to. It finds the voice that a client means, and speaks with it."""

    def __init__(
        self,
        voices: Mapping[str, Voice],
        limits: Limits,
        defaults: SpeakOptions,
        styles: Mapping[str, Style],
    ) -> None:
        self.voices = {name: HostedVoice(name, voice, limits) for name, voice in voices.items()}
        self.limits, self.styles = limits, styles
        self.defaults = replace(defaults, loudness=defaults.loudness or LOUDNESS)

    def choose(
        self, name: str | None, speaker: str | None = None, language: str | None = None
    ) -> Choice:
        """`name` is a voice, `voice/speaker` or a speaker. Without one, the language decides."""
        voices = list(self.voices.values())
        if name and (named := self.find(name)):
            return Choice(named.served, speaker or named.speaker)
        if name:
            has_no_choice = len(voices[0].full_names) == 1
            if name not in STOCK_NAMES and (len(voices) > 1 or not has_no_choice):
                names = ", ".join(full for served in voices for full in served.full_names)
                raise Refusal(
                    f"There is no voice {name[:80]!r}. Choose one of: {names}.",
                    code="unknown_voice",
                )
        if speaker and (named := self.find(speaker)):
            return named
        if language and len(voices) > 1:
            return Choice(self._speaking(language), speaker)
        return Choice(voices[0], speaker)

    def find(self, name: str) -> Choice | None:
        if name in self.voices:
            return Choice(self.voices[name])
        for served in self.voices.values():
            for speaker in served.voice.speakers:
                if name in (speaker, f"{served.name}/{speaker}"):
                    return Choice(served, speaker)
        return None

    def _speaking(self, language: str) -> HostedVoice:
        """The first voice of this locale, or else of its language."""
        wanted = language.lower().replace("-", "_")
        voices = self.voices.values()
        exact = [v for v in voices if v.locale.lower() == wanted]
        code = wanted.split("_")[0]
        near = [v for v in voices if code in (v.locale.split("_")[0], v.language.split("-")[0])]
        if not near:
            locales = ", ".join(sorted({served.locale for served in voices}))
            raise Refusal(f"No voice speaks {language[:80]!r}. There are: {locales}.")
        return (exact or near)[0]

    def options(self, request: SynthesisRequest) -> SpeakOptions:
        """The server's defaults, with what the request asks for laid over them."""
        served, speaker = request.choice
        speakers = served.voice.speakers
        if speaker is None and speakers:
            speaker = self.defaults.speaker if self.defaults.speaker in speakers else speakers[0]
        style = (
            self._named_style(request.style) if isinstance(request.style, str) else request.style
        )
        names = ("speed", "pitch", "loudness", "seed", "ssml", "verbatim")
        asked = {name: getattr(request, name) for name in names}
        given = {name: value for name, value in asked.items() if value is not None}
        return replace(self.defaults, speaker=speaker, style=style, **given)

    def _named_style(self, name: str) -> Style:
        if name not in self.styles:
            offered = ", ".join(self.styles) or "none"
            raise Refusal(f"There is no style {name[:80]!r}. This server has: {offered}.")
        return self.styles[name]

    async def speak(
        self, request: SynthesisRequest, new_encoder: Callable[[int], AudioEncoder]
    ) -> AsyncGenerator[Chunk, None]:
        """Yield audio as it is made. Closing this, or cancelling its reader, frees the voice."""
        self.limits.require_length(request.text)
        served, abandoned = request.choice.served, threading.Event()
        try:
            # This checks the request at once, so that a bad one is refused without queueing.
            parts = await asyncio.to_thread(
                served.voice.stream_clauses,
                request.text,
                self.options(request),
                abandoned.is_set,
                self.limits.require_audio_length,
            )
            job = _encode(parts, partial(new_encoder, served.voice.sample_rate), served)
            async with aclosing(served.worker.run(job, abandoned)) as chunks:
                async for chunk in chunks:
                    yield chunk
        except Exception as error:
            if not is_fault_of_request(error):
                served.spoke_at = -math.inf
            raise


def _encode(
    parts: Iterator[SpokenClause], new_encoder: Callable[[], AudioEncoder], served: HostedVoice
) -> Generator[Chunk, None, None]:
    """The job that the voice's thread runs."""
    has_spoken = False
    with closing(new_encoder()) as encoder:
        for speech, is_last in parts:
            if speech.pieces:
                has_spoken, served.spoke_at = True, time.monotonic()
            is_silent = is_last and not has_spoken
            warnings = (*speech.warnings, _NOTHING_TO_SAY) if is_silent else speech.warnings
            for block in encoder.blocks(speech.wave, is_last):
                yield Chunk(*block, warnings)
