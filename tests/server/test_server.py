"""Each HTTP protocol, through its real client, against a real server on loopback."""

import base64
import io
import json
import socket
import wave
from urllib.parse import urlencode

import numpy as np
import openai
import pytest
import soundfile
from scipy.signal import correlate
from serving import HOST, decoded, expected_samples, pcm_of, serving
from speak2mary import MaryTTS
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info

RATE = 22050
TWO_SENTENCES = "Hi there. You."


@pytest.fixture(scope="module")
def voice(trained):
    return trained.voice()


@pytest.fixture(scope="module")
def server(voice):
    with serving({"mine": voice}) as running:
        yield running


@pytest.fixture(scope="module")
def several(voice, duo):
    with serving({"mine": voice, "duo": duo}, styles={"bright": {"0": 2.0}}) as running:
        yield running


def client_of(server, key="none"):
    return openai.OpenAI(base_url=f"{server.url}/v1", api_key=key, max_retries=0)


def multipart(name, value):
    body = f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n--x--\r\n'
    return body.encode(), {"Content-Type": "multipart/form-data; boundary=x"}


@pytest.mark.parametrize(
    "request_",
    [
        ("GET", "/api/tts?text=Caf%C3%A9+1&speaker_id=&style_wav=&language_id="),
        ("GET", "/api/tts", None, {"text": "Café 1".encode()}),
        ("GET", "/api/tts", None, {"text": "Café 1", "speaker-id": "p225"}),
        ("POST", "/api/tts", "text=Caf%C3%A9+1"),
        ("POST", "/api/tts", json.dumps({"text": "Café 1"}), {"Content-Type": "application/json"}),
        ("POST", "/api/tts", "Café 1".encode(), {"Content-Type": "text/plain; charset=utf-8"}),
        ("POST", "/api/tts", *multipart("text", "Café 1")),
    ],
    ids=["query", "header", "latin-1 header", "form", "json", "plain", "multipart"],
)
def test_api_tts_takes_the_text_however_it_is_sent(server, voice, request_):
    answer = server.call(*request_)
    assert (answer.status, answer.headers["Content-Type"]) == (200, "audio/wav")
    np.testing.assert_array_equal(answer.samples, expected_samples(voice, "Café 1"))
    with wave.open(io.BytesIO(answer.body)) as file:
        assert (file.getnframes(), file.getframerate()) == (len(answer.samples), RATE)


def test_a_streamed_wav_and_a_whole_one_hold_the_same_speech(server, voice):
    fields = {"text": TWO_SENTENCES, "speed": 1.5, "pitch": -2, "loudness": -30}
    streamed, whole = server.tts(**fields, stream=True), server.tts(**fields)
    expected = expected_samples(voice, TWO_SENTENCES, speed=1.5, pitch=-2, loudness=-30)
    assert streamed.headers["Transfer-Encoding"] == "chunked"
    np.testing.assert_array_equal(
        soundfile.read(io.BytesIO(streamed.body), dtype="int16")[0], expected
    )
    np.testing.assert_array_equal(whole.samples, expected)
    with wave.open(io.BytesIO(whole.body)) as file:
        assert file.getnframes() == len(expected)


def test_nothing_to_say_is_a_short_silence_and_no_text_is_an_error(server):
    answer = server.tts(text="?")
    assert 0 < len(answer.samples) < RATE / 2 and not answer.samples.any()
    assert "nothing to say" in answer.headers["X-TTS-Warnings"]
    assert [server.tts(text=text).status for text in ("", " ")] == [400, 400]
    for kind in ("mp3", "opus", "aac", "flac"):
        assert np.abs(decoded(server.tts(text="?", format=kind).body, RATE)[1]).max() < 1e-3


def test_what_has_no_effect_is_reported_in_a_header(server):
    answer = server.tts(text="<speak><émphasis>Hi</émphasis></speak>", **{"a\r\nb": 1})
    warnings = " ".join(json.loads(answer.headers["X-TTS-Warnings"]))
    assert answer.samples.any() and "<émphasis> has no effect" in warnings
    assert "'a\\r\\nb' is not used" in warnings


def test_a_speaker_and_token_weights_that_a_voice_cannot_use_are_passed_over(server, voice):
    answer = server.tts(text="Hi", speaker_id="p225", style_wav='{"0": 0.3}')
    np.testing.assert_array_equal(answer.samples, expected_samples(voice, "Hi"))
    warnings = answer.headers["X-TTS-Warnings"]
    assert "speaker_id is not used" in warnings and "style_wav is not used" in warnings


@pytest.mark.parametrize(
    ("codec", "name"), [("WAVE_FILE", "WAV"), ("AU_FILE", "AU"), ("AIFF_FILE", "AIFF")]
)
def test_home_assistants_mary_client_gets_whole_files(server, voice, codec, name):
    audio = MaryTTS(HOST, server.port, codec=codec).speak(TWO_SENTENCES)
    with soundfile.SoundFile(io.BytesIO(audio)) as file:
        assert file.format == name
        samples = file.read(dtype="int16")
    np.testing.assert_array_equal(samples, expected_samples(voice, TWO_SENTENCES))


def test_marys_rate_and_ssml_work_and_other_effects_are_refused(server, voice):
    mary = MaryTTS(HOST, server.port, input_type="SSML")
    audio = mary.speak('Hi<break time="1s"/>', {"Rate": "durScale:2.0;"})
    expected = expected_samples(voice, 'Hi<break time="1s"/>', speed=0.5, ssml=True)
    assert pcm_of(audio) == expected.tobytes()
    with pytest.raises(Exception, match=r"400.*'Robot' is not offered"):
        mary.speak("Hi", {"Robot": "amount:100.0;"})
    assert server.call("GET", "/process?INPUT_TEXT=Hi&OUTPUT_TYPE=PHONEMES").status == 400


@pytest.mark.parametrize(
    ("kind", "codec"),
    [(None, "mp3"), ("opus", "opus"), ("aac", "aac"), ("flac", "flac"), ("wav", "pcm_s16le")],
)
def test_openais_client_gets_each_format(server, voice, kind, codec):
    chosen = {"response_format": kind} if kind else {}
    response = client_of(server).audio.speech.create(
        model="tts-1", voice="alloy", input=TWO_SENTENCES, **chosen
    )
    name, heard = decoded(response.content, RATE)
    spoken = expected_samples(voice, TWO_SENTENCES) / 32767
    likeness = correlate(heard, spoken).max() / np.linalg.norm(heard) / np.linalg.norm(spoken)
    assert name == codec and abs(len(heard) - len(spoken)) < 0.15 * RATE and likeness > 0.8


def test_openais_pcm_is_at_24_khz_and_can_come_as_events(server, voice):
    speech = client_of(server).audio.speech
    fields = {"model": "tts-1", "voice": {"id": "mine"}, "input": TWO_SENTENCES, "speed": 2}
    pcm = speech.create(**fields, response_format="pcm").content
    seconds = len(expected_samples(voice, TWO_SENTENCES, speed=2)) / RATE
    assert len(pcm) / 2 == pytest.approx(24000 * seconds, abs=2)
    with speech.with_streaming_response.create(
        **fields, response_format="pcm", stream_format="sse"
    ) as response:
        *deltas, done = (json.loads(line[6:]) for line in response.iter_lines() if line)
    assert b"".join(base64.b64decode(delta["audio"]) for delta in deltas) == pcm
    assert (len(deltas), done["type"]) == (2, "speech.audio.done")


@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"speed": 5}, 400, "speed must be from 0.25 to 4"),
        ({"response_format": "wma"}, 400, "response_format"),
        ({"input": "<speak>Hi"}, 400, "not well-formed"),
        ({"input": "a" * 4097}, 413, "limit is 4096"),
    ],
)
def test_openais_client_understands_a_refusal(server, fields, status, message):
    with pytest.raises(openai.APIStatusError) as refusal:
        client_of(server).audio.speech.create(**{"model": "m", "voice": "v", "input": "a"} | fields)
    assert (refusal.value.status_code, refusal.value.type) == (status, "invalid_request_error")
    assert message in refusal.value.body["message"]


def test_several_voices_are_listed_in_each_protocols_way(several):
    names = ["mine", "duo/high", "duo/low"]
    assert [model.id for model in client_of(several).models.list()] == ["mine", "duo"]
    listed = json.loads(several.call("GET", "/v1/audio/voices").body)["voices"]
    assert [voice["id"] for voice in listed] == names
    lines = [line.split() for line in several.call("GET", "/voices").text.splitlines()]
    assert [line[:2] for line in lines] == [["mine", "en_US"], [names[1], "de"], [names[2], "de"]]
    assert several.call("GET", "/locales").text == "de\nen_US\n"
    with socket.create_connection((HOST, several.wyoming_port)) as connection:
        events = connection.makefile("rwb")
        write_event(Describe().event(), events)
        (program,) = Info.from_event(read_event(events)).tts
    assert [voice.name for voice in program.voices] == ["mine", "duo", *names[1:]]
    mine, duo = json.loads(several.call("GET", "/api/voices").body)["voices"]
    assert (mine["styles"], duo["styles"], duo["speakers"]) == ([], ["bright"], ["high", "low"])


def test_a_request_gets_the_voice_speaker_and_style_that_it_names(several, voice, duo):
    def through_openai(**fields):
        speech = client_of(several).audio.speech
        return pcm_of(speech.create(input="Hi", response_format="wav", **fields).content)

    def through_api(**fields):
        return pcm_of(several.tts(text="Hi", **fields).body)

    mine = expected_samples(voice, "Hi").tobytes()
    high, low = (expected_samples(duo, "Hi", speaker=name).tobytes() for name in duo.speakers)
    bright = expected_samples(duo, "Hi", speaker="high", style={"0": 2.0}).tobytes()
    assert len({mine, high, low, bright}) == 4
    assert through_api() == through_openai(model="tts-1", voice="mine") == mine
    assert through_openai(model="tts-1", voice="alloy") == mine
    assert through_api(language_id="de-AT") == through_openai(model="duo", voice="alloy") == high
    assert through_api(speaker_id="low") == through_api(voice="duo", speaker_id="low") == low
    assert through_openai(model="duo", voice="low") == low
    assert pcm_of(MaryTTS(HOST, several.port, voice="duo/low").speak("Hi")) == low
    assert through_api(voice="duo", style_wav="bright") == bright
    assert through_api(voice="duo", style_wav='{"0": 2}') == bright


def test_an_unknown_name_is_refused_with_the_known_ones_and_no_file_is_opened(several, corpus):
    recording = str(next(corpus.glob("wavs/*")))
    refusals = {
        "mine, duo/high, duo/low": {"voice": "nobody"},
        "Choose a speaker: high, low": {"voice": "duo", "speaker_id": "mid"},
        "There are: de, en_US": {"language_id": "fr"},
        "This server has: bright": {"voice": "duo", "style_wav": recording},
    }
    for message, fields in refusals.items():
        answer = several.call("POST", "/api/tts", urlencode({"text": "Hi"} | fields))
        assert answer.status == 400 and message in answer.text


def test_the_openapi_document_describes_each_protocols_fields(server):
    paths = json.loads(server.call("GET", "/openapi.json").body)["paths"]
    body = paths["/v1/audio/speech"]["post"]["requestBody"]["content"]["application/json"]
    assert body["schema"]["required"] == ["input"]
    assert "speaker_id" in [field["name"] for field in paths["/api/tts"]["get"]["parameters"]]
    assert {"/process", "/health"} < paths.keys()
    assert paths["/process"]["post"]["security"] and "security" not in paths["/health"]["get"]
