"""The time and the memory that the costliest legal requests take, alone and in a full queue.

    python benchmarks/worst_requests.py [--voice VOICE] [--crowd 32]

Each request repeats its text as often as the server's limits allow, and asks for a whole WAV. A
crowd is that many copies of the one that makes audio fastest, of the one with the largest pieces,
and of the slowest one. A short text is timed in each. Memory is the server's peak RSS so far.
Needs Linux.
"""

import argparse
import http.client
import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from server_process import HOST, Server, running_server

from TTS import base_voice
from TTS.server.limits import Limits

WAV_BYTES_PER_SECOND = 2 * 22050


class Kind(NamedTuple):
    part: str
    fields: dict[str, Any]

    def body(self, times: int) -> str:
        text = self.part * times
        return json.dumps({"text": f"<speak>{text}</speak>" if "<" in text else text} | self.fields)


KINDS = {
    "prose": Kind("The old man closed the door, and went slowly down to the harbour. ", {}),
    "digits at speed 4": Kind("7", {"speed": 4}),
    "large numbers at speed 4": Kind("777777 ", {"speed": 4}),
    "one sentence at speed 0.25": Kind("seventy ", {"speed": 0.25, "pitch": -12}),
    "breaks": Kind('<break time="10s"/>-', {}),
}


def send(server: Server, body: str) -> http.client.HTTPConnection:
    connection = http.client.HTTPConnection(HOST, server.port)
    connection.request("POST", "/api/tts", body)
    return connection


def seconds_of_audio(response: http.client.HTTPResponse) -> float:
    if response.status != HTTPStatus.OK:
        raise SystemExit(f"A legal request was refused: {response.read()!r}")
    return sum(map(len, iter(lambda: response.read(65536), b""))) / WAV_BYTES_PER_SECOND


def largest_legal(server: Server, kind: Kind) -> str:
    """A streamed request is accepted or refused after at most one piece."""
    streamed = kind._replace(fields=kind.fields | {"stream": True})
    legal, illegal = 1, Limits.characters // len(kind.part) + 1
    while illegal - legal > 1:
        times = (legal + illegal) // 2
        connection = send(server, streamed.body(times))
        is_legal = connection.getresponse().status == HTTPStatus.OK
        connection.close()
        legal, illegal = (times, illegal) if is_legal else (legal, times)
    return kind.body(legal)


def peak_megabytes(server: Server) -> float:
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s+(\d+)", status)[0]) * 1024 / 1e6


def crowd(server: Server, name: str, body: str, size: int) -> None:
    began = time.perf_counter()
    connections = [send(server, body) for _ in range(size - 1)]
    seconds_of_audio(send(server, json.dumps({"text": "Hello there."})).getresponse())
    short_wait = time.perf_counter() - began
    connections.append(send(server, body))
    with ThreadPoolExecutor(size) as clients:
        responses = clients.map(http.client.HTTPConnection.getresponse, connections)
        list(clients.map(seconds_of_audio, responses))
    seconds, megabytes = time.perf_counter() - began, peak_megabytes(server)
    print(f"{size} x {name}: {seconds:.0f} s, {megabytes:.0f} MB; a short text {short_wait:.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", type=Path, default=base_voice.for_speaking("cpu"))
    parser.add_argument("--crowd", type=int, default=Limits.queue)
    args = parser.parse_args()
    with running_server(args.voice) as server:
        print(f"Idle: {peak_megabytes(server):.0f} MB")
        bodies, seconds, audio = {}, {}, {}
        for name, kind in KINDS.items():
            bodies[name] = largest_legal(server, kind)
            began = time.perf_counter()
            audio[name] = seconds_of_audio(send(server, bodies[name]).getresponse())
            seconds[name] = time.perf_counter() - began
            costs = f"{seconds[name]:.1f} s, {peak_megabytes(server):.0f} MB"
            print(f"{name}: {audio[name]:.0f} s of audio in {costs}", flush=True)
        if args.crowd:
            slowest = max(seconds, key=seconds.__getitem__)
            for name in ("breaks", "one sentence at speed 0.25", slowest):
                crowd(server, name, bodies[name], args.crowd)


if __name__ == "__main__":
    main()
