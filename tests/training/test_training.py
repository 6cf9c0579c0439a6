import json
import math
import re
import sys
from functools import partial

import numpy as np
import psutil
import pytest
import torch
from helpers import assert_same_weights, linux_only, loader_workers, rows, stored
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from TTS import TTSError, train
from TTS.cli.main import main
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus
from TTS.evaluation.verdict import MEANINGS
from TTS.system import cgroups, memory, tuning
from TTS.tasks.tacotron.batch_limits import largest_that_runs
from TTS.tasks.tacotron.evaluator import Evaluator
from TTS.tasks.tacotron.losses import Objective
from TTS.tasks.tacotron.speech_distance import speech_distance
from TTS.tasks.tacotron.step import Stepper
from TTS.training.reporter import Reporter


def after_each_step(monkeypatch, action):
    original = Reporter.step

    def step(self, state, *arguments):
        original(self, state, *arguments)
        action(state.step)

    monkeypatch.setattr(Reporter, "step", step)


def test_the_run_folder_follows_the_contract(trained):
    names = {path.name for path in trained.path.iterdir()}
    assert {"config.json", "best_model.pth.tar", "best_model_r5.pth.tar", "train.log"} <= names
    assert [path.name for path in trained.checkpoints] == [
        f"checkpoint_{n}.pth.tar" for n in (5, 10, 14)
    ]
    assert [path.name for path in (trained.path / "test_audios").iterdir()] == ["14"]
    assert len(list(trained.path.glob("test_audios/14/*.wav"))) == 4
    steps = rows(trained.path)
    assert [(row["step"], row["r"]) for row in steps] == list(enumerate([5] * 6 + [3] * 8, 1))
    assert {"epoch", "frames", "step_time", "loader_time", "lr", "memory_mb"} <= steps[0].keys()
    assert len({sum(r["frames"] for r in steps if r["epoch"] == epoch) for epoch in range(4)}) == 1
    assert [row["step"] for row in rows(trained.path, "eval")] == [3, 6, 10, 14]
    checkpoint = stored(trained.path)
    assert [checkpoint[key] for key in ("format_version", "step", "epoch", "r")] == [1, 14, 4, 3]
    assert checkpoint["config"]["r"] == 5 and checkpoint["espeak_version"]
    log = (trained.path / "train.log").read_text("utf-8")
    for name in ("postnet_loss", "decoder_loss", "stopnet_loss", "align_error", "ga_loss"):
        assert f"| > avg_{name}: " in log
    assert "| > mean decoder_loss" in log and log.count(MEANINGS["not aligned yet"]) == 1
    assert "VERDICT: not aligned yet" in log and "EVAL BATCH" in log and "Warning" not in log


def test_tensorboard_has_scalars_pictures_and_audio(trained):
    tags = EventAccumulator(str(trained.path)).Reload().Tags()
    assert {"TrainIterStats/lr", "TrainEpochStats/loss", "EvalStats/coverage"} <= set(
        tags["scalars"]
    )
    assert {"TrainFigures/prediction", "EvalFigures/alignment", "TestFigures/3-alignment"} <= set(
        tags["images"]
    )
    assert {"EvalAudios/ValAudio", "TestAudios/0-audio"} <= set(tags["audio"])
    assert "Weights/embedding.weight" in tags["histograms"]


@linux_only
@pytest.mark.slow
@pytest.mark.config_key("num_loader_workers")
def test_workers_live_through_every_epoch_and_stage(config, monkeypatch):
    seen, descriptors = set(), []

    def look(step):
        seen.add(frozenset(worker.pid for worker in loader_workers()))
        descriptors.append(psutil.Process().num_fds())

    after_each_step(monkeypatch, look)
    monkeypatch.setattr(sys, "argv", ["notebook", "-f", "x"])
    run = train(config(num_loader_workers=2))
    assert {row["r"] for row in rows(run.path)} == {5, 3}
    assert [len(pids) for pids in seen] == [2]
    assert descriptors[-1] == descriptors[4]
    assert not loader_workers()


@linux_only
@pytest.mark.slow
def test_a_killed_worker_is_replaced(config, trained, monkeypatch, capsys):
    after_each_step(monkeypatch, lambda step: step == 4 and loader_workers()[0].kill())
    run = train(config(num_loader_workers=1))
    assert "died; starting another" in capsys.readouterr().err
    torch.testing.assert_close(
        stored(run.path)["model"], stored(trained.path)["model"], rtol=0, atol=0
    )


@pytest.mark.parametrize(
    "keys",
    [
        {"precision": "bf16", "optimizer": "muon"},
        {"precision": "fp16", "compute_path": "plain"},
        {"stopnet": False, "run_eval": False, "loss_masking": False, "optimizer": "adamw"},
        {"use_phonemes": False, "text_cleaner": "english_cleaners", "add_blank": True},
        {
            "attention_type": "graves",
            "noam_schedule": True,
            "warmup_steps": 2,
            "grad_accumulation": 2,
        },
        {"attention_type": "dynamic_convolution", "audio": {"band_norm": "mean_std"}},
    ],
)
def test_options_train_and_speak(config, keys):
    run = train(
        config(
            **{"epochs": 2, "gradual_training": None, "batch_size": 32, "eval_every_epochs": 2}
            | keys
        )
    )
    assert [math.isfinite(row["loss"]) for row in rows(run.path)] == [True, True]
    assert (run.path / "best_model.pth.tar").exists()
    assert run.voice().speak("Hi").wave.any()


@pytest.mark.slow
def test_a_tiny_model_learns(config):
    keys = {"optimizer": "muon", "lr": 0.01, "frame_loss": "l1", "conv_dropout_rate": 0.1}
    run = train(config(epochs=40, eval_every_epochs=40, gradual_training=[[0, 5, 4]], **keys))
    losses = [row["decoder_loss"] for row in rows(run.path)]
    corpus = read_corpus(load_config(run.path / "config.json"))
    mels = np.concatenate([corpus.cache.read(clip.mel.key) for clip in corpus.train])
    mels = run.voice().spec.normalizer.normalize(mels)
    best_constant = np.abs(mels - np.median(mels, 0)).mean()
    assert np.mean(losses[-3:]) < best_constant < np.mean(losses[:3])


def test_speech_distance_forgives_pace_but_not_skipping_repeating_or_running_on():
    sounds = np.random.default_rng(0).normal(size=(12, 8))
    recorded = sounds.repeat(4, 0)

    def distance(spoken, stopped=True):
        return speech_distance([spoken], [recorded], [stopped])

    assert distance(sounds.repeat(3, 0)) == pytest.approx(0, abs=1e-9)
    assert distance(recorded + 0.1 * recorded.std(0)) == pytest.approx(0.1)
    for faulty in (recorded[:32], np.concatenate([recorded[:24], recorded[8:]])):
        assert 0.1 < distance(faulty) < distance(recorded[::-1])
    assert distance(recorded, stopped=False) == pytest.approx(0.25)


@pytest.mark.config_key("best_metric")
def test_free_running_speech_can_choose_the_best_model(config):
    run = train(config(best_metric="speech", epochs=3))
    best = min(rows(run.path, "eval"), key=lambda row: row["speech_distance"])
    chosen = torch.load(run.path / "best_model.pth.tar", weights_only=True)
    assert chosen["step"] == best["step"]
    assert chosen["training"]["position"]["best_score"] == best["speech_distance"]
    assert not list(run.path.glob("best_model_*"))  # a change of r keeps the scale


def poison(monkeypatch, when):
    original, calls = Stepper.update, []

    def gradients(self, batch, *arguments, **options):
        calls.append(1)
        if when(len(calls)):
            batch.mels[0, :5] = math.nan
        return original(self, batch, *arguments, **options)

    monkeypatch.setattr(Stepper, "update", gradients)


def test_a_non_finite_step_changes_nothing(config, monkeypatch):
    poison(monkeypatch, lambda call: call == 2)
    run = train(config(save_step=1), max_steps=3)
    assert [row.get("skipped", False) for row in rows(run.path)] == [False, True, False]
    torch.testing.assert_close(
        stored(run.path, 1)["model"], stored(run.path, 2)["model"], rtol=0, atol=0
    )
    assert math.isfinite(rows(run.path)[2]["loss"])


@pytest.mark.config_key("max_bad_steps")
def test_repeated_non_finite_steps_stop_the_run_and_name_the_clips(config, monkeypatch, tmp_path):
    poison(monkeypatch, lambda call: call > 1)
    with pytest.raises(TTSError, match=r"(?s)2 steps in a row.*\.wav"):
        train(config(max_bad_steps=2, num_loader_workers=1))
    (run,) = (tmp_path / "runs").iterdir()
    assert all(tensor.isfinite().all() for tensor in stored(run)["model"].values())
    assert not loader_workers()


def test_failed_samples_are_warnings(config, monkeypatch, capsys):
    original = Evaluator.speak_test_sentences

    def speak(self, *arguments):
        self.model.postnet.norms[-1].bias.data.fill_(math.nan)
        original(self, *arguments)

    monkeypatch.setattr(Evaluator, "speak_test_sentences", speak)
    run = train(config(test_delay_epochs=-1, epochs=1))
    assert "Test sentence 3 failed" in capsys.readouterr().err
    assert stored(run.path)["step"] == 3


def test_other_languages_speak_held_out_transcripts(config):
    run = train(config(phoneme_language="it", test_delay_epochs=-1, eval_split_size=1), max_steps=1)
    assert len(list(run.path.glob("test_audios/1/*.wav"))) == 1


def test_overdue_attention_is_reported(config, capsys):
    train(config(alignment_due_step=4, epochs=2))
    assert capsys.readouterr().err.count("Attention is overdue") == 1


@pytest.mark.slow
@pytest.mark.config_key("memory_limit_gb")
def test_batches_are_split_to_fit_every_stage(config, monkeypatch, capsys):
    sizes, original = [], Objective.forward
    keys = {"gradual_training": [[0, 5, 11], [1, 1, 11]], "epochs": 2, "attention_rnn_dim": 256}
    monkeypatch.setattr(memory, "host_memory", lambda: ((0.6 * 2**30 + 20e6) / 0.85, 2**40))

    def forward(self, batch, r, totals):
        if totals.clips == 11 and batch.tokens.any():
            sizes.append((r, len(batch)))
        return original(self, batch, r, totals)

    monkeypatch.setattr(Objective, "forward", forward)
    train(config(**keys))
    output = capsys.readouterr().out
    assert output.index("At r = 1,") < output.index("EPOCH: 0")
    assert sizes[0] == (5, 11) and len(sizes) > 2 and sum(size for _, size in sizes[1:]) == 11
    with pytest.raises(TTSError, match="longest clip alone"):
        train(config(memory_limit_gb=0.1))


def test_low_memory_saves_and_warns(config, monkeypatch, capsys):
    monkeypatch.setattr(memory, "host_memory", lambda: (2**33, 2**20))
    run = train(config(), max_steps=3)
    assert capsys.readouterr().err.count("Memory is running out") == 1
    assert stored(run.path, 1)["step"] == 1


def test_running_out_of_memory_splits_the_batch_and_goes_on(config, monkeypatch, capsys):
    original, room = Objective.forward, [2]

    def forward(self, batch, *arguments):
        result = original(self, batch, *arguments)  # so that the statistics have already moved
        if self.training and batch.tokens.any() and len(batch) > room[0]:
            raise torch.OutOfMemoryError
        return result

    in_halves = train(config(grad_accumulation=2), max_steps=1)
    monkeypatch.setattr(Objective, "forward", forward)
    run = train(config(), max_steps=1)
    assert "batches are now split further" in capsys.readouterr().err
    assert_same_weights(stored(run.path), stored(in_halves.path))
    room[0] = 0
    with pytest.raises(TTSError, match="Memory ran out in step 2"):
        train(continue_path=run.path)


def test_threads_follow_the_tightest_cpu_quota(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "self").write_text("0::/job/step\n")
    (tmp_path / "job/step/cpu.max").write_text("max 100000\n")
    assert cgroups.cpu_quota(tmp_path, tmp_path / "self") == math.inf
    (tmp_path / "job/cpu.max").write_text("450000 100000\n")
    quota_here = partial(cgroups.cpu_quota, tmp_path, tmp_path / "self")
    monkeypatch.setattr(cgroups, "cpu_quota", quota_here)
    monkeypatch.setattr(psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(cgroups.os, "sched_getaffinity", lambda _: range(64), raising=False)
    assert (tuning.usable_cores(), tuning.default_threads(2)) == (4, 2)
    (tmp_path / "cpu").mkdir()  # as version 1 of control groups has it
    (tmp_path / "cpu/cpu.cfs_quota_us").write_text("50000\n")
    (tmp_path / "cpu/cpu.cfs_period_us").write_text("100000\n")
    assert tuning.usable_cores() == 1


def test_a_parent_control_groups_limit_counts(tmp_path):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "self").write_text("0::/job/step\n")
    for folder, limit in (("job", 1000), ("job/step", "max")):
        for name, content in (("max", limit), ("current", 900), ("stat", "inactive_file 300")):
            (tmp_path / folder / f"memory.{name}").write_text(f"{content}\n")
    assert memory.host_memory(tmp_path, tmp_path / "self") == (1000, 400)
    assert (
        memory.host_memory(tmp_path / "none", tmp_path / "none")[0] == psutil.virtual_memory().total
    )


def test_statistics_are_measured_once_and_travel_in_the_checkpoint(config, cli, tmp_path):
    stats = tmp_path / "stats.json"
    path = config(audio={"stats_path": stats})
    cli("stats", "--config_path", path)
    assert "already exists" in cli("stats", "--config_path", path, status=2).err
    run = train(path, max_steps=1)
    assert stored(run.path)["statistics"]["mean"] == json.loads(stats.read_text())["mel_mean"]
    stats.unlink()
    assert stored(train(continue_path=run.path, max_steps=2).path)["step"] == 2


def test_a_gpu_batch_is_tried_in_ever_more_parts():
    tried = []

    def probe(clips, frames):
        tried.append(clips)
        if clips * frames > 900:
            raise torch.OutOfMemoryError
        return torch.ones((), requires_grad=True)

    assert largest_that_runs(probe, 32, 100, lambda: torch.empty(1)) == 8
    assert tried == [32, 16, 11, 8]
    assert largest_that_runs(probe, 4, 1000, lambda: torch.empty(1)) == 0


def test_an_error_in_a_step_saves_the_step_before(config, trained, monkeypatch, tmp_path):
    original, calls = Objective.forward, []

    def forward(self, batch, *arguments):
        result = original(self, batch, *arguments)
        calls.append(self.training and batch.tokens.any())
        if sum(calls) == 6:
            raise ZeroDivisionError
        return result

    monkeypatch.setattr(Objective, "forward", forward)
    with pytest.raises(ZeroDivisionError):
        train(config())
    (run,) = (tmp_path / "runs").iterdir()
    torch.testing.assert_close(
        stored(run)["model"], stored(trained.path, 5)["model"], rtol=0, atol=0
    )


def test_the_version_is_shown(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"tts \d+\.\d+\S*", capsys.readouterr().out.splitlines()[0])
