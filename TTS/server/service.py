"""The voices that are served, and the way from any protocol's request to their audio."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterator, Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from TTS.languages import locale_of
from TTS.server.encoders import AudioEncoder
from TTS.server.limits import Limits, Refusal
from TTS.server.worker import VoiceWorker
from TTS.synthesis.options import LOUDNESS, SpeakOptions, Style
from TTS.synthesis.voice import SpokenClause, Voice

# What OpenAI's and MaryTTS's clients send until their user chooses a voice.
STOCK_NAMES = (
    "alloy ash ballad cedar coral echo fable marin nova onyx sage shimmer verse cmu-slt-hsmm"
).split()


class HostedVoice:
    """A voice, with the name that clients know it by and the worker that speaks it."""

    def __init__(self, name: str, voice: Voice, limits: Limits) -> None:
        self.name, self.voice, self.worker = name, voice, VoiceWorker(limits.queue)
        self.language: str = voice.spec.config.text.phoneme_language  # as espeak-ng names it
        self.locale = locale_of(self.language)

    @property
    def full_names(self) -> list[str]:
        """For protocols that have no field for the speaker: a name for each of them."""
        speakers = self.voice.speakers
        return [f"{self.name}/{s}" for s in speakers] if len(speakers) > 1 else [self.name]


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
    style: str | None = None  # the name of one of the server's styles, and never a path
    ssml: bool | None = None
    verbatim: bool | None = None


class Chunk(NamedTuple):
    """The encoded audio of one clause or sentence."""

    audio: bytes
    warnings: tuple[str, ...]
    is_last: bool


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
        if request.style is not None and request.style not in self.styles:
            offered = ", ".join(self.styles) or "none"
            raise Refusal(f"There is no style {request.style[:80]!r}. This server has: {offered}.")
        style = None if request.style is None else self.styles[request.style]
        names = ("speed", "pitch", "loudness", "seed", "ssml", "verbatim")
        asked = {name: getattr(request, name) for name in names}
        given = {name: value for name, value in asked.items() if value is not None}
        return replace(self.defaults, speaker=speaker, style=style, **given)

    async def speak(
        self, request: SynthesisRequest, new_encoder: Callable[[int], AudioEncoder]
    ) -> AsyncGenerator[Chunk, None]:
        """Yield audio as it is made. Closing this, or cancelling its reader, frees the voice."""
        self.limits.require_length(request.text)
        served, abandoned = request.choice.served, threading.Event()
        # This checks the request at once, so that a bad one is refused without queueing.
        parts = await asyncio.to_thread(
            served.voice.stream_clauses,
            request.text,
            self.options(request),
            abandoned.is_set,
            self.limits.require_audio_length,
        )
        job = _encode(parts, partial(new_encoder, served.voice.sample_rate))
        async with aclosing(served.worker.run(job, abandoned)) as chunks:
            async for chunk in chunks:
                yield chunk


def _encode(
    parts: Iterator[SpokenClause], new_encoder: Callable[[], AudioEncoder]
) -> Generator[Chunk, None, None]:
    """The job that the voice's thread runs."""
    encoder = new_encoder()
    for speech, is_last in parts:
        yield Chunk(encoder.encode(speech.wave, is_last), speech.warnings, is_last)
