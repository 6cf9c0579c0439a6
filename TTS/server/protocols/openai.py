"""OpenAI's `/v1/audio/speech`, which most chat front ends can call."""

import base64
import json
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from TTS.server.encoders import FORMATS
from TTS.server.requests import Fields, documented, read_fields, validated
from TTS.server.responses import SpeechResponse
from TTS.server.studio import STOCK_NAMES, Choice, Chunk, Order, Studio
from TTS.synthesis.options import PITCHES, SPEEDS


class SpeechRequest(Fields):
    input: str = Field(description="Plain text, or SSML that starts with <speak>.")
    model: str | None = Field(None, description="A name from /v1/models, or any other name.")
    voice: str | dict[Literal["id"], str] | None = Field(
        None, description="A name from /v1/audio/voices, or a speaker of the model."
    )
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    stream_format: Literal["audio", "sse"] = "audio"
    speed: float | None = Field(None, description=f"From {SPEEDS}.")
    pitch: float | None = Field(None, description=f"From {PITCHES}. OpenAI has no such field.")
    style: str | None = Field(None, description="The name of a style. OpenAI has no such field.")


def routes(studio: Studio) -> APIRouter:
    router = APIRouter(prefix="/v1", tags=["OpenAI"])
    described = documented(SpeechRequest, "POST", media_type="audio/mpeg")

    @router.api_route("/audio/speech", response_class=Response, **described)
    async def create_speech(request: Request) -> Response:
        """Speak a text. Every format but FLAC is sent as each sentence is finished."""
        asked = validated(SpeechRequest, await read_fields(request, studio.limits, "input"))
        choice = _choose(studio, asked)
        order = Order(asked.input, choice, speed=asked.speed, pitch=asked.pitch, style=asked.style)
        media_type, new_encoder = FORMATS[asked.response_format]
        chunks = studio.speak(order, new_encoder)
        if asked.stream_format == "sse":
            media_type, chunks = "text/event-stream", _as_events(chunks)
        return SpeechResponse(chunks, media_type, studio.limits, asked.unused())

    @router.get("/models")
    async def models() -> dict[str, Any]:
        """Each voice, as a model."""
        listed = [
            {"id": name, "object": "model", "created": 0, "owned_by": "user"}
            for name in studio.voices
        ]
        return {"object": "list", "data": listed}

    @router.get("/audio/voices")
    async def voices() -> dict[str, Any]:
        """Each voice and speaker. OpenAI has no such list, but front ends ask other servers."""
        names = [name for served in studio.voices.values() for name in served.full_names]
        return {"voices": [{"id": name, "name": name} for name in names]}

    return router


def _choose(studio: Studio, asked: SpeechRequest) -> Choice:
    """`model` decides if it names a voice here, and `voice` is a stock name or its speaker."""
    name = asked.voice.get("id") if isinstance(asked.voice, dict) else asked.voice
    model = studio.voices.get(asked.model or "")
    if model is None:
        return studio.choose(name)
    if name in model.voice.speakers:
        return Choice(model, name)
    if name is None or name in STOCK_NAMES:
        return Choice(model)
    return studio.choose(name)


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
            yield chunk._replace(audio=lines.encode())
