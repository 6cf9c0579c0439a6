"""Who may use the server."""

import ipaddress
import secrets
from dataclasses import dataclass
from http import HTTPStatus
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from TTS.server.limits import Refusal

_LOCAL_DOMAINS = (".localhost", ".local", ".internal")  # nobody can register a name under these
# As a dependency, this also tells readers of /openapi.json how to give the key.
_BEARER = HTTPBearer(auto_error=False, description="Needed if the server has an API key.")
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_BEARER)]


@dataclass(frozen=True)
class Access:
    """The check that runs before every route that speaks or names the voices."""

    api_key: str | None = None
    is_loopback: bool = True  # whether only this computer can reach the server
    origins: tuple[str, ...] = ()  # other sites whose pages may call it

    async def check(self, request: Request, bearer: _Bearer) -> None:
        if self.api_key is not None:
            _require_key(request, bearer.credentials if bearer else "", self.api_key)
        elif self.is_loopback:
            _require_local_name(request.url.hostname or "")


def _require_key(request: Request, token: str, api_key: str) -> None:
    offered = (
        token,
        request.headers.get("x-api-key", ""),
        request.query_params.get("api_key", ""),
    )
    if not any(secrets.compare_digest(key.encode(), api_key.encode()) for key in offered):
        raise Refusal(
            "The API key is missing or wrong. Send it as `Authorization: Bearer KEY`.",
            HTTPStatus.UNAUTHORIZED,
            "invalid_api_key",
        )


def _require_local_name(host: str) -> None:
    """A web page can point its own domain at loopback. Its requests still carry that domain."""
    if "." not in host or host.endswith(_LOCAL_DOMAINS):
        return
    try:
        ipaddress.ip_address(host)
    except ValueError:
        raise Refusal(
            f"This server is for its own computer, and was called as {host[:80]!r}. "
            "To put it behind a proxy, start it with an API key.",
            HTTPStatus.FORBIDDEN,
            "foreign_host",
        ) from None
