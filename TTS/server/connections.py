"""Connections that have no request: they are closed before they can use up the descriptors."""

import asyncio
from typing import Any

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_IDLE = 128
# asyncio accepts as many connections in one turn as its `backlog`, before any can be closed.
ACCEPTED_AT_ONCE = 32


class IdleConnections:
    """Closes one that has waited too long, and the oldest when there are too many."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._timers: dict[asyncio.BaseTransport, asyncio.TimerHandle] = {}

    def add(self, transport: asyncio.BaseTransport) -> None:
        self.discard(transport)
        loop = asyncio.get_running_loop()
        self._timers[transport] = loop.call_later(self._patience, self._close, transport)
        if len(self._timers) > MAX_IDLE:
            self._close(next(iter(self._timers)))

    def discard(self, transport: asyncio.BaseTransport) -> None:
        if timer := self._timers.pop(transport, None):
            timer.cancel()

    def _close(self, transport: asyncio.BaseTransport) -> None:
        self.discard(transport)
        transport.close()


def http_protocol(idle: IdleConnections) -> type[H11Protocol]:
    """Uvicorn times a connection only after a response, and only until the next byte comes."""

    class TimedProtocol(H11Protocol):
        def connection_made(self, transport: Any) -> None:
            super().connection_made(transport)
            idle.add(transport)

        def handle_events(self) -> None:
            super().handle_events()
            if self.cycle is not None and not self.cycle.response_complete:
                idle.discard(self.transport)

        def on_response_complete(self) -> None:
            idle.add(self.transport)
            super().on_response_complete()

        def connection_lost(self, exc: Exception | None) -> None:
            idle.discard(self.transport)
            super().connection_lost(exc)

    return TimedProtocol
