"""The builds, vocoders and exports of 339bc71 open whole. These tests stay for good."""

import json
import shutil

import numpy as np
import pytest
from building.test_build import FAILED, TINY, use_one_rank
from exported_voices import difference
from helpers import rows, stored
from piper import PiperVoice
from release.released_code import run_with_release

import TTS

KEYS = TINY | {"epochs": 1, "vocoder.epochs": 1}
STEPS = [1, 2, 3]  # of either model, in its one epoch

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released(tmp_path_factory, corpus):
    """The folder that release/write_builds.py filled."""
    folder = tmp_path_factory.mktemp("released")
    shutil.copytree(corpus, folder / "home/data")
    run_with_release("339bc71", folder, "write_builds.py", json.dumps(KEYS))
    return folder


@pytest.fixture
def build(cli, monkeypatch):
    """Runs the release's command again, on the data and the voice in a folder."""
    use_one_rank(monkeypatch)

    def run(home, max_minutes):
        flags = ["--out_path", home / "voice", "--language", "en-us", "--max_minutes", max_minutes]
        flags += [f"--set={key}={json.dumps(value)}" for key, value in KEYS.items()]
        return cli("build", home / "data", *flags, status=FAILED)  # A tiny voice babbles.

    return run


def steps(run):
    return [row["step"] for row in rows(run)] if run.exists() else []


def checkpoints(voice):
    return {path: path.read_bytes() for path in voice.rglob("*.pth.tar")}


def test_a_finished_build_shows_its_result_where_it_was_made(released, build):
    home = shutil.copytree(released / "finished", released / "home")
    try:
        before = checkpoints(home / "voice")
        output = build(home, 0.001)
        assert "ended at step 1, when its time was up" in output.out and not output.err
        assert checkpoints(home / "voice") == before
        assert TTS.Run(home / "voice").judgement().grade == "failed"
    finally:
        shutil.rmtree(home)


@pytest.mark.parametrize("state", ["half-acoustic", "half-vocoder", "finished"])
def test_a_moved_build_goes_on_or_is_lengthened(released, build, state, tmp_path):
    home = shutil.copytree(released / state, tmp_path / "moved")
    runs = [home / "voice", home / "voice/vocoder"]
    rows_before = [rows(run) if run.exists() else [] for run in runs]
    assert rows_before[0] and len(rows_before[1]) < len(STEPS)
    scored_then = json.loads((released / "finished/voice/scores.json").read_text())["sentences"]

    output = build(home, 60)

    assert "differ" not in output.err and "rebuilt" not in output.err
    for run, before in zip(runs, rows_before, strict=True):
        assert steps(run) == STEPS and rows(run)[: len(before)] == before
    scored = json.loads((home / "voice/scores.json").read_text())["sentences"]
    assert {row["text"] for row in scored} == {row["text"] for row in scored_then}


def test_a_vocoder_trains_on_with_its_optimisers(released, cli):
    home = shutil.copytree(released / "half-vocoder", released / "home")
    try:
        then = stored(vocoder := home / "voice/vocoder")["training"]["optimizers"]
        cli("train", "--continue_path", vocoder)
        now = stored(vocoder)["training"]["optimizers"]
        assert steps(vocoder) == STEPS and (then["updates"], now["updates"]) == (1, 3)
        assert now["state"].keys() == then["state"].keys()
    finally:
        shutil.rmtree(home)


@pytest.mark.parametrize("name", ["finished/voice", "voice.safetensors", "voice-onnx"])
def test_a_voice_says_the_same_through_its_own_vocoder(released, name):
    then = np.load(released / f"{name}.npz")
    now = TTS.Voice.load(released / name).speak(str(then["text"]))
    assert difference(then["wave"], now.wave) < 1e-3


def test_a_piper_voice_is_exported_with_the_same_settings_and_sound(released, cli, tmp_path):
    then, now = released / "piper.onnx", tmp_path / "piper.onnx"
    cli("export", "--model_path", released / "finished/voice", "--out_path", now, "--format=piper")
    settings = [json.loads(path.with_suffix(".onnx.json").read_bytes()) for path in (then, now)]
    assert settings[0].items() <= settings[1].items()
    (old,), (new,) = (PiperVoice.load(path).synthesize("Good morning.") for path in (then, now))
    assert difference(old.audio_float_array, new.audio_float_array) < 1e-3
