"""The base voice in other projects' own code. `make test-clients` installs them, and runs this."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import espeakng_loader
import jiwer
import numpy as np
import pytest
import soundfile
from helpers import ROOT, wait_for
from piper import PiperVoice
from serving import server_process
from wyoming.event import read_event, write_event
from wyoming.info import Describe, Info
from wyoming.tts import Synthesize, SynthesizeVoice

import TTS
from TTS import base_voice
from TTS.recognition.recognizer import Recognizer

HERE = Path(__file__).parent
RATE = 22050
SENTENCE = "The kitchen light is on and the front door is open."


def python_of(client):
    return Path(os.environ["ENVIRONMENTS"], client, "bin/python")


def output_of(client, script, *arguments, **settings):
    command = [python_of(client), HERE / script, *map(str, arguments)]
    return subprocess.check_output(command, timeout=600, **settings)


@pytest.fixture(scope="module")
def says_the_sentence():
    recognizer = Recognizer("en-us")
    words = SENTENCE.lower().rstrip(".")
    return lambda wave: jiwer.cer(words, recognizer(wave.astype(np.float32), RATE).lower()) < 0.1


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("voices") / "mine.onnx"
    return TTS.export(base_voice.WEIGHTS, path, format="piper").path


def test_the_onnxruntime_of_the_cpp_piper(exported, says_the_sentence):
    piper = PiperVoice.load(exported)
    ids = piper.phonemes_to_ids(piper.phonemize(SENTENCE)[0])
    wave = output_of("pipers", "in_pipers.py", "onnxruntime", exported, json.dumps(ids))
    assert says_the_sentence(np.frombuffer(wave, np.float32))


def test_sherpa_onnx(exported, says_the_sentence):
    espeak_data = espeakng_loader.get_data_path()
    wave = output_of("pipers", "in_pipers.py", "sherpa", exported, SENTENCE, espeak_data)
    assert says_the_sentence(np.frombuffer(wave, np.float32))


def test_wyoming_piper(exported, says_the_sentence, tmp_path):
    address = tmp_path / "socket"
    flags = ["--voice=mine", f"--data-dir={exported.parent}", f"--uri=unix://{address}"]
    with subprocess.Popen([python_of("wyoming-piper"), "-m", "wyoming_piper", *flags]) as process:
        try:
            with socket.socket(socket.AF_UNIX) as connection:
                wait_for(lambda: connection.connect_ex(str(address)) == 0)
                events = connection.makefile("rwb")
                write_event(Describe().event(), events)
                voices = Info.from_event(read_event(events)).tts[0].voices
                write_event(Synthesize(SENTENCE, SynthesizeVoice("mine")).event(), events)
                samples = b""
                while (event := read_event(events)).type != "audio-stop":
                    samples += event.payload or b""
        finally:
            process.terminate()
    assert [voice.languages for voice in voices if voice.name == "mine"] == [["en_US"]]
    assert says_the_sentence(np.frombuffer(samples, "<i2") / 32768)


def test_home_assistant_offers_each_speaker_and_speaks_a_long_message(says_the_sentence, tmp_path):
    times = 90
    message = f"{SENTENCE} " * times
    assert len(message) > 4096
    with server_process() as (_, server):
        arguments = (server.port, server.wyoming_port, "base/kore", tmp_path)
        listed = output_of(
            "home-assistant", "in_home_assistant.py", *arguments, input=message.encode()
        )
        once = server.tts(text=SENTENCE, speaker_id="kore").samples
    assert {"base", "base/kore", "base/puck"} < set(json.loads(listed))
    # Home Assistant's header says that the stream has no samples.
    streamed = np.frombuffer((tmp_path / "wyoming.wav").read_bytes()[44:], "<i2")
    np.testing.assert_array_equal(streamed[streamed != 0], np.tile(once[once != 0], times))
    assert says_the_sentence(once / 32768)
    assert soundfile.info(tmp_path / "mary.wav").duration > 3


def test_zeroconf_announces_an_address_that_answers():
    command = ["unshare", "--map-root-user", "--net", sys.executable, HERE / "discovery.py"]
    env = os.environ | {"PYTHONPATH": str(ROOT / "tests")}
    assert subprocess.check_output(command, env=env, timeout=120) == b"10.1.0.1 tts-serve\n"
