"""A Windows user's whole way with a tiny model, in a folder with spaces and accents.

Each command is a process of its own, and later tests use what earlier ones have made.
"""

import json
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import urlopen

import console_events
import numpy as np
import psutil
import pytest
import soundfile
from helpers import ROOT, rows, stored, wait_for
from recognizers import SMALLEST_WHISPER, needs_recognizer

from TTS.demo.espeak_voice import EspeakVoice

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "win32", reason="`make test-windows` runs it under Wine"),
]

COMMAND_SECONDS = 600
SENTENCES = [
    "The weather is very nice today.",
    "She has three children and a small house.",
    "Please open the window for me.",
    "We are going to the station in the morning.",
    "This is the first time that I have seen it.",
    "Now I need a glass of water.",
    "They will come back before the evening.",
    "My brother is reading a very good book.",
]
TINY = {
    "model_size": "tiny",
    "device": "cpu",
    "num_threads": 2,
    "batch_size": 2,
    "eval_split_size": 2,
    "verdict_sentences": 1,
    "audio.griffin_lim_iters": 2,
}
TINY_VOCODER = {"size": "tiny", "batch_size": 2, "crop_frames": 16, "precision": "fp32"}
DATASET, VOICE = "mes données", "voix d'été (Łódź & co)"


def set_flags(keys):
    return [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]


class Command:
    """A process whose output goes to a file, so that it never waits for a reader."""

    def __init__(self, arguments, home):
        self._log = home / f"output-{time.time_ns()}.txt"
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(
                arguments, cwd=home, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    @property
    def output(self):
        return self._log.read_text("utf-8", "replace")

    def wait_until(self, condition):
        def has_happened():
            assert self.process.poll() is None, self.output
            return condition()

        return wait_for(has_happened, seconds=COMMAND_SECONDS)

    def finish(self, status=0):
        assert self.process.wait(COMMAND_SECONDS) == status, self.output
        assert "Traceback" not in self.output
        return self.output


@contextmanager
def running(arguments, home):
    command = Command(arguments, home)
    try:
        yield command
    finally:
        if command.process.poll() is None:
            for child in psutil.Process(command.process.pid).children(recursive=True):
                child.kill()
            command.process.kill()
        print(command.output)


def tts(home, *arguments):
    return running([sys.executable, "-m", "TTS", *map(str, arguments)], home)


def distribute(home, *arguments):
    return running([sys.executable, str(ROOT / "distribute.py"), *map(str, arguments)], home)


def run(started, status=0):
    with started as command:
        return command.finish(status)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journey") / "Zoë Müller"
    folder.mkdir()
    with pytest.MonkeyPatch.context() as patch:
        # A console shows any letter. A file in its place would get only those of the code page.
        patch.setenv("PYTHONIOENCODING", "utf-8")
        patch.setenv("PYTHONPATH", str(ROOT))
        yield folder


@pytest.fixture(scope="module")
def dataset(home):
    needs_recognizer(SMALLEST_WHISPER)
    speak = EspeakVoice()
    pause = np.random.default_rng(0).normal(0, 1e-3, speak.sample_rate)
    wave = np.concatenate([part for text in SENTENCES for part in (speak(text), pause)])
    soundfile.write(home / "première prise.mp3", wave, speak.sample_rate)
    (home / "le récit.txt").write_text("\n".join(SENTENCES), "utf-8-sig")
    flags = ["--out_path", DATASET, "--text_file", "le récit.txt", "--language", "en-us"]
    run(tts(home, "prepare", "première prise.mp3", *flags, "--recognizer", SMALLEST_WHISPER))
    return home / DATASET


@pytest.fixture(scope="module")
def voice(home, dataset):
    """A build that Ctrl-Break stopped, and that went on by the command that it printed."""
    folder = home / VOICE
    keys = TINY | {f"vocoder.{key}": value for key, value in TINY_VOCODER.items()}
    keys |= {"epochs": 6, "vocoder.epochs": 1, "vocoder.epoch_steps": 2}
    keys |= {"test_delay_epochs": 1000, "recognizer": SMALLEST_WHISPER}
    flags = ["--out_path", VOICE, "--language", "en-us", *set_flags(keys)]
    with tts(home, "build", DATASET, *flags) as build:
        build.wait_until(lambda: (folder / "metrics.jsonl").exists() and rows(folder))
        console_events.send(build.process, console_events.CTRL_BREAK)
        printed = re.search(r"saved and stopped. Go on with: tts (.*)", build.finish(130))[1]
    step = stored(folder)["step"]
    output = run(running(f'cmd /s /c ""{sys.executable}" -m TTS {printed}"', home), status=3)
    assert "The voice has failed" in output  # A tiny one babbles.
    assert f"Continuing from step {step}" in (folder / "train.log").read_text("utf-8")
    return folder


def test_a_recording_is_cut_into_its_sentences(dataset):
    listed = [row.split("|") for row in (dataset / "metadata.csv").read_text("utf-8").splitlines()]
    assert len(listed) >= 6
    for name, text in listed:
        assert text in " ".join(SENTENCES) and (dataset / "wavs" / f"{name}.wav").exists()


def test_a_build_stops_and_goes_on(voice):
    steps = [row["step"] for row in rows(voice)]
    assert steps == list(range(1, len(steps) + 1))
    assert soundfile.info(voice / "sample.wav").frames and (voice / "report.html").exists()


def test_distribute_speaks_saves_as_its_console_closes_and_resumes(home, dataset):
    (home / "phrases à dire.txt").write_text("Good morning.\nA naïve café.\n", "utf-8")
    keys = TINY | {"test_sentences_file": "phrases à dire.txt", "test_delay_epochs": 0}
    keys |= {"output_path": "mes essais", "num_loader_workers": 1, "eval_every_epochs": 2}
    keys |= {"num_threads": 1}
    run(
        tts(home, "init", DATASET, "--out_path=réglages.json", "--language=en-us", *set_flags(keys))
    )
    runs = home / "mes essais"
    with distribute(home, "--config_path", "réglages.json") as training:
        training.wait_until(lambda: len(list(runs.glob("*/test_audios/*/*.wav"))) >= 2)
        (first,) = runs.iterdir()
        console_events.send(training.process, console_events.CLOSE)
    assert "Asked to stop: saving step" in (first / "train.log").read_text("utf-8")
    step = stored(first)["step"]
    assert step == rows(first)[-1]["step"]

    flags = ["--restore_path", first / f"checkpoint_{step}.pth.tar", "--max_steps", step + 3]
    run(distribute(home, "--config_path", "réglages.json", *flags))
    (second,) = set(runs.iterdir()) - {first}
    assert [row["step"] for row in rows(second)] == [step + 1, step + 2, step + 3]
    spoken = list(second.glob("test_audios/*/*.wav"))
    assert len(spoken) >= 2 and all(soundfile.info(path).frames for path in spoken)


def test_two_ranks_train_or_say_why_they_cannot(home, dataset):
    """Under Wine 8, gloo never connects."""
    keys = {"model_size": "tiny", "datasets": [{"path": DATASET}], "output_path": "deux rangs"}
    keys |= {"device": "cpu", "batch_size": 1, "eval_split_size": 2, "test_delay_epochs": 1000}
    (home / "deux.json").write_text(json.dumps(keys), "utf-8")
    with distribute(home, "--config_path", "deux.json", "--nproc", 2, "--max_steps", 1) as ranks:
        status = ranks.process.wait(COMMAND_SECONDS)
    expected = "ranks cannot connect through gloo" if status else "Training with 2 rank(s)"
    assert expected in ranks.output


def test_an_export_speaks_and_is_served(home, voice):
    run(tts(home, "export", "--model_path", VOICE, "--out_path", "voix exportée"))
    model = ["--model_path", "voix exportée"]
    run(tts(home, "synthesize", *model, "--text", "A café.", "--out_path", "déjà dit.wav"))
    assert soundfile.info(home / "déjà dit.wav").frames
    with tts(home, "serve", *model, "--port", 0) as server:
        url = server.wait_until(lambda: re.search(r"http://127\.0\.0\.1:\d+\n", server.output))[0]
        with urlopen(f"{url.strip()}/api/tts?text=Hello.", timeout=COMMAND_SECONDS) as answer:
            audio = answer.read()
        console_events.send(server.process, console_events.CTRL_BREAK)
        server.finish()
    assert audio.startswith(b"RIFF") and any(audio[44:])
