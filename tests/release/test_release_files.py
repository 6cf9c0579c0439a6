"""What users stored with the release opens whole. These tests stay for good.

The release's own code, taken from git's history, writes the files on this machine. So today's code
must match it bit for bit.
"""

import io
import json
import os
import shutil
import subprocess
import zipfile
from typing import get_args

import numpy as np
import pytest
import torch
from conftest import write_config
from helpers import ROOT, assert_same_weights, finish, rows, start, stored

from TTS import Voice, train
from TTS.config.sections.text import Cleaner, TextConfig
from TTS.legacy import first_readings

RELEASE = "a919e4a"
LONGEST_LEAD_IN = 0.25  # seconds of silence that today's speech may start with
LONGEST_FADE = 0.02  # seconds at each end of a piece in which it may be quieter

pytestmark = pytest.mark.slow


def with_corrected_readings(corpus, folder):
    """A copy of the corpus with two transcripts that today's rules read in another way."""
    copy = shutil.copytree(corpus, folder / "corpus")
    texts = dict(row.split("|") for row in (copy / "metadata.csv").read_text().splitlines())
    texts |= zip(texts, ["He is 6 ft. tall.", "It cost $10k."], strict=False)
    (copy / "metadata.csv").write_text("".join(f"{name}|{text}\n" for name, text in texts.items()))
    return copy


def texts_to_read():
    """Pairs of a text and the config keys to read it with."""
    lines = (ROOT / "tests/text/readings.txt").read_text("utf-8").splitlines()
    rows = [line.split(" | ") for line in lines if not line.startswith(("#", "am "))]
    for language, text, _ in rows:  # The release hangs on Amharic numbers.
        yield text, {"phoneme_language": language}
        for cleaner in get_args(Cleaner):
            keys = {"phoneme_language": language, "text_cleaner": cleaner, "use_phonemes": False}
            yield f"“{text}” {{h ə}} — A & B; (1990s)", keys


@pytest.fixture(scope="module")
def released(tmp_path_factory, corpus):
    """The folder that release/write_files.py filled."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    command = ["git", "-C", ROOT, "archive", "--format=zip", RELEASE, "TTS"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone lacks commit {RELEASE}; `git fetch --unshallow` brings it")
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    # Today's install lacks this package. When it fails on a comment, the release has its own way.
    (folder / "commentjson.py").write_text("from json import loads\n")
    shared = {"epochs": 3, "cache_path": folder / "cache"}
    one_rank = write_config(folder, corpus, **shared, audio={"stats_path": folder / "stats.json"})
    two_ranks = write_config(
        folder,
        with_corrected_readings(corpus, folder),
        **shared,
        gradual_training=[[0, 5, 2], [12, 3, 2]],
        optimizer="muon",
        ema_decay=0.9,
        prenet_dropout_at_inference=True,
        audio={"band_norm": "mean_std"},
    )
    (folder / "readings.json").write_text(json.dumps(list(texts_to_read())))
    environment = os.environ | {"PYTHONPATH": str(folder)}
    arguments = ("tests/release/write_files.py", folder, one_rank, two_ranks)
    finish(start(*arguments, cwd=folder, env=environment))
    return folder


def learning_curve(run, phase, keys):
    return [{key: row[key] for key in keys} for row in rows(run, phase)]


@pytest.mark.parametrize("nproc", [1, 2])
def test_a_run_stopped_mid_epoch_continues_to_the_same_losses_and_weights(
    released, nproc, tmp_path
):
    run = shutil.copytree(released / f"stopped-{nproc}", tmp_path / "run")
    finished = released / f"finished-{nproc}"
    stopped_at = len(rows(run))
    last_done, first_to_do = rows(finished)[stopped_at - 1 : stopped_at + 1]
    assert last_done["epoch"] == first_to_do["epoch"] and last_done["r"] != rows(finished)[-1]["r"]

    train(continue_path=run, nproc=nproc)

    for phase in ("train", "eval"):
        losses = [key for key in rows(finished, phase)[0] if key.endswith("loss")]
        keys = ["step", "epoch", "r", "align_error", *losses]
        assert learning_curve(run, phase, keys) == learning_curve(finished, phase, keys)
    assert_same_weights(stored(run), stored(finished))
    best, released_best = (
        torch.load(folder / "best_model.pth.tar", weights_only=True) for folder in (run, finished)
    )
    assert_same_weights(best, released_best)


def test_the_first_readings_are_the_releases(released):
    for text, keys, reading in json.loads((released / "readings.json").read_text()):
        assert first_readings.transcribe(text, TextConfig(**keys)) == reading, keys


def test_a_run_keeps_its_readings_until_its_clips_change(released, cli, tmp_path):
    run = shutil.copytree(released / "stopped-2", tmp_path / "run")
    command = ["train", "--continue_path", run, "--max_steps"]
    for step in (5, 6):  # The second launch reads a checkpoint that today's code wrote.
        output = cli(*command, step)
        assert "corrected for 2 of" in output.out and "clips differ" not in output.err
    output = cli(*command, 7, "--set", "train_portion=0.8")
    assert "corrected for" not in output.out and "text version: 1 before" in output.err


@pytest.mark.parametrize("guards", [False, True])
@pytest.mark.parametrize("name", ["stopped-1", "stopped-2", "voice.safetensors", "voice-onnx"])
def test_a_voice_says_the_same_but_for_a_lead_in_and_fades(released, name, guards):
    then = np.load(released / f"{name}-guards-{guards}.npz")
    now = Voice.load(released / name).speak(str(then["text"]), guards=guards)
    np.testing.assert_array_equal(now.mel, then["mel"])
    np.testing.assert_array_equal(now.alignment, then["alignment"])

    rate = now.sample_rate
    lead_in, fade = len(now.wave) - len(then["wave"]), int(LONGEST_FADE * rate)
    assert 0 <= lead_in <= LONGEST_LEAD_IN * rate and not now.wave[:lead_in].any()
    for first, end in np.round(then["seconds"] * rate).astype(int):
        old, new = then["wave"][first:end], now.wave[lead_in:][first:end]
        assert (np.abs(new) <= np.abs(old) + 1e-6).all()
        would_clip = np.abs(old).max() > 1  # such a piece may be turned down as a whole
        old, new = old[fade:-fade], new[fade:-fade]
        gain = np.abs(new).max() / np.abs(old).max() if would_clip else 1
        np.testing.assert_allclose(new, gain * old, atol=1e-6)


def test_statistics_are_measured_alike_and_a_new_run_trains_on_them(released, cli, tmp_path):
    config, stats = released / "config0.json", json.loads((released / "stats.json").read_text())
    cli("stats", "--config_path", config, "--out_path", tmp_path / "today.json")
    today = json.loads((tmp_path / "today.json").read_text())
    assert (today["mel_mean"], today["mel_std"]) == (stats["mel_mean"], stats["mel_std"])

    run = train(config, max_steps=1, overrides={"output_path": str(tmp_path)}).path
    assert stored(run)["statistics"] == stored(released / "stopped-1")["statistics"]
    assert rows(run)[0]["loss"] == rows(released / "stopped-1")[0]["loss"]
