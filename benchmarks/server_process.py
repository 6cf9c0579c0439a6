"""`tts serve` as a process on free loopback ports, for the benchmarks that call it."""

import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil
from common import TTS

HOST = "127.0.0.1"


class Server(NamedTuple):
    process: psutil.Process
    port: int
    wyoming_port: int


@contextmanager
def running_server(voice: object) -> Iterator[Server]:
    """Its warnings are dropped, as a barely trained voice has one for every sentence."""
    command = [*TTS, "serve", f"--model_path={voice}", "--port=0", "--wyoming_port=0"]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    try:
        ports: dict[str, str] = {}
        while "http" not in ports:
            if not (line := process.stdout.readline()):
                raise SystemExit(f"The server did not start. Run it to see why: {command}")
            ports.update(re.findall(rf"(tcp|http)://{HOST}:(\d+)", line))
        yield Server(process, int(ports["http"]), int(ports["tcp"]))
    finally:
        process.terminate()
        process.communicate()
    if process.returncode:
        raise SystemExit(f"The server ended with status {process.returncode}.")
