"""`/api/tts`, as Mozilla TTS and Coqui TTS serve it. The page uses it too."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field

from TTS.server.encoders import FORMATS, WHOLE_WAV
from TTS.server.limits import Refusal
from TTS.server.requests import Fields, documented, read_fields, validated
from TTS.server.responses import SpeechResponse
from TTS.server.service import SpeechService, SynthesisRequest
from TTS.synthesis.options import LOUDNESSES, PITCHES, SPEEDS

_HEADER_FIELDS = ("text", "speaker_id", "language_id", "style_wav")  # sent with hyphens


class TtsRequest(Fields):
    text: str = Field(description="Plain text, or SSML that starts with <speak>.")
    voice: str | None = Field(None, description="A name from /api/voices.")
    speaker_id: str | None = Field(None, description="One of the voice's speakers.")
    language_id: str | None = Field(None, description="Chooses a voice, if none is named.")
    style_wav: str | None = Field(None, description="The name of a style. It is never a file.")
    speed: float | None = Field(None, description=f"From {SPEEDS}.")
    pitch: float | None = Field(None, description=f"From {PITCHES}.")
    loudness: float | None = Field(None, description=f"From {LOUDNESSES}.")
    seed: int | None = Field(None, description="The same seed gives the same speech.")
    ssml: bool | None = Field(None, description="Says whether the text is SSML.")
    verbatim: bool | None = Field(None, description="Also speaks reasoning, code and emoji.")
    format: Literal["wav", "mp3", "opus", "aac", "flac"] = "wav"
    stream: bool = Field(True, description="False waits, and gives a WAV file its true length.")


def routes(service: SpeechService) -> APIRouter:
    router = APIRouter(tags=["Mozilla and Coqui"])

    async def speak(request: Request) -> Response:
        """Speak a text. Audio is sent as each sentence is finished."""
        values = await read_fields(request, service.limits, "text") | _header_fields(request)
        asked = validated(TtsRequest, values)
        if not asked.text.strip():
            raise Refusal("text: It is empty. Give some words.")
        synthesis = SynthesisRequest(
            asked.text,
            service.choose(asked.voice, asked.speaker_id, asked.language_id),
            speed=asked.speed,
            pitch=asked.pitch,
            loudness=asked.loudness,
            seed=asked.seed,
            style=asked.style_wav,
            ssml=asked.ssml,
            verbatim=asked.verbatim,
        )
        is_whole_wav = asked.format == "wav" and not asked.stream
        audio = WHOLE_WAV if is_whole_wav else FORMATS[asked.format]
        chunks = service.speak(synthesis, audio.new_encoder)
        return SpeechResponse(chunks, audio.media_type, service.limits, asked.unused())

    for method in ("GET", "POST"):
        described = documented(TtsRequest, method, media_type="audio/wav")
        router.add_api_route("/api/tts", speak, response_class=Response, **described)

    @router.get("/api/voices")
    async def voices() -> dict[str, Any]:
        """The voices, with their speakers and styles, and what a request gets by default."""
        described = [
            {
                "name": served.name,
                "language": served.locale,
                "sample_rate": served.voice.sample_rate,
                "speakers": served.voice.speakers,
                "styles": list(service.styles) if served.voice.has_styles else [],
            }
            for served in service.voices.values()
        ]
        defaults = {name: getattr(service.defaults, name) for name in ("speaker", "speed", "pitch")}
        return {"voices": described, "defaults": defaults, "characters": service.limits.characters}

    return router


def _header_fields(request: Request) -> dict[str, str]:
    found = {name: request.headers.get(name.replace("_", "-")) for name in _HEADER_FIELDS}
    try:  # Starlette decodes headers as Latin-1, and clients write them in UTF-8.
        return {name: value.encode("latin-1").decode() for name, value in found.items() if value}
    except UnicodeDecodeError:
        raise Refusal("A header is not UTF-8. Encode its text as UTF-8.") from None
