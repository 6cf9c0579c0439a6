"""A real server on loopback, in a thread of the test, so that a test can hold its voices."""

import copy
import http.client
import io
import json
import math
import re
import subprocess
import sys
import threading
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import urlencode

import av
import numpy as np
from helpers import ROOT, wait_for

from TTS.audio.io import pcm16
from TTS.server.access import Access
from TTS.server.limits import Limits
from TTS.server.run import Server, listen
from TTS.server.service import SpeechService
from TTS.synthesis.options import LOUDNESS, SpeakOptions

HOST = "127.0.0.1"


def pcm_of(wav):
    """The samples, without the tag that follows them. A stream's header claims more than it has."""
    return wav[44 : 44 + int.from_bytes(wav[40:44], "little")]


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()

    @property
    def samples(self):
        return np.frombuffer(pcm_of(self.body), "<i2")


class Running(NamedTuple):
    port: int
    wyoming_port: int
    server: Server | None = None

    @property
    def url(self):
        return f"http://{HOST}:{self.port}"

    def send(self, method, path, body=None, headers=()):
        """Send a request, and return its connection with the answer unread."""
        connection = http.client.HTTPConnection(HOST, self.port, timeout=120)
        connection.request(method, path, body, dict(headers))
        return connection

    def call(self, method, path, body=None, headers=()):
        return answer_of(self.send(method, path, body, headers))

    def tts(self, **fields):
        return self.call("GET", f"/api/tts?{urlencode(fields)}")

    def requests(self):
        return json.loads(self.call("GET", "/health").body)["requests"]


def answer_of(connection):
    try:
        response = connection.getresponse()
        return Answer(response.status, response.headers, response.read())
    finally:
        connection.close()


@contextmanager
def serving(voices, *, styles=None, api_key=None, origins=(), port=0, **limits):
    limits = Limits(**{"trust": math.inf} | limits)  # or /health would take a gate's permits
    service = SpeechService(voices, limits, SpeakOptions(), styles or {})
    with listen(HOST, port, limits, "") as http, listen(HOST, 0, limits, "") as wyoming:
        server = Server(service, Access(api_key, origins=origins), http, wyoming)
        running = Running(http.getsockname()[1], wyoming.getsockname()[1], server)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        try:
            wait_for(lambda: server.started)
            yield running
        finally:
            server.should_exit = True
            thread.join(60)
            assert not thread.is_alive()


@contextmanager
def server_process(*flags):
    """The command itself. Without flags it serves the base voice."""
    command = [sys.executable, "-m", "TTS", "serve", "--port=0", "--wyoming_port=0", *flags]
    with subprocess.Popen(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        try:
            ports = {}
            while "http" not in ports:
                line = process.stdout.readline()
                assert line, "The server ended."
                ports.update(re.findall(r"(tcp|http)://[\d.]+:(\d+)", line))
            yield process, Running(int(ports["http"]), int(ports["tcp"]))
        finally:
            process.kill()


class Gate:
    """A copy of a voice whose vocoder waits for a permit for each piece."""

    def __init__(self, voice, permits=0):
        self.voice, self._vocoder = copy.copy(voice), voice.vocoder
        self.voice.vocoder = self
        self.arrivals, self._permits = 0, threading.Semaphore(permits)

    def __call__(self, log_mel):
        self.arrivals += 1
        assert self._permits.acquire(timeout=60)
        return self._vocoder(log_mel)

    def permit(self, pieces):
        self._permits.release(pieces)

    def open(self):
        self.permit(1000)


def expected_samples(voice, text, **options):
    """What the server should send for a text, worked out without it."""
    parts = voice.stream_clauses(text, SpeakOptions(**{"loudness": LOUDNESS} | options))
    return np.concatenate([pcm16(speech.wave) for speech, _ in parts])


def decoded(audio, sample_rate):
    """The codec's name and the wave of any audio file, as FFmpeg reads it."""
    with av.open(io.BytesIO(audio)) as file:
        resampler = av.AudioResampler("flt", "mono", sample_rate)
        frames = [out for frame in file.decode(audio=0) for out in resampler.resample(frame)]
        decoder = file.streams.audio[0].codec_context.name  # such as mp3float or libopus
        name = decoder.removeprefix("lib").removesuffix("float")
    return name, np.concatenate([frame.to_ndarray()[0] for frame in frames])
