"""One voice's thread, and the bounded queue in front of it."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import TypeVar

from TTS.server.limits import Refusal

Item = TypeVar("Item")


class VoiceWorker:
    """Runs the jobs of one voice, which take turns on one thread.

    A job is a generator, and a turn is one item of it: a sentence or a clause. So a long text does
    not hold up a short one, and a client that reads slowly holds up only itself.
    """

    def __init__(self, queue_limit: int) -> None:
        self.jobs = 0  # begun or waiting; only the event loop's thread touches this
        self._queue_limit = queue_limit
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="voice")

    async def run(
        self, job: Generator[Item, None, None], abandoned: threading.Event
    ) -> AsyncGenerator[Item, None]:
        """Yield the job's items. When this is closed, `abandoned` tells the job to give up."""
        if self.jobs >= self._queue_limit:
            raise Refusal(
                f"The voice is busy with {self.jobs} requests. Try again in a moment.",
                HTTPStatus.SERVICE_UNAVAILABLE,
                "queue_full",
            )
        self.jobs += 1
        try:
            while (item := await self.take_turn(lambda: next(job, None))) is not None:
                yield item
        finally:
            self.jobs -= 1
            abandoned.set()
            self._thread.submit(job.close)

    async def take_turn(self, work: Callable[[], Item]) -> Item:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)
