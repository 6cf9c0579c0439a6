"""Many clients at once, in every protocol, with a tenth of the requests bad or abandoned.

    python benchmarks/server_load.py [--voice VOICE] [--requests 10000] [--clients 16]

Without --voice, a tiny one is trained for a few steps and exported to ONNX. Each answer must equal,
byte for byte, what the same request got from the idle server. The exit status is 1 if any does
not, or if memory or descriptors grow over the second half.
"""

import argparse
import hashlib
import http.client
import json
import random
import socket
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlencode

from common import newest_run, tiny_run, tts
from server_process import HOST, Server, running_server
from wyoming.event import read_event, write_event
from wyoming.tts import Synthesize

TEXTS = ("Yes.", "No.", "Go on.", "Hi. You.", "It is 5.", '<speak>Up<break time="1s"/></speak>')
BAD_TEXTS = ("<speak>Never closed", "long " * 1000, "large " * 20000)
ABANDONED_TEXT = "Nobody waits for this. " * 100
# Opus is left out only because each Ogg stream has a random serial number.
ROUTES = ("coqui", "mary", "wyoming", "mp3", "aac", "flac", "pcm")
CLIENTS = 16
STAGES = 10
ALLOWED_GROWTH_MB = 10


class Request(NamedTuple):
    route: str  # a protocol, or one of OpenAI's formats
    text: str


def over_http(server: Server, request: Request) -> bytes | None:
    """The audio, or None for a refusal. `ABANDONED_TEXT` is hung up on with no answer read."""
    if request.route == "coqui":
        path, body = "/api/tts", urlencode({"text": request.text})
    elif request.route == "mary":
        path, body = "/process", urlencode({"INPUT_TEXT": request.text})
    else:
        fields = {"input": request.text, "response_format": request.route}
        path, body = "/v1/audio/speech", json.dumps(fields)
    connection = http.client.HTTPConnection(HOST, server.port, timeout=300)
    try:
        connection.request("POST", path, body)
        if request.text == ABANDONED_TEXT:
            time.sleep(0.05)
            return None
        response = connection.getresponse()
        return None if 400 <= response.status < 500 else response.read()
    finally:
        connection.close()


def over_wyoming(server: Server, text: str) -> bytes | None:
    address, audio = (HOST, server.wyoming_port), b""
    with socket.create_connection(address, 300) as connection, connection.makefile("rwb") as file:
        write_event(Synthesize(text).event(), file)  # type: ignore[arg-type]
        while (event := read_event(file)) and event.type != "audio-stop":  # type: ignore[arg-type]
            if event.type == "error" or text == ABANDONED_TEXT:
                return None
            audio += event.payload or b""
    return audio


def digest_of_answer(server: Server, request: Request) -> str | None:
    is_wyoming = request.route == "wyoming"
    audio = over_wyoming(server, request.text) if is_wyoming else over_http(server, request)
    return None if audio is None else hashlib.sha256(audio).hexdigest()


def draw_requests(count: int, chance: random.Random) -> list[Request]:
    kinds = chance.choices([TEXTS, BAD_TEXTS, [ABANDONED_TEXT]], [18, 1, 1], k=count)
    return [Request(chance.choice(ROUTES), chance.choice(texts)) for texts in kinds]


def wait_until_idle(server: Server) -> None:
    for _ in range(100):
        connection = http.client.HTTPConnection(HOST, server.port)
        connection.request("GET", "/health")
        is_idle = json.load(connection.getresponse())["requests"] == 0
        connection.close()
        time.sleep(0.3)  # for the last connections to close
        if is_idle:
            return
    raise SystemExit("The server still has requests, though every client has gone.")


def load(server: Server, requests: int, clients: int) -> bool:
    good = [Request(route, text) for route in ROUTES for text in TEXTS]
    expected = {request: digest_of_answer(server, request) for request in good}
    if len({expected[Request("coqui", text)] for text in TEXTS} - {None}) < len(TEXTS):
        raise SystemExit("The voice says some texts alike, so mixed audio could not be seen.")
    if None in expected.values():
        raise SystemExit("The idle server refused a good request.")
    chance, outcomes, megabytes, descriptors = random.Random(0), Counter[str](), [], []
    with ThreadPoolExecutor(clients) as pool:
        for _ in range(STAGES):
            batch = draw_requests(requests // STAGES, chance)
            digests = pool.map(lambda request: digest_of_answer(server, request), batch)
            for request, digest in zip(batch, digests, strict=True):
                kind = "abandoned" if request.text == ABANDONED_TEXT else "refused"
                outcome = "right" if request in expected else kind
                outcomes[outcome if digest == expected.get(request) else "wrong"] += 1
            wait_until_idle(server)
            megabytes.append(server.process.memory_info().rss / 1e6)
            descriptors.append(server.process.num_fds())
            print(f"{dict(outcomes)}: {megabytes[-1]:.0f} MB, {descriptors[-1]} descriptors")
    middle = STAGES // 2
    is_flat = megabytes[-1] < max(megabytes[:middle]) + ALLOWED_GROWTH_MB
    return not outcomes["wrong"] and is_flat and descriptors[-1] <= max(descriptors[:middle])


def tiny_voice(folder: Path) -> Path:
    tts("train", "--config_path", tiny_run(folder, r=7), "--max_steps", 3)
    tts("export", "--model_path", newest_run(folder / "runs"), "--out_path", folder / "tiny")
    return folder / "tiny"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voice", type=Path)
    parser.add_argument("--requests", type=int, default=10000)
    parser.add_argument("--clients", type=int, default=CLIENTS)
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_server(args.voice or tiny_voice(Path(folder))) as server,
    ):
        has_passed = load(server, args.requests, args.clients)
    raise SystemExit(0 if has_passed else 1)


if __name__ == "__main__":
    main()
