"""`tts studio` as a real process, and a client for it."""

import json
import re
from contextlib import contextmanager
from itertools import count
from urllib.parse import urlencode

import numpy as np
from helpers import start
from serving import Running

from TTS.demo.espeak_voice import EspeakVoice

RATE = 22050
_numbers = count()


def take_of(sentence, gain=0.5, noise=1e-4, pause=RATE // 4):
    wave = gain * np.pad(EspeakVoice()(sentence), pause)
    return wave + np.random.default_rng(0).normal(0, noise, len(wave))


class Studio:
    def __init__(self, process, port):
        self.process, self.port, client = process, port, Running(port, 0)
        self.url, self.call = client.url, client.call
        self.about = self.json("GET", "/api/studio")

    def json(self, method, path, values=None, status=200):
        body = None if values is None else json.dumps(values)
        answer = self.call(method, path, body, {"Content-Type": "application/json"})
        assert answer.status == status, answer.text
        return json.loads(answer.body) if status == 200 else answer.text

    def put_take(self, sentence, wave, take_id=None, **query):
        take_id = take_id or f"take-{next(_numbers):013d}-00000000"
        query = urlencode({"rate": RATE, "sentence": sentence, "key": self.about["key"]} | query)
        headers = {"Content-Type": "application/octet-stream"}
        return self.call(
            "PUT", f"/api/takes/{take_id}?{query}", wave.astype("<f4").tobytes(), headers
        )


@contextmanager
def running_studio(folder, *flags, port=0):
    process = start("TTS/__main__.py", "studio", folder, "--port", port, *flags)
    try:
        output = ""
        while not (address := re.search(r"http://127.0.0.1:(\d+)", output)):
            output += (line := process.stdout.readline())
            assert line, output
        yield Studio(process, int(address[1]))
    finally:
        process.terminate()
        output = process.communicate(timeout=90)[0]
    assert "Traceback" not in output, output
