"""Wyoming, through the `wyoming` package's client, against a real server on loopback."""

import asyncio
import socket

import numpy as np
import pytest
from helpers import wait_for
from serving import HOST, Gate, expected_samples, serving
from wyoming.client import AsyncTcpClient
from wyoming.event import Event, read_event, write_event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)


@pytest.fixture(scope="module")
def voice(trained):
    return trained.voice()


@pytest.fixture(scope="module")
def server(voice):
    with serving({"mine": voice}, characters=100) as running:
        yield running


def converse(server, *steps):
    """Send each step that is an event, and call each that is a function. For a step that names
    an event's type, read until one has come. Return all that was read.
    """

    async def run():
        events = []
        async with AsyncTcpClient(HOST, server.wyoming_port) as client:
            for step in steps:
                if isinstance(step, str):
                    events.append(await client.read_event())
                    while events[-1].type != step:
                        events.append(await client.read_event())
                elif callable(step):
                    step()
                else:
                    await client.write_event(step if isinstance(step, Event) else step.event())
        return events

    return asyncio.run(asyncio.wait_for(run(), 120))


def samples_of(events):
    return np.frombuffer(b"".join(event.payload or b"" for event in events), "<i2")


def types_of(events):
    return [event.type for event in events if event.type != "audio-chunk"]


def test_the_server_describes_itself_and_drops_unknown_events(server):
    info, pong = converse(server, Event("new-thing"), Describe(), "info", Ping("a"), "pong")
    (program,) = Info.from_event(info).tts
    (voice,) = program.voices
    assert program.installed and program.supports_synthesize_streaming and voice.installed
    assert (voice.name, voice.languages, pong.data["text"]) == ("mine", ["en_US"], "a")


def test_one_connection_speaks_several_texts(server, voice):
    first = Synthesize("Hi. You.", SynthesizeVoice("mine"))
    events = converse(server, first, "audio-stop", Synthesize("?"), "audio-stop")
    assert types_of(events) == ["audio-start", "audio-stop"] * 2
    assert [events[0].data[key] for key in ("rate", "width", "channels")] == [22050, 2, 1]
    expected = [expected_samples(voice, text) for text in ("Hi. You.", "?")]
    np.testing.assert_array_equal(samples_of(events), np.concatenate(expected))


@pytest.mark.parametrize("text", ["Ask Dr. Lee. It is 3.5 now.", "1. Tea\n2. Cafe\u0301 too"])
def test_a_stream_is_spoken_as_its_sentences_finish_and_only_once(server, voice, text):
    early, late = (map(SynthesizeChunk, part) for part in (text[:15], text[15:]))
    events = converse(
        server,
        *(SynthesizeStart(), *early, "audio-chunk"),
        *(*late, Synthesize(text), SynthesizeStop(), "synthesize-stopped"),
    )
    assert types_of(events) == ["audio-start", "audio-stop", "synthesize-stopped"]
    heard, expected = samples_of(events), expected_samples(voice, text)
    np.testing.assert_array_equal(heard[heard != 0], expected[expected != 0])


def test_a_streamed_answer_is_spoken_without_blocks_that_are_longer_than_the_limit(
    server, voice, caplog
):
    text = f"<think>{'Hm. Why? ' * 30}</think>Hi.[1] Use:\n```\n{'a. B = 1 ' * 30}\n```\nYes ✅"
    chunks = [SynthesizeChunk(text[start : start + 5]) for start in range(0, len(text), 5)]
    events = converse(server, SynthesizeStart(), *chunks, SynthesizeStop(), "synthesize-stopped")
    heard, expected = samples_of(events), expected_samples(voice, "Hi. Use:\n\nYes")
    np.testing.assert_array_equal(heard[heard != 0], expected[expected != 0])
    assert all(f": {kind} (1)" in caplog.text for kind in ("reasoning", "code", "emoji"))


def test_a_message_over_the_limit_is_spoken_whole_as_home_assistant_sends_it(server, voice):
    text = "Hi there. " * 12 + f"<think>{'Hm. ' * 5000}</think>"
    steps = (SynthesizeStart(), SynthesizeChunk(text), Synthesize(text), SynthesizeStop())
    heard = samples_of(converse(server, *steps, "synthesize-stopped"))
    sentence = expected_samples(voice, "Hi there.")
    np.testing.assert_array_equal(heard[heard != 0], np.tile(sentence[sentence != 0], 12))


def test_streamed_ssml_waits_until_it_is_whole(server, voice):
    chunks = ["<!-- So. It", " is --><spe", "ak>Hi. You", '<break time="1s"/></speak>']
    steps = (SynthesizeStart(), *map(SynthesizeChunk, chunks), SynthesizeStop())
    heard = samples_of(converse(server, *steps, "synthesize-stopped"))
    np.testing.assert_array_equal(heard, expected_samples(voice, "".join(chunks)))


@pytest.mark.parametrize(
    ("events", "message"),
    [
        ([Synthesize("a" * 101)], "the limit is 100"),
        ([SynthesizeStart(), *[SynthesizeChunk("a" * 60)] * 2], "the limit is 100"),
        ([Event("synthesize", {"text": "Hi", "voice": {"speaker": "anna"}})], "without speakers"),
        ([Event("synthesize", {"text": 5})], "valid string"),
        ([SynthesizeStop()], "outside a stream"),
    ],
)
def test_a_bad_request_gets_an_error_event(server, events, message):
    assert message in converse(server, *events, "error")[0].data["text"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"GET / HTTP/1.1", "no Wyoming event"),
        (b"[1]", "no Wyoming event"),
        (b"a" * 30000, "no Wyoming event"),
        (b'{"type": "synthesize", "payload_length": 9000000000}', "over the limit"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_what_is_no_event_gets_an_error_and_ends_the_connection(server, line, message):
    with socket.create_connection((HOST, server.wyoming_port), timeout=60) as connection:
        connection.sendall(line + b"\n")
        with connection.makefile("rb") as answers:
            assert message in read_event(answers).data["text"] and read_event(answers) is None


def test_hanging_up_frees_the_voice(voice):
    gate = Gate(voice)
    with serving({"mine": gate.voice}) as server:
        with socket.create_connection((HOST, server.wyoming_port)) as connection:
            with connection.makefile("wb") as requests:
                write_event(Synthesize("Hi. " * 50).event(), requests)
            wait_for(lambda: gate.arrivals == 1)
        gate.open()
        wait_for(lambda: server.requests() == 0)
    assert gate.arrivals <= 3


def test_a_stream_that_has_begun_is_finished_when_the_server_stops(voice):
    def stop():
        server.server.should_exit = True
        wait_for(lambda: not server.server.servers[0].is_serving())

    with serving({"mine": voice}) as server:
        begin = (SynthesizeStart(), SynthesizeChunk("Hi. You"), "audio-start")
        events = converse(server, *begin, stop, SynthesizeStop(), "synthesize-stopped")
    assert len(samples_of(events)) == pytest.approx(len(expected_samples(voice, "Hi. You")), abs=2)
