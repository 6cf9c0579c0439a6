"""Listening on the ports until a signal comes, and then finishing what has begun."""

import asyncio
import ipaddress
import logging
import signal
import socket
import uuid
from types import FrameType
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from TTS.errors import ConfigError
from TTS.server.access import Access
from TTS.server.app import create_app
from TTS.server.connections import ACCEPTED_AT_ONCE, IdleConnections, http_protocol
from TTS.server.limits import Limits
from TTS.server.protocols.wyoming import WyomingServer
from TTS.server.service import SpeechService

log = logging.getLogger(__name__)


def listen(host: str, port: int, limits: Limits, flag: str) -> socket.socket:
    """Take a port now, so that a taken one is reported before the voices are loaded."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except (OSError, OverflowError, TypeError) as error:
        raise ConfigError(
            f"Cannot listen on {host} port {port} ({error}). Check the host, or change {flag}."
        ) from None
    # Accepted connections inherit these. Audio leaves at once, and a client that has vanished or
    # has stopped reading is dropped by the kernel.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, True)
    if hasattr(socket, "TCP_USER_TIMEOUT"):
        milliseconds = round(1000 * limits.patience)
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, milliseconds)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


async def _announce(wyoming: socket.socket) -> None:
    """Let Home Assistant find the server. The name must be this server's alone, and must last."""
    from wyoming.zeroconf import HomeAssistantZeroconf

    host, port = wyoming.getsockname()[:2]
    name = f"tts-serve-{uuid.getnode():x}-{port}"
    own_address = None if ipaddress.ip_address(host).is_unspecified else host
    try:
        await HomeAssistantZeroconf(port, name, own_address).register_server()
    except OSError as error:
        raise ConfigError(
            f"--zeroconf needs an IPv4 network ({error}). Leave it out, and give Home Assistant "
            "the host and the port."
        ) from None


class QuietServer(uvicorn.Server):
    """Plain HTTP that logs no request, and takes a signal for an orderly end."""

    def __init__(self, app: ASGIApp, http: Any = "h11", **settings: Any) -> None:
        config = uvicorn.Config(
            app,
            http=http,
            ws="none",
            lifespan="off",
            log_level="error",
            access_log=False,  # it would record the users' texts and keys
            server_header=False,
            **settings,
        )
        super().__init__(config)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        log.info("Finishing the requests that have begun. Ctrl-C stops at once.")
        await super().shutdown()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn's own handler raises the signal again at the end, which looks like a crash."""
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # so the next Ctrl-C ends the process
        self.should_exit = True


class Server(QuietServer):
    """Uvicorn's server, with Wyoming's started and stopped beside it.

    `run` returns once SIGTERM or Ctrl-C has come, and the requests under way are finished.
    """

    def __init__(
        self,
        service: SpeechService,
        access: Access,
        http: socket.socket,
        wyoming: socket.socket | None,
        *,
        zeroconf: bool = False,
    ) -> None:
        idle = IdleConnections(service.limits.patience)
        super().__init__(
            create_app(service, access),
            http_protocol(idle),
            backlog=ACCEPTED_AT_ONCE,
            h11_max_incomplete_event_size=2 * service.limits.body_bytes,
            timeout_graceful_shutdown=service.limits.grace,
        )
        self._http_listener, self._wyoming_listener = http, wyoming
        self._wyoming = WyomingServer(service, idle)
        self._zeroconf = zeroconf

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([self._http_listener])
        self._http_listener.listen(socket.SOMAXCONN)  # `backlog` has also cut the kernel's queue
        if self._wyoming_listener is not None:
            await self._wyoming.start(self._wyoming_listener)
            log.info("Wyoming is at tcp://%s", _address(self._wyoming_listener))
            if self._zeroconf:
                await _announce(self._wyoming_listener)
        log.info("The page and the API are at http://%s", _address(self._http_listener))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        stopping = [super().shutdown()]
        if self._wyoming_listener is not None:
            stopping.append(self._wyoming.stop())
        await asyncio.gather(*stopping)
