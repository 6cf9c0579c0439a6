"""Wyoming, Home Assistant's protocol for voice services: JSON events and audio over TCP."""

import asyncio
import logging
import socket
from contextlib import aclosing, suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from pydantic import Field
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.error import Error
from wyoming.event import Event, Eventable, async_read_event, async_write_event
from wyoming.info import Attribution, Describe, Info, TtsProgram, TtsVoice, TtsVoiceSpeaker
from wyoming.ping import Ping, Pong
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeStopped,
)

from TTS.server.connections import ACCEPTED_AT_ONCE, IdleConnections
from TTS.server.encoders import Pcm
from TTS.server.limits import Limits, Refusal
from TTS.server.requests import Fields, validated
from TTS.server.service import SpeechService, SynthesisRequest
from TTS.synthesis.render import LEAD_IN
from TTS.synthesis.ssml import is_ssml
from TTS.text.arriving import ArrivingText

log = logging.getLogger(__name__)

MAX_CONNECTIONS = 256
_EVENT_BYTES = 1024 * 1024  # Home Assistant sends a message of any length as one chunk
_SAMPLE_BYTES = 2
_CHUNK_BYTES = 2048 * _SAMPLE_BYTES  # small satellites buffer a whole event


class _VoiceFields(Fields):
    name: str | None = None
    language: str | None = None
    speaker: str | None = None


class _TextFields(Fields):
    """The data of `synthesize`, `synthesize-start` and `synthesize-chunk`."""

    text: str = ""
    voice: _VoiceFields = Field(default_factory=_VoiceFields)
    text_format: Literal["text", "ssml"] | None = None


@dataclass
class _Stream:
    """A request whose text comes in chunks."""

    request: SynthesisRequest
    text: ArrivingText


class WyomingServer:
    """Listens for clients, and lets each finish its speech when the server stops."""

    def __init__(self, service: SpeechService, idle: IdleConnections) -> None:
        self._service, self._idle = service, idle
        self._sessions: dict[_Session, asyncio.Task[None]] = {}

    async def start(self, listener: socket.socket) -> None:
        limit = self._service.limits.body_bytes  # of an event's first line
        self._server = await asyncio.start_server(
            self._welcome, sock=listener, limit=limit, backlog=ACCEPTED_AT_ONCE
        )
        listener.listen(socket.SOMAXCONN)  # `backlog` has also cut the kernel's queue

    def _welcome(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        session = _Session(self._service, self._idle, reader, writer)
        task = asyncio.create_task(session.run(has_room=len(self._sessions) < MAX_CONNECTIONS))
        self._sessions[session] = task
        task.add_done_callback(lambda _: self._sessions.pop(session))

    async def stop(self) -> None:
        self._server.close()
        for session, task in self._sessions.items():
            session.is_last_request = True
            if not session.is_busy:
                task.cancel()
        if self._sessions:
            await asyncio.wait(self._sessions.values(), timeout=self._service.limits.grace)


class _BoundedReader:
    """A reader for `async_read_event`, which would believe any length that a client declares."""

    def __init__(self, reader: asyncio.StreamReader, limits: Limits) -> None:
        self._reader, self._limits = reader, limits
        self.has_ended = False

    async def readline(self) -> bytes:
        line = await self._reader.readline()
        self.has_ended = not line
        return line

    async def readexactly(self, size: int) -> bytes:
        self._limits.require_size(size, max(_EVENT_BYTES, self._limits.body_bytes))
        return await asyncio.wait_for(self._reader.readexactly(size), self._limits.patience)


class _Session:
    """One client's connection. It ends at the first error, which the client is told of."""

    def __init__(
        self,
        service: SpeechService,
        idle: IdleConnections,
        reader: asyncio.StreamReader,
        writer: asyncio.StreamWriter,
    ) -> None:
        self._service, self._limits, self._idle = service, service.limits, idle
        self._reader, self._writer = reader, writer
        self._stream: _Stream | None = None
        self._is_sending_audio = False
        self.is_busy = False
        self.is_last_request = False

    async def run(self, *, has_room: bool) -> None:
        """A client that has sent one event may keep its connection for later ones."""
        self._idle.add(self._writer.transport)
        try:
            if not has_room:
                raise Refusal(f"The server has {MAX_CONNECTIONS} clients.", code="queue_full")
            while (self.is_busy or not self.is_last_request) and (event := await self._read()):
                self._idle.discard(self._writer.transport)
                self.is_busy = True
                await self._handle(event)
                self.is_busy = self._stream is not None
        except (ConnectionError, TimeoutError, asyncio.TimeoutError, asyncio.IncompleteReadError):
            self._writer.transport.abort()
        except Exception as error:
            with suppress(OSError, asyncio.TimeoutError):
                await self._refuse(Refusal.of(error))
        finally:
            self._idle.discard(self._writer.transport)
            self._writer.close()

    async def _read(self) -> Event | None:
        """The next event, or None once the client has sent its last."""
        reader = _BoundedReader(self._reader, self._limits)
        try:
            event = await async_read_event(cast(asyncio.StreamReader, reader))
        except (AttributeError, KeyError, TypeError, RecursionError):  # JSON of another shape
            event = None
        if reader.has_ended or (event is not None and isinstance(event.data, dict)):
            return event
        raise Refusal(f"That is no Wyoming event of at most {self._limits.body_bytes} bytes.")

    async def _handle(self, event: Event) -> None:
        """As the protocol asks, an event of an unknown type is dropped."""
        if Describe.is_type(event.type):
            await self._send(_info(self._service))
        elif Ping.is_type(event.type):
            await self._send(Pong(event.data.get("text")))
        elif SynthesizeStart.is_type(event.type) and self._stream is None:
            self._stream = self._open_stream(self._request(event.data))
        elif self._stream is not None:
            await self._continue_stream(self._stream, event)
        elif Synthesize.is_type(event.type):
            await self._speak(self._request(event.data), ends_audio=True)
        elif SynthesizeChunk.is_type(event.type) or SynthesizeStop.is_type(event.type):
            raise Refusal(f"{event.type} came outside a stream. Send synthesize-start first.")

    def _open_stream(self, request: SynthesisRequest) -> _Stream:
        served = request.choice.served
        is_raw = request.ssml or served.voice.tokenizer.takes_raw_text
        verbatim = is_raw or self._service.defaults.verbatim
        text = ArrivingText(served.language, self._limits.characters // 2, verbatim=verbatim)
        text.add(request.text)
        return _Stream(request, text)

    async def _continue_stream(self, stream: _Stream, event: Event) -> None:
        """A client repeats its stream as one `synthesize`, for older servers. That is skipped."""
        if SynthesizeChunk.is_type(event.type):
            text, step = validated(_TextFields, event.data).text, self._limits.characters // 4 + 1
            for start in range(0, len(text), step):
                await self._take_in(stream, text[start : start + step])
        elif SynthesizeStop.is_type(event.type):
            stream.text.add("", is_last=True)
            for warning in stream.text.left_out.warnings():
                log.warning("%s", warning)
            await self._speak(replace(stream.request, text=stream.text.waiting), ends_audio=True)
            await self._send(SynthesizeStopped())
            self._stream = None
        elif SynthesizeStart.is_type(event.type):
            raise Refusal("A stream is open already. Send synthesize-stop first.")

    async def _take_in(self, stream: _Stream, text: str) -> None:
        """Speak the sentences that this text finishes. SSML waits until the document is whole."""
        stream.text.add(text)
        self._limits.require_length(stream.text.waiting)
        if is_ssml(stream.text.waiting, stream.request.ssml):
            return
        if finished := await asyncio.to_thread(stream.text.take_finished):
            stream.request = replace(stream.request, ssml=False)
            await self._speak(replace(stream.request, text=finished), ends_audio=False)

    def _request(self, data: dict[str, Any]) -> SynthesisRequest:
        asked = validated(_TextFields, data)
        choice = self._service.choose(asked.voice.name, asked.voice.speaker, asked.voice.language)
        ssml = None if asked.text_format is None else asked.text_format == "ssml"
        return SynthesisRequest(asked.text, choice, ssml=ssml)

    async def _speak(self, request: SynthesisRequest, *, ends_audio: bool) -> None:
        rate = request.choice.served.voice.sample_rate
        async with aclosing(self._service.speak(request, Pcm)) as chunks:
            async for chunk in chunks:
                if not self._is_sending_audio:
                    await self._send(AudioStart(rate, _SAMPLE_BYTES, channels=1))
                    self._is_sending_audio = True
                await self._send_samples(chunk.audio, rate)
        if ends_audio:
            await self._send(AudioStop())
            self._is_sending_audio = False
        else:  # The next sentence's lead-in is the rest of the pause.
            defaults = self._service.defaults
            pause = max(0.0, defaults.pause / defaults.speed - LEAD_IN)
            await self._send_samples(bytes(_SAMPLE_BYTES * round(pause * rate)), rate)

    async def _send_samples(self, samples: bytes, rate: int) -> None:
        for start in range(0, len(samples), _CHUNK_BYTES):
            audio = samples[start : start + _CHUNK_BYTES]
            await self._send(AudioChunk(rate, _SAMPLE_BYTES, channels=1, audio=audio))

    async def _send(self, message: Eventable) -> None:
        sending = async_write_event(message.event(), self._writer)
        await asyncio.wait_for(sending, self._limits.patience)

    async def _refuse(self, refusal: Refusal) -> None:
        """Closing with input unread would reset the connection, and might lose the message."""

        async def discard_input() -> None:
            while await self._reader.read(_CHUNK_BYTES):
                pass

        await self._send(Error(refusal.message, refusal.code))
        self._writer.write_eof()
        await asyncio.wait_for(discard_input(), timeout=1)


def _info(service: SpeechService) -> Info:
    common: dict[str, Any] = {
        "attribution": Attribution(name="tacotron2-trainer", url=""),
        "installed": True,
        "version": None,
    }
    voices = [
        TtsVoice(
            name=served.name,
            description=served.name,
            languages=[served.locale],
            speakers=[TtsVoiceSpeaker(name) for name in served.voice.speakers] or None,
            **common,
        )
        for served in service.voices.values()
    ]
    # Home Assistant offers no choice of `speakers`, so each of them is a voice too.
    voices += [
        TtsVoice(name=name, description=name, languages=[served.locale], **common)
        for served in service.voices.values()
        for name in served.full_names
        if name != served.name
    ]
    program = TtsProgram(
        name="tts-serve",
        description="Voices trained with Tacotron2",
        voices=voices,
        supports_synthesize_streaming=True,
        **common,
    )
    return Info(tts=[program])
