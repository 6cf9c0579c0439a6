"""Sending speech over HTTP as it is made, and refusals in the form that the client expects."""

import asyncio
import json
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing, suppress
from http import HTTPStatus

from fastapi import Response
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.types import Receive, Scope, Send

from TTS.server.limits import Limits, Refusal
from TTS.server.service import Chunk

WARNINGS_HEADER = "X-TTS-Warnings"
_HEADER_BYTES = 2000  # proxies refuse a response whose headers pass a few kilobytes


def refusal_response(refusal: Refusal, path: str) -> Response:
    """OpenAI's clients expect its JSON envelope. Coqui's and MaryTTS's show plain text."""
    headers = {"X-Content-Type-Options": "nosniff"}
    if refusal.status == HTTPStatus.SERVICE_UNAVAILABLE:
        headers["Retry-After"] = "1"
    if refusal.status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if not path.startswith("/v1/"):
        return PlainTextResponse(refusal.message + "\n", refusal.status, headers)
    kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
    error = {"message": refusal.message, "type": kind, "param": None, "code": refusal.code}
    return JSONResponse({"error": error}, refusal.status, headers)


class SpeechResponse(Response):
    """Streams chunks of audio, and stops the voice when the client hangs up.

    The status waits for the first audio, so whatever fails until then is a proper refusal.
    Starlette's `StreamingResponse` would have sent 200 already.
    """

    def __init__(
        self,
        chunks: AsyncGenerator[Chunk, None],
        media_type: str,
        limits: Limits,
        warnings: Sequence[str],
    ) -> None:
        super().__init__(media_type=media_type, headers={"Cache-Control": "no-store"})
        del self.headers["content-length"]
        self._chunks, self._patience, self._warnings = chunks, limits.patience, list(warnings)
        self._has_begun = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        sending = asyncio.create_task(self._send_all(send))
        hanging_up = asyncio.create_task(_until_hang_up(receive))
        try:
            await asyncio.wait((sending, hanging_up), return_when=asyncio.FIRST_COMPLETED)
        finally:
            sending.cancel()
            hanging_up.cancel()
        try:
            with suppress(asyncio.CancelledError, asyncio.TimeoutError):
                await sending
        except Exception as error:
            refusal = Refusal.of(error)
            # Once audio has gone out, the response is left unfinished. That breaks the
            # connection, so the client cannot take a part for the whole.
            if not self._has_begun:
                await refusal_response(refusal, scope["path"])(scope, receive, send)

    async def _send_all(self, send: Send) -> None:
        async with aclosing(self._chunks) as chunks:
            async for chunk in chunks:
                self._warnings += chunk.warnings
                if not (chunk.audio or chunk.is_last):
                    continue
                if not self._has_begun:
                    await self._begin(send, chunk)
                body = {"body": chunk.audio, "more_body": not chunk.is_last}
                await asyncio.wait_for(send({"type": "http.response.body"} | body), self._patience)

    async def _begin(self, send: Send, first: Chunk) -> None:
        if first.is_last or first.total_bytes:
            self.headers["Content-Length"] = str(first.total_bytes or len(first.audio))
        self.headers.update(warnings_header(self._warnings))
        self._has_begun = True
        await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})


async def _until_hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def warnings_header(warnings: Sequence[str]) -> dict[str, str]:
    """A JSON list in ASCII, of as many warnings as fit. With none, there is no header."""
    kept: list[str] = []
    for warning in dict.fromkeys(warnings):
        if len(json.dumps([*kept, warning])) > _HEADER_BYTES:
            kept.append("There are more warnings.")
            break
        kept.append(warning)
    return {WARNINGS_HEADER: json.dumps(kept)} if kept else {}
