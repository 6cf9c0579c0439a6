"""The studio writes files and starts processes, so it answers only its own page."""

from http import HTTPStatus
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_OWN_NAMES = ("127.0.0.1", "localhost")
_RESPONSE_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; media-src 'self' blob:; img-src data:; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Guard:
    """Refuses other hosts, other origins and large bodies, before any of a body is read."""

    def __init__(self, app: ASGIApp, most_bytes: int) -> None:
        self._app, self._most_bytes = app, most_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_RESPONSE_HEADERS)
            await send(message)

        answer = self._refusal(Headers(scope=scope), scope["path"]) or self._app
        await answer(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, path: str) -> PlainTextResponse | None:
        host = headers.get("host", "")
        is_own_host = "[" not in host and urlsplit(f"//{host}").hostname in _OWN_NAMES
        is_own_origin = headers.get("origin", f"http://{host}") == f"http://{host}"
        # A link on another site may open the page, and do nothing more.
        is_own_site = (
            headers.get("sec-fetch-site", "none") in ("none", "same-origin") or path == "/"
        )
        if not (is_own_host and is_own_origin and is_own_site):
            message = "The studio answers only its own page, at http://127.0.0.1."
            return PlainTextResponse(message, HTTPStatus.FORBIDDEN)
        if "transfer-encoding" in headers:
            return PlainTextResponse("State the request's length.", HTTPStatus.LENGTH_REQUIRED)
        if int(headers.get("content-length", 0)) > self._most_bytes:
            message = f"The request is over the limit of {self._most_bytes} bytes."
            return PlainTextResponse(message, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        return None
