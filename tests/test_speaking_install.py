"""The speaking install: its wheel, with nothing beside it but the packages that it asks for."""

import json
import os
import re
import subprocess
import sys
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from serving import Running, decoded

from TTS.cli.main import main

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib  # pytest brings it

ROOT = Path(__file__).parent.parent
REMEDY = "In the project's folder, run: pip install ."


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def test_it_repeats_the_trainers_ranges_and_names():
    trainer, speaking = project(ROOT), project(ROOT / "speak")
    extras = trainer["optional-dependencies"]
    offered = {*trainer["dependencies"], *extras["espeak"], *extras["onnx"], *extras["serve"]}
    assert set(speaking["dependencies"]) - offered == set()
    for key in ("name", "version", "requires-python", "scripts"):
        assert speaking[key] == trainer[key]


def installed_for(requirements):
    """The distributions here that the requirements bring, directly or through one another."""
    found, waiting = {}, list(requirements)
    while waiting:
        wanted = Requirement(waiting.pop())
        applies = not wanted.marker or wanted.marker.evaluate({"extra": ""})
        if applies and wanted.name not in found:
            found[wanted.name] = metadata.distribution(wanted.name)
            waiting += found[wanted.name].requires or []
    return found.values()


class Install:
    """A folder of packages, and a Python that sees no others and no system espeak-ng."""

    def __init__(self, folder):
        self.packages = folder / "packages"
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
        subprocess.run(build, cwd=ROOT / "speak", check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(self.packages)
        links = {
            file.parts[0]: distribution.locate_file(file.parts[0])
            for distribution in installed_for(project(ROOT / "speak")["dependencies"])
            for file in distribution.files
            if file.parts[0] not in ("..", "__pycache__")
        }
        for name, target in links.items():
            (self.packages / name).symlink_to(target)
        hidden = {"PATH": "", "PHONEMIZER_ESPEAK_LIBRARY": str(folder / "absent")}
        self._environment = os.environ | hidden | {"PYTHONPATH": str(self.packages)}

    def start(self, *arguments):
        return subprocess.Popen(
            [sys.executable, "-S", "-u", *map(str, arguments)],
            cwd=self.packages.parent,
            env=self._environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )

    def python(self, *arguments, status=0):
        process = self.start(*arguments)
        printed, _ = process.communicate()
        assert process.returncode == status, printed
        return printed

    def tts(self, *arguments, status=0):
        return self.python("-m", "TTS", *arguments, status=status)


@pytest.fixture(scope="module")
def install(tmp_path_factory):
    return Install(tmp_path_factory.mktemp("speaking"))


@pytest.fixture(scope="module")
def exported(tmp_path_factory, trained, tiny_vocoder):
    out = tmp_path_factory.mktemp("exported") / "voice"
    flags = ["--model_path", trained.path, "--vocoder_path", tiny_vocoder, "--out_path", out]
    assert main(["export", *map(str, flags)]) == 0
    return out


@pytest.mark.slow
def test_it_speaks_and_serves_and_names_what_the_rest_needs(install, exported, trained, tmp_path):
    text = "Café **prices** rose 5% to $1,200 on 3 May 2021."
    speak = ["synthesize", "--text", text, "--out_path", tmp_path / "a.mp3", "--overwrite"]
    for vocoder in ([], ["--vocoder_path", "griffin_lim"]):
        install.tts(*speak, "--model_path", exported, "--pitch", 2, "--subtitles", *vocoder)
        assert decoded((tmp_path / "a.mp3").read_bytes(), 22050)[1].any()
    assert "five percent" in install.tts("text", "--model_path", exported, "--text", text)
    assert "(bundled)" in install.tts("--version")

    with install.start("-m", "TTS", "serve", "--model_path", exported, "--port", 0) as process:
        try:
            addresses = (re.search(r"http://127.0.0.1:(\d+)", line) for line in process.stdout)
            server = Running(int(next(filter(None, addresses))[1]), wyoming_port=0)
            assert "<html" in server.call("GET", "/").text
            for kind in ("wav", "pcm", "flac", "mp3", "opus", "aac"):
                asked = json.dumps({"input": "Hi. Bye.", "response_format": kind})
                answer = server.call("POST", "/v1/audio/speech", asked)
                assert answer.status == (400 if kind == "aac" else 200)
                if kind == "aac":
                    assert "pip install av" in answer.text
                elif kind in ("mp3", "opus", "flac"):
                    assert decoded(answer.body, 22050)[0] == kind
        finally:
            process.terminate()

    refusals = [
        install.tts(*speak, "--model_path", trained.path, status=2),
        install.tts(*speak, "--model_path", exported, "--vocoder_path", trained.path, status=2),
        install.tts(*speak, "--model_path", exported, "--plot", status=2),
        install.tts("init", tmp_path, status=2),
    ]
    for refusal in refusals:
        assert refusal.endswith(f"{REMEDY}\n") and refusal.count("\n") == 1
    assert REMEDY in install.python("-c", "from TTS import Voice, train", status=1)
