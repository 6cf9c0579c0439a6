"""`tts serve` as a process: its ports, its signals and its descriptors."""

import signal
import socket
from contextlib import ExitStack

import pytest
from helpers import finish, linux_only
from serving import HOST, expected_samples, pcm_of, server_process
from wyoming.event import read_event, write_event
from wyoming.ping import Ping

pytestmark = [linux_only, pytest.mark.slow]


def test_the_command_serves_on_loopback_and_sigterm_finishes_what_has_begun(trained):
    with (
        server_process("--model_path", f"anna={trained.path}", "--speed=2") as (process, server),
        socket.create_connection((HOST, server.wyoming_port)),  # idle, so not waited for
    ):
        request = server.send("GET", f"/api/tts?voice=anna&stream=true&text={'Hi.+' * 20}")
        response = request.getresponse()
        process.send_signal(signal.SIGTERM)
        audio = response.read()
        finish(process)
    assert pcm_of(audio) == expected_samples(trained.voice(), "Hi. " * 20, speed=2).tobytes()


def test_more_idle_connections_than_descriptors_hold_up_nobody():
    from resource import RLIMIT_NOFILE, prlimit

    with server_process() as (process, server), ExitStack() as idle:
        prlimit(process.pid, RLIMIT_NOFILE, (400, 400))
        for port in [server.port] * 420 + [server.wyoming_port] * 420:
            idle.enter_context(socket.create_connection((HOST, port)))
        assert server.tts(text="Hi.").samples.any()
        with socket.create_connection((HOST, server.wyoming_port), timeout=30) as connection:
            events = connection.makefile("rwb")
            write_event(Ping().event(), events)
            assert read_event(events).type == "pong"
        process.terminate()
        assert "Traceback" not in process.communicate(timeout=60)[0]
