"""MaryTTS's HTTP interface, which Home Assistant, openHAB and Rhasspy can call."""

import re
from typing import Any, ClassVar, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import Field

from TTS.server.encoders import FORMATS, WHOLE_WAV
from TTS.server.limits import Refusal
from TTS.server.requests import Fields, documented, read_fields, validated
from TTS.server.responses import SpeechResponse
from TTS.server.service import SpeechService, SynthesisRequest

_AUDIO = {
    "WAVE": WHOLE_WAV,
    "WAVE_FILE": WHOLE_WAV,
    "WAVE_STREAM": FORMATS["wav"],
    "AIFF": FORMATS["aiff"],
    "AIFF_FILE": FORMATS["aiff"],
    "AU": FORMATS["au"],
    "AU_FILE": FORMATS["au"],
    "MP3": FORMATS["mp3"],
    "MP3_FILE": FORMATS["mp3"],
    "MP3_STREAM": FORMATS["mp3"],
}
_EFFECT_SWITCH = re.compile(r"effect_(\w+)_selected")
_DURATION_SCALE = re.compile(r"\s*durScale[:=]\s*(\d{0,9}\.?\d{1,9});?\s*")


class ProcessRequest(Fields):
    EXAMPLE: ClassVar = {"INPUT_TEXT": "Hello there."}

    INPUT_TEXT: str
    INPUT_TYPE: Literal["TEXT", "SSML"] = "TEXT"
    OUTPUT_TYPE: Literal["AUDIO"] = "AUDIO"
    AUDIO: str = Field("WAVE_FILE", description=f"One of {', '.join(_AUDIO)}.")
    LOCALE: str | None = Field(None, description="Chooses a voice, if none is named.")
    VOICE: str | None = Field(None, description="A name from /voices.")
    STYLE: str | None = Field(None, description="The name of a style.")


def routes(service: SpeechService) -> APIRouter:
    router = APIRouter(tags=["MaryTTS"])

    async def process(request: Request) -> Response:
        """Speak a text. Of MaryTTS's effects, `Rate` works."""
        values = await read_fields(request, service.limits, "INPUT_TEXT")
        effects = {name: values.pop(name) for name in list(values) if name.startswith("effect_")}
        asked = validated(ProcessRequest, values)
        if asked.AUDIO not in _AUDIO:
            raise Refusal(f"AUDIO: It must be one of {', '.join(_AUDIO)}.")
        synthesis = SynthesisRequest(
            asked.INPUT_TEXT,
            service.choose(asked.VOICE, language=asked.LOCALE),
            speed=_speed(effects),
            style=asked.STYLE,
            ssml=True if asked.INPUT_TYPE == "SSML" else None,
        )
        audio = _AUDIO[asked.AUDIO]
        chunks = service.speak(synthesis, audio.new_encoder)
        return SpeechResponse(chunks, audio.media_type, service.limits, asked.unused())

    for method in ("GET", "POST"):
        described = documented(ProcessRequest, method, media_type="audio/wav")
        router.add_api_route("/process", process, response_class=Response, **described)

    @router.get("/voices", response_class=PlainTextResponse)
    async def voices() -> str:
        """A line for each voice and speaker: name, locale, gender and kind."""
        return "".join(
            f"{name} {served.locale} unknown tacotron2\n"
            for served in service.voices.values()
            for name in served.full_names
        )

    @router.get("/locales", response_class=PlainTextResponse)
    async def locales() -> str:
        """A line for each locale."""
        distinct = sorted({served.locale for served in service.voices.values()})
        return "".join(f"{locale}\n" for locale in distinct)

    return router


def _speed(effects: dict[str, Any]) -> float | None:
    """The speed that the `Rate` effect asks for. Any other effect that is on is refused."""
    switches = (_EFFECT_SWITCH.fullmatch(name) for name, on in effects.items() if on == "on")
    selected = {switch[1] for switch in switches if switch}
    if others := sorted(selected - {"Rate"}):
        raise Refusal(f"The effect {others[0]!r} is not offered. Only Rate is.")
    if not selected:
        return None
    scale = _DURATION_SCALE.fullmatch(str(effects.get("effect_Rate_parameters", "")))
    if scale is None or float(scale[1]) == 0:
        raise Refusal("effect_Rate_parameters: Write it as durScale:1.5; with a number above 0.")
    return 1 / float(scale[1])
