"""The studio's routes. They serve its page, and are no public API."""

from dataclasses import dataclass
from http import HTTPStatus
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles

from TTS.errors import DataError, TTSError
from TTS.files import remedy_for
from TTS.preparation.corrections import Correction
from TTS.server.app import PAGE as SERVER_PAGE
from TTS.server.responses import warnings_header
from TTS.studio import trying
from TTS.studio.builds import Builds
from TTS.studio.checks import NO_SPEECH, verdict_on_the_room
from TTS.studio.guard import Guard
from TTS.studio.prepared import PreparedClips
from TTS.studio.takes import TAKE_ID, Takes

SHORTEST_TAKE_SECONDS, LONGEST_TAKE_SECONDS = 0.1, 30
LOWEST_RATE, HIGHEST_RATE = 8000, 192_000
LONGEST_TEXT = 1000  # characters, to say or as a clip's text
MOST_BUILD_MINUTES = 24 * 60
FEWEST_CLIPS = 2  # one to learn from, and one to score on

_PAGE = Path(__file__).with_name("page")
_SAMPLE_BYTES = 4

Samples = Annotated[bytes, Body(media_type="application/octet-stream")]
Rate = Annotated[int, Query(ge=LOWEST_RATE, le=HIGHEST_RATE)]


@dataclass(frozen=True)
class Studio:
    folder: Path
    key: str
    language: str
    script: list[str]
    clips: Takes | PreparedClips
    builds: Builds


def create_app(studio: Studio) -> FastAPI:
    faults = (TTSError, OSError, RequestValidationError)
    app = FastAPI(openapi_url=None, exception_handlers=dict.fromkeys(faults, _refuse))
    app.add_middleware(Guard, most_bytes=_SAMPLE_BYTES * HIGHEST_RATE * LONGEST_TAKE_SECONDS)

    @app.get("/")
    def page() -> Response:
        return FileResponse(_PAGE / "index.html")

    @app.get("/api/studio")
    def about() -> dict[str, Any]:
        return {
            "folder": str(studio.folder),
            "key": studio.key,
            "language": studio.language,
            "script": studio.script,
            "longest_take": LONGEST_TAKE_SECONDS,
            "longest_text": LONGEST_TEXT,
        }

    if isinstance(studio.clips, Takes):
        app.include_router(_recording_routes(studio.clips, studio.key))
    app.include_router(_review_routes(studio.clips))
    app.include_router(_voice_routes(studio))
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.mount("/server", StaticFiles(directory=SERVER_PAGE))
    app.mount("/review", StaticFiles(directory=str(files("TTS.preparation") / "page")))
    return app


def _recording_routes(takes: Takes, own_key: str) -> APIRouter:
    router = APIRouter()

    @router.post("/api/room")
    def test_the_room(samples: Samples, rate: Rate) -> dict[str, str]:
        return {"verdict": verdict_on_the_room(_wave(samples, rate), rate)}

    @router.put("/api/takes/{take_id}")
    def add_take(
        take_id: str,
        samples: Samples,
        rate: Rate,
        sentence: Annotated[str, Query(pattern=r"\w", max_length=LONGEST_TEXT)],
        key: str,
    ) -> dict[str, Any]:
        if key != own_key:
            raise DataError("The studio now serves another folder. Start it on the earlier one.")
        if not TAKE_ID.fullmatch(take_id):
            raise DataError("That is no id of a take.")
        take = takes.add(take_id, sentence, _wave(samples, rate), rate)
        return {"faults": take.faults, "has_speech": NO_SPEECH not in take.faults}

    @router.post("/api/takes/{take_id}/reading")
    def check_reading(take_id: str) -> dict[str, str]:
        heard = takes.check_reading(take_id).heard
        return {"heard": heard, "why_not": takes.reading_check.why_not}

    return router


def _review_routes(clips: Takes | PreparedClips) -> APIRouter:
    router = APIRouter()

    @router.get("/api/clips")
    def list_clips() -> dict[str, Any]:
        return clips.clip_list()._asdict()

    @router.get("/api/clips/{clip_id}/audio")
    def audio(clip_id: str) -> Response:
        if path := clips.audio(clip_id):
            return FileResponse(path, media_type="audio/wav")
        return PlainTextResponse("There is no such clip.", HTTPStatus.NOT_FOUND)

    @router.put("/api/clips/{clip_id}")
    def correct(clip_id: str, correction: Correction) -> None:
        clips.correct(clip_id, correction.model_copy(update={"text": _checked(correction.text)}))

    return router


def _voice_routes(studio: Studio) -> APIRouter:
    router, builds = APIRouter(), studio.builds

    def finished_voice() -> Path:
        if (voice := builds.newest_voice()) is None:
            raise DataError("There is no voice yet. Build one first.")
        return voice

    @router.get("/api/build")
    def status() -> dict[str, Any]:
        voice = builds.newest_voice()
        return builds.status(studio.clips.kept()) | {"voice": voice and trying.judgement_of(voice)}

    @router.post("/api/build")
    def start(
        minutes: Annotated[float, Body(gt=0, le=MOST_BUILD_MINUTES)],
        speaker: Annotated[str, Body(pattern=r"^[^\x00-\x1f]*$", max_length=200)] = "",
        has_consent: Annotated[bool, Body()] = False,
    ) -> None:
        clips = {}
        for clip_id, text in studio.clips.kept().items():
            if (path := studio.clips.audio(clip_id)) is None:
                raise DataError(
                    f"metadata.csv lists {clip_id[:80]!r}, which the studio has no recording of. "
                    "Remove that row, or run `tts build` on the folder."
                )
            clips[clip_id] = (path, text)
        if len(clips) < FEWEST_CLIPS:
            raise DataError("There is too little to build from. Record a minute or more first.")
        consent = "Confirmed in tts studio by whoever built it" if has_consent else ""
        credits = {"speaker": speaker.strip(), "consent": consent}
        builds.start(clips, minutes, {key: text for key, text in credits.items() if text})

    @router.delete("/api/build")
    def stop() -> None:
        builds.stop()

    @router.post("/api/speech")
    def speak(text: Annotated[str, Body(embed=True, max_length=LONGEST_TEXT)]) -> Response:
        speech = trying.spoken(finished_voice(), text)
        headers = warnings_header(speech.warnings)
        return Response(speech.wav_bytes(), headers=headers, media_type="audio/wav")

    @router.post("/api/exports/{format}")
    def export(format: trying.ExportFormat) -> Response:
        return Response(trying.exported(finished_voice(), format), media_type="application/zip")

    return router


def _checked(text: str | None) -> str | None:
    if text and len(text) > LONGEST_TEXT:
        raise DataError(f"A clip's text may have {LONGEST_TEXT} characters. Shorten it.")
    return text and text.encode(errors="replace").decode()  # JSON can carry half a character


def _wave(samples: bytes, rate: int) -> np.ndarray:
    """The page sends its 32-bit floats as they are."""
    wave = np.frombuffer(samples, "<f4", len(samples) // _SAMPLE_BYTES)
    if not SHORTEST_TAKE_SECONDS <= len(wave) / rate <= LONGEST_TAKE_SECONDS:
        raise DataError(f"A take must last {SHORTEST_TAKE_SECONDS} to {LONGEST_TAKE_SECONDS} s.")
    if not np.isfinite(wave).all():
        raise DataError("The take holds values that are no sound. Record it again.")
    return wave.clip(-1, 1)


async def _refuse(request: Request, error: Exception) -> Response:
    status: int = HTTPStatus.BAD_REQUEST
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        message = f"{fault['loc'][-1]}: {fault['msg']}."
    elif isinstance(error, OSError):
        message = f"The folder cannot be written: {error.strerror}. {remedy_for(error)}"
        status = HTTPStatus.INSUFFICIENT_STORAGE
    else:
        message = str(error)
    return PlainTextResponse(message.encode(errors="replace"), status)
