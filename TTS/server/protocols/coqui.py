"""`/api/tts`, as Mozilla TTS and Coqui TTS serve it. The page uses it too."""

from typing import Any, ClassVar, Literal

from fastapi import APIRouter, Request, Response
from pydantic import Field, TypeAdapter, ValidationError

from TTS.server.encoders import FORMATS, WHOLE_WAV
from TTS.server.limits import Refusal
from TTS.server.requests import Fields, documented, read_fields, validated
from TTS.server.responses import SpeechResponse
from TTS.server.service import SpeechService, SynthesisRequest
from TTS.synthesis.options import LOUDNESSES, PITCHES, SPEEDS

_HEADER_FIELDS = ("text", "speaker_id", "language_id", "style_wav")  # sent with hyphens
_WEIGHTS = TypeAdapter(dict[str, float])


class TtsRequest(Fields):
    EXAMPLE: ClassVar = {"text": "Hello there."}

    text: str = Field(description="Plain text, or SSML that starts with <speak>.")
    voice: str | None = Field(None, description="A name from /api/voices.")
    speaker_id: str | None = Field(None, description="One of the voice's speakers.")
    language_id: str | None = Field(None, description="Chooses a voice, if none is named.")
    style_wav: str | dict[str, float] | None = Field(
        None, description='The name of a style, or weights of tokens as {"0": 0.3}. Never a file.'
    )
    speed: float | None = Field(None, description=f"From {SPEEDS}.")
    pitch: float | None = Field(None, description=f"From {PITCHES}.")
    loudness: float | None = Field(None, description=f"From {LOUDNESSES}.")
    seed: int | None = Field(None, description="The same seed gives the same speech.")
    ssml: bool | None = Field(None, description="Says whether the text is SSML.")
    verbatim: bool | None = Field(None, description="Also speaks reasoning, code and emoji.")
    format: Literal["wav", "mp3", "opus", "aac", "flac"] = "wav"
    stream: bool = Field(False, description="Sends a WAV as it is made, with its length left open.")


def routes(service: SpeechService) -> APIRouter:
    router = APIRouter(tags=["Mozilla and Coqui"])

    async def speak(request: Request) -> Response:
        """Speak a text. MP3, Opus and AAC are sent as each sentence is finished."""
        values = await read_fields(request, service.limits, "text") | _header_fields(request)
        asked = validated(TtsRequest, values)
        if not asked.text.strip():
            raise Refusal("text: It is empty. Give some words.")
        choice = service.choose(asked.voice, asked.speaker_id, asked.language_id)
        voice, style, warnings = choice.served.voice, _style(asked.style_wav), asked.unused()
        # Coqui's server passes over what its model cannot use, and its clients send it anyway.
        if len(voice.speakers) <= 1 and choice.speaker not in (None, *voice.speakers):
            choice = choice._replace(speaker=None)
            warnings.append("speaker_id is not used, as the voice has only one speaker.")
        if isinstance(style, dict) and not voice.has_styles:
            style = None
            warnings.append("style_wav is not used, as the voice has no style tokens.")
        synthesis = SynthesisRequest(
            asked.text,
            choice,
            speed=asked.speed,
            pitch=asked.pitch,
            loudness=asked.loudness,
            seed=asked.seed,
            style=style,
            ssml=asked.ssml,
            verbatim=asked.verbatim,
        )
        is_whole_wav = asked.format == "wav" and not asked.stream
        audio = WHOLE_WAV if is_whole_wav else FORMATS[asked.format]
        chunks = service.speak(synthesis, audio.new_encoder)
        return SpeechResponse(chunks, audio.media_type, service.limits, warnings)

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


def _style(value: str | dict[str, float] | None) -> str | dict[str, float] | None:
    """In a query, a form or a header, the weights of tokens come as JSON text."""
    if not (isinstance(value, str) and value.lstrip().startswith("{")):
        return value
    try:
        return _WEIGHTS.validate_json(value)
    except ValidationError:
        raise Refusal('style_wav: Write weights of tokens as JSON, such as {"0": 0.3}.') from None


def _header_fields(request: Request) -> dict[str, str]:
    found = {name: request.headers.get(name.replace("_", "-")) for name in _HEADER_FIELDS}
    return {name: _as_sent(value) for name, value in found.items() if value}


def _as_sent(header: str) -> str:
    """Starlette reads headers as Latin-1, which Python's clients write. curl writes UTF-8."""
    try:
        return header.encode("latin-1").decode()
    except UnicodeDecodeError:
        return header
