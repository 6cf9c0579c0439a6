"""How fast and how soon a voice speaks, and Piper beside it. `delivery.py` runs these."""

import http.client
import resource
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import numpy as np
import psutil
from piper import PiperVoice
from server_process import HOST, Server

SENTENCE = "The lighthouse keeper climbed the stairs before the storm came in."
PARAGRAPH = (
    f"{SENTENCE} He trimmed the wick, wound the clockwork, and looked out over the water. "
    "Two fishing boats were still beyond the reef. By midnight both had found the harbour."
)


class Timing(NamedTuple):
    wall: float  # seconds
    processor: float


def cold_command(command: list[str]) -> Timing:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, input=SENTENCE.encode(), check=True, capture_output=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Timing(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def our_first_audio(server: Server) -> Timing:
    def processor_seconds() -> float:
        """Linux counts each thread's time in nanoseconds here, and elsewhere only in ticks."""
        family = [server.process, *psutil.Process(server.process.pid).children()]
        threads = (path for p in family for path in Path(f"/proc/{p.pid}/task").glob("*/schedstat"))
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    connection = http.client.HTTPConnection(HOST, server.port)
    before, start = processor_seconds(), time.perf_counter()
    connection.request("GET", f"/api/tts?{urlencode({'text': PARAGRAPH, 'stream': True})}")
    response = connection.getresponse()
    response.read(1000)
    timing = Timing(time.perf_counter() - start, processor_seconds() - before)
    if response.status != 200:
        raise SystemExit(f"The server answered {response.status}.")
    response.read()
    connection.close()
    return timing


def pipers_first_audio(piper: PiperVoice) -> Timing:
    before, start = time.process_time(), time.perf_counter()
    next(iter(piper.synthesize(PARAGRAPH)))
    return Timing(time.perf_counter() - start, time.process_time() - before)


def second_of_speech(
    speak: Callable[[str], np.ndarray], sample_rate: int, texts: Sequence[str]
) -> Timing:
    """The time that one takes. The silence that we add at both ends does not count as speech."""
    before, start = time.process_time(), time.perf_counter()
    waves = [speak(text) for text in texts]
    wall, processor = time.perf_counter() - start, time.process_time() - before
    seconds = sum(len(np.trim_zeros(wave)) for wave in waves) / sample_rate
    return Timing(wall / seconds, processor / seconds)


def medians(timers: Sequence[Callable[[], Timing]], rounds: int) -> list[Timing]:
    """The timers take turns, after one round to warm the caches."""
    results = [[timer() for timer in timers] for _ in range(rounds + 1)][1:]
    return [
        Timing(median(t.wall for t in timings), median(t.processor for t in timings))
        for timings in zip(*results, strict=True)
    ]
