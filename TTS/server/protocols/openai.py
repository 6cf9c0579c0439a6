"""OpenAI's `/v1/audio/speech`, which most chat front ends can call."""

import base64
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, ClassVar, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from TTS.server.encoders import FORMATS
from TTS.server.requests import Fields, documented, read_fields, validated
from TTS.server.responses import SpeechResponse
from TTS.server.service import STOCK_NAMES, Choice, Chunk, SpeechService, SynthesisRequest
from TTS.synthesis.options import LOUDNESSES, PITCHES, SPEEDS


class SpeechRequest(Fields):
    EXAMPLE: ClassVar = {"input": "Hello there.", "model": "tts-1", "voice": "alloy"}

    input: str = Field(description="Plain text, or SSML that starts with <speak>.")
    model: str | None = Field(None, description="A name from /v1/models, or any other name.")
    voice: str | dict[Literal["id"], str] | None = Field(
        None, description="A name from /v1/audio/voices, or a speaker of the model."
    )
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    stream_format: Literal["audio", "sse"] = "audio"
    speed: float | None = Field(None, description=f"From {SPEEDS}.")
    pitch: float | None = Field(None, description=f"From {PITCHES}. OpenAI has no such field.")
    loudness: float | None = Field(None, description=f"From {LOUDNESSES}. Nor has it this one.")
    style: str | None = Field(None, description="The name of a style. OpenAI has no such field.")
    verbatim: bool | None = Field(None, description="Also speaks reasoning, code and emoji.")


def routes(service: SpeechService) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["OpenAI"])
    described = documented(SpeechRequest, "POST", media_type="audio/mpeg")

    @router.api_route("/audio/speech", response_class=Response, **described)
    async def create_speech(request: Request) -> Response:
        """Speak a text. Every format but FLAC is sent as each sentence is finished."""
        asked = validated(SpeechRequest, await read_fields(request, service.limits, "input"))
        choice = _choose(service, asked)
        synthesis = SynthesisRequest(
            asked.input,
            choice,
            speed=asked.speed,
            pitch=asked.pitch,
            loudness=asked.loudness,
            style=asked.style,
            verbatim=asked.verbatim,
        )
        media_type, new_encoder = FORMATS[asked.response_format]
        chunks = service.speak(synthesis, new_encoder)
        if asked.stream_format == "sse":
            media_type, chunks = "text/event-stream", _as_events(chunks)
        return SpeechResponse(chunks, media_type, service.limits, asked.unused())

    @router.get("/models")
    async def models() -> dict[str, Any]:
        """Each voice, as a model."""
        listed = [
            {"id": name, "object": "model", "created": 0, "owned_by": "user"}
            for name in service.voices
        ]
        return {"object": "list", "data": listed}

    @router.get("/audio/voices")
    async def voices() -> dict[str, Any]:
        """Each voice and speaker. OpenAI has no such list, but front ends ask other servers."""
        names = [name for served in service.voices.values() for name in served.full_names]
        return {"voices": [{"id": name, "name": name} for name in names]}

    return router


def _choose(service: SpeechService, asked: SpeechRequest) -> Choice:
    """`model` decides if it names a voice here, and `voice` is a stock name or its speaker."""
    name = asked.voice.get("id") if isinstance(asked.voice, dict) else asked.voice
    model = service.voices.get(asked.model or "")
    if model is None:
        return service.choose(name)
    if name in model.voice.speakers:
        return Choice(model, name)
    if name is None or name in STOCK_NAMES:
        return Choice(model)
    return service.choose(name)


async def _as_events(chunks: AsyncGenerator[Chunk, None]) -> AsyncGenerator[Chunk, None]:
    """The same audio as server-sent events."""
    async with aclosing(chunks):
        async for chunk in chunks:
            events: list[dict[str, Any]] = []
            if chunk.audio:
                audio = base64.b64encode(chunk.audio).decode()
                events.append({"type": "speech.audio.delta", "audio": audio})
            if chunk.is_last:  # Clients expect a usage, and nothing is counted here.
                usage = {"input_tokens": 0, "output_tokens": 0, "total_tokens": 0}
                events.append({"type": "speech.audio.done", "usage": usage})
            lines = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            yield chunk._replace(audio=lines.encode(), total_bytes=None)
