"""The server is safe to leave running: keys, limits, hang-ups and failures."""

import copy
import http.client
import json
import socket
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest
from helpers import wait_for
from serving import HOST, Gate, answer_of, expected_samples, pcm_of, serving

THREE = "/api/tts?text=One.+Two.+Three.&stream=true"


@pytest.fixture(scope="module")
def voice(trained):
    return trained.voice()


@pytest.fixture(scope="module")
def server(voice):
    with serving({"mine": voice}, characters=100, origins=("http://localhost:8000",)) as running:
        yield running


def test_a_sentence_is_sent_before_the_next_is_made(voice):
    gate = Gate(voice, permits=1)
    with serving({"mine": gate.voice}) as server:
        response = server.send("GET", THREE).getresponse()
        start = response.read(5000)
        gate.open()
        whole = start + response.read()
    assert pcm_of(whole) == expected_samples(voice, "One. Two. Three.").tobytes()


def test_a_full_queue_refuses_at_once_and_hanging_up_frees_it(voice):
    gate = Gate(voice)
    with serving({"mine": gate.voice, "other": voice}, queue=2) as server:
        waiting = [server.send("GET", THREE) for _ in range(2)]
        wait_for(lambda: server.requests() == 2 and gate.arrivals == 1)
        refused = server.call("POST", "/v1/audio/speech", '{"input": "Hi"}')
        assert (refused.status, refused.headers["Retry-After"]) == (503, "1")
        assert json.loads(refused.body)["error"]["code"] == "queue_full"
        assert server.tts(text="<speak>").status == 400
        assert server.tts(text="Hi", voice="other").status == 200
        for connection in waiting:
            connection.close()
        wait_for(lambda: server.requests() == 0)
        gate.open()
        assert server.tts(text="Hi").status == 200
    assert gate.arrivals == 2  # the piece under way, and the last request's


def test_hours_of_audio_from_a_short_text_are_refused_before_any_is_made(voice):
    gate, breaks = Gate(voice), "-".join(['<break time="10s"/>'] * 200)
    with serving({"mine": gate.voice}) as server:
        for fields in (
            {"text": "7 " * 2000, "speed": 0.25},
            {"text": "777777 " * 300, "speed": 4},
            {"text": f"<speak>{breaks}</speak>"},
        ):
            answer = server.call("POST", "/api/tts", json.dumps(fields))
            assert answer.status == 413 and "the limit is 614 s" in answer.text
    assert gate.arrivals == 0


def test_a_long_whole_file_is_never_held_in_memory(voice):
    text = "<speak>{}</speak>".format("-".join(['<break time="10s"/>'] * 50))
    with serving({"mine": voice}) as server:
        server.tts(text="Hi")  # loads what is loaded on first use
        tracemalloc.start()
        try:
            response = server.send("POST", "/api/tts", json.dumps({"text": text})).getresponse()
            size = sum(map(len, iter(lambda: response.read(65536), b"")))
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert size == int(response.headers["Content-Length"]) > 500 * 2 * 22050
    assert peak < size / 2


def test_a_last_break_of_no_samples_ends_an_mp3_properly(server):
    answer = server.tts(
        text='<speak>Hi.<break time="1s"/>-<break time="0.01ms"/></speak>', format="mp3"
    )
    assert answer.status == 200 and len(answer.body) > 8000


def test_a_long_text_does_not_hold_up_a_short_one(voice):
    gate = Gate(voice)
    with serving({"mine": gate.voice}) as server:
        long = server.send("GET", THREE)
        wait_for(lambda: gate.arrivals == 1)
        short = server.send("GET", "/api/tts?text=Hi")
        wait_for(lambda: server.requests() == 2)
        gate.permit(2)
        assert answer_of(short).status == 200
        gate.open()
        assert answer_of(long).status == 200


def test_clients_at_once_each_get_their_own_audio(server, voice):
    texts = [f"Number {number}. Yes." if number % 4 else "<speak>" for number in range(12)]
    with ThreadPoolExecutor(12) as clients:
        answers = list(clients.map(lambda text: server.tts(text=text), texts))
    for text, answer in zip(texts, answers, strict=True):
        if text == "<speak>":
            assert answer.status == 400
        else:
            np.testing.assert_array_equal(answer.samples, expected_samples(voice, text))


def test_a_failing_voice_gives_500_or_a_broken_stream_and_the_server_goes_on(voice, caplog):
    failing, levels = copy.copy(voice), iter([np.nan, 0.1, np.nan, 0.1])
    failing.vocoder = lambda log_mel: np.full(1000, next(levels))
    with serving({"mine": failing}) as server:
        answer = server.call("POST", "/v1/audio/speech", '{"input": "Hi"}')
        assert (answer.status, json.loads(answer.body)["error"]["type"]) == (500, "server_error")
        with pytest.raises(http.client.IncompleteRead):
            server.call("GET", THREE)
        assert server.tts(text="Hi").status == 200
    assert "is not finite" in caplog.text


def test_health_fails_while_a_voice_cannot_speak_even_if_nobody_has_asked_it_to(voice, caplog):
    failing = copy.copy(voice)
    with serving({"other": voice, "mine": failing}, trust=0) as server:
        assert server.call("GET", "/health").status == 200
        failing.vocoder = lambda log_mel: np.full(1000, np.nan)
        assert server.call("GET", "/health").status == 503
        failing.vocoder = voice.vocoder
        assert server.call("GET", "/health").status == 200
    assert "The voice mine cannot speak" in caplog.text


def test_health_trusts_a_voice_that_has_just_spoken_until_a_request_fails(voice):
    failing = copy.copy(voice)
    failing.vocoder = lambda log_mel: np.full(1000, np.nan)
    with serving({"mine": failing}, trust=600) as server:
        assert server.tts(text="<speak>").status == 400
        assert server.call("GET", "/health").status == 200
        assert server.tts(text="Hi").status == 500
        assert server.call("GET", "/health").status == 503


def test_health_fails_if_a_voice_hangs(voice):
    gate = Gate(voice)
    with serving({"mine": gate.voice}, trust=0, patience=0.5) as server:
        assert server.call("GET", "/health").status == 503
        gate.open()


def test_a_connection_without_a_whole_request_is_closed_and_one_with_a_request_is_not(voice):
    gate = Gate(voice)
    with serving({"mine": gate.voice}, patience=1) as server:
        waiting = server.send("GET", THREE)
        beginnings = [(server.port, b""), (server.port, b"GET / HT"), (server.wyoming_port, b"{")]
        beginnings.append((server.port, b"GET /voices HTTP/1.1\r\nHost: localhost\r\n\r\nG"))
        with ExitStack() as stack:
            idle = []
            for port, beginning in beginnings:
                idle.append(stack.enter_context(socket.create_connection((HOST, port), timeout=30)))
                idle[-1].sendall(beginning)
            for connection in idle:
                while connection.recv(4096):
                    pass
        gate.open()
        assert answer_of(waiting).status == 200


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("text=" + "a" * 101, 413, "the limit is 100"),
        ("text=Hi&padding=" + "a" * 20000, 413, "over the limit"),
        ([b"a" * 5000] * 4, 413, "over the limit"),  # chunked, so with no declared length
        ("text=caf%E9", 400, "not UTF-8"),
        ('{"text": "Hi"', 400, "not JSON"),
        ('{"text": ' + "[" * 5000, 400, "not JSON"),
        ('{"text": ["Hi"]}', 400, "text: Input should be a valid string"),
        ('{"text": "Hi \\ud800"}', 400, "nicode"),
        ('{"text": "Hi", "speed": NaN}', 400, "speed must be"),
        ("text=Hi&pitch=high", 400, "pitch: "),
        ("text=Hi&loudness=0", 400, "-40 to -10 LUFS"),
        ("text=Hi&seed=-1", 400, "seed must be"),
        ("text=Hi&style_wav={0:1}", 400, "as JSON"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_what_is_wrong(server, body, status, message):
    answer = server.call("POST", "/api/tts", body)
    assert answer.status == status and message in answer.text and "--" not in answer.text
    assert answer.headers.get_content_type() == "text/plain"


def test_a_large_body_is_refused_before_it_is_sent_and_a_stalled_one_times_out(voice):
    with serving({"mine": voice}, patience=0.2) as server:
        for length, status in ((10**9, 413), (10, 408)):
            answer = server.call("POST", "/v1/audio/speech", headers={"Content-Length": length})
            assert answer.status == status and json.loads(answer.body)["error"]["message"]


def test_a_key_guards_every_route_but_the_page_and_health(voice):
    with serving({"mine": voice}, api_key="secret") as server:
        paths = json.loads(server.call("GET", "/openapi.json").body)["paths"]
        wrong = {"Authorization": "Bearer sécret"}
        statuses = {
            (path, server.call(method.upper(), path, headers=wrong).status)
            for path, methods in paths.items()
            for method in methods
        }
        assert statuses == {(path, 200 if path == "/health" else 401) for path in paths}
        assert server.call("GET", "/").status == 200
        assert server.tts(text="Hi", api_key="secret").status == 200
        for right in ({"Authorization": "bearer secret"}, {"X-API-Key": "secret"}):
            assert server.call("GET", "/voices", headers=right).status == 200


def test_other_sites_pages_are_kept_out_unless_they_are_allowed(server):
    def call(**headers):
        return server.call("GET", "/voices", headers=headers)

    assert call(Host="site.example:5002").status == 403
    assert call(Host="localhost:5002").status == call(Host="[::1]:5002").status == 200
    assert "Access-Control-Allow-Origin" not in call(Origin="http://site.example").headers
    assert "Access-Control-Allow-Origin" in call(Origin="http://localhost:8000").headers


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--api_key", ""], "is empty"),
        (["--model_path", "other/voice"], "Two voices are called 'voice'"),
        (["--style", "calm.wav"], "its own name"),
        (["--speed", 9], "speed must be"),
        (["--max_queue", 0], "1 or more"),
        (["--zeroconf"], "need --wyoming_port"),
        (["--port", 70000], "change --port"),
        ([], "voice does not exist"),
    ],
)
def test_bad_flags_exit_2(cli, tmp_path, flags, message):
    command = ["serve", "--model_path", tmp_path / "voice", "--port", 0]
    assert message in cli(*command, *flags, status=2).err


def test_a_taken_port_is_named(cli, server):
    error = cli("serve", "--model_path", "any", "--port", server.port, status=2).err
    assert f"port {server.port}" in error
