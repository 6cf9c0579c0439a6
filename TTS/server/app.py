"""The HTTP application: the protocols' routes, the page, and the health check."""

import asyncio
import mimetypes
from http import HTTPStatus
from pathlib import Path
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from TTS.server.access import Access
from TTS.server.limits import Refusal
from TTS.server.protocols import coqui, mary, openai
from TTS.server.responses import WARNINGS_HEADER, refusal_response
from TTS.server.service import SpeechService
from TTS.system.nvidia import gpu_is_lost

PAGE = Path(__file__).with_name("page")
_PAGE_POLICY = "default-src 'self'; media-src blob:; img-src data:; frame-ancestors 'none'"
_PAGE_HEADERS = {"Content-Security-Policy": _PAGE_POLICY}

# Windows' registry may call scripts plain text, and a browser then refuses them as modules.
mimetypes.add_type("text/javascript", ".js")


def create_app(service: SpeechService, access: Access) -> FastAPI:
    app = FastAPI(
        title="tts serve",
        summary="Speech through the APIs of Mozilla and Coqui TTS, MaryTTS and OpenAI.",
        docs_url=None,  # FastAPI's own pages take their scripts from the internet
        redoc_url=None,
        exception_handlers={Refusal: _refuse, HTTPException: _refuse},
    )
    for protocol in (coqui, mary, openai):
        app.include_router(protocol.routes(service), dependencies=[Depends(access.check)])
    if access.origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=access.origins,
            allow_methods=("GET", "POST"),
            allow_headers=("*",),
            expose_headers=(WARNINGS_HEADER,),
        )

    @app.get("/health", tags=["Server"])
    async def health() -> dict[str, Any]:
        """Says that every voice can speak, and how many requests they have. It needs no key."""
        if gpu_is_lost():
            raise Refusal(
                "The GPU refuses all work. Restart the server.",
                HTTPStatus.SERVICE_UNAVAILABLE,
                "gpu_lost",
            )
        if not all(await asyncio.gather(*(v.can_speak() for v in service.voices.values()))):
            raise Refusal(
                "A voice cannot speak. The server's log says why.",
                HTTPStatus.SERVICE_UNAVAILABLE,
                "voice_failed",
            )
        return {"status": "ok", "requests": sum(v.worker.jobs for v in service.voices.values())}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html", headers=_PAGE_HEADERS)

    @app.get("/docs", include_in_schema=False)
    async def documentation() -> Response:
        return FileResponse(PAGE / "docs.html", headers=_PAGE_HEADERS)

    app.mount("/page", StaticFiles(directory=PAGE))
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):  # such as an unknown path or method
        code = HTTPStatus(error.status_code).name.lower()
        error = Refusal(error.detail, error.status_code, code)
    return refusal_response(Refusal.of(error), request.scope["path"])
