"""The runs, statistics and exports of a919e4a open whole. These tests stay for good."""

import json
import shutil

import numpy as np
import pytest
import torch
from conftest import write_config
from helpers import rows, stored
from release.released_code import run_with_release

from TTS import Voice, train

LONGEST_LEAD_IN = 0.25  # seconds of silence that today's speech may start with
LONGEST_FADE = 0.02  # seconds at each end of a piece in which it may be quieter
SMALLEST_BETA2 = 0.95

pytestmark = pytest.mark.slow


def with_corrected_readings(corpus, folder):
    """A copy of the corpus with two transcripts that today's rules read in another way."""
    copy = shutil.copytree(corpus, folder / "corpus")
    texts = dict(row.split("|") for row in (copy / "metadata.csv").read_text().splitlines())
    texts |= zip(texts, ["He is 6 ft. tall.", "It cost $10k."], strict=False)
    (copy / "metadata.csv").write_text("".join(f"{name}|{text}\n" for name, text in texts.items()))
    return copy


@pytest.fixture(scope="module")
def released(tmp_path_factory, corpus):
    """The folder that release/write_runs.py filled."""
    folder = tmp_path_factory.mktemp("released")
    shared = {"epochs": 3, "cache_path": folder / "cache"}
    one_rank = write_config(folder, corpus, **shared, audio={"stats_path": folder / "stats.json"})
    two_ranks = write_config(
        folder,
        corpus,
        **shared,
        gradual_training=[[0, 5, 2], [12, 3, 2]],
        optimizer="muon",
        ema_decay=0.9,
        prenet_dropout_at_inference=True,
        audio={"band_norm": "mean_std"},
    )
    misread = write_config(folder, with_corrected_readings(corpus, folder), **shared)
    run_with_release("a919e4a", folder, "write_runs.py", one_rank, two_ranks, misread)
    return folder


def positions(run):
    return [(row["step"], row["epoch"], row["r"]) for row in rows(run)]


@pytest.mark.parametrize("nproc", [1, 2])
def test_a_run_stopped_mid_epoch_trains_on_with_its_weights_optimiser_and_position(
    released, nproc, tmp_path
):
    run = shutil.copytree(released / f"stopped-{nproc}", tmp_path / "run")
    finished, then = released / f"finished-{nproc}", stored(run)
    last_done, first_to_do = rows(finished)[then["step"] - 1 : then["step"] + 1]
    assert last_done["epoch"] == first_to_do["epoch"] and last_done["r"] != rows(finished)[-1]["r"]

    # At this rate the weights stand still, so the last checkpoint shows which ones were loaded.
    train(continue_path=run, nproc=nproc, overrides={"lr": 1e-12})

    now = stored(run)
    assert positions(run) == positions(finished)
    before, after = (checkpoint["training"]["optimizers"] for checkpoint in (then, now))
    steps = now["step"] - then["step"]
    assert after["updates"] == before["updates"] + steps
    assert after["state"].keys() == before["state"].keys()
    for name, moments in before["state"].items():
        torch.testing.assert_close(now["model"][name], then["model"][name], rtol=0, atol=1e-7)
        if "exp_avg_sq" in moments:  # Each step keeps at least this share of a second moment.
            least = moments["exp_avg_sq"] * SMALLEST_BETA2**steps
            assert (after["state"][name]["exp_avg_sq"] >= least).all(), name


def test_a_run_whose_readings_were_corrected_starts_its_epoch_again(released, cli, tmp_path):
    run = shutil.copytree(released / "misread", tmp_path / "run")
    then = stored(run)
    output = cli("train", "--continue_path", run, "--max_steps", then["step"] + 1)
    assert "the training clips differ" in output.err and "starts again" in output.err
    before, after = (each["training"]["optimizers"] for each in (then, stored(run)))
    assert after["updates"] == before["updates"] + 1


@pytest.mark.parametrize("guards", [False, True])
@pytest.mark.parametrize("name", ["stopped-1", "stopped-2", "voice.safetensors", "voice-onnx"])
def test_a_voice_says_the_same_but_for_a_lead_in_and_fades(released, name, guards):
    then = np.load(released / f"{name}-guards-{guards}.npz")
    now = Voice.load(released / name).speak(str(then["text"]), guards=guards)
    np.testing.assert_allclose(now.mel, then["mel"], atol=1e-4)
    np.testing.assert_allclose(now.alignment, then["alignment"], atol=1e-5)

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
