"""What the trainer does for any task, shown with the toy one, whose steps cost nothing."""

import errno
import io
import logging
import math
import signal
import time
import zipfile
from dataclasses import asdict, replace
from pathlib import Path

import pytest
import torch
from helpers import ROOT, linux_only, rows, stored
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_task import TASKS, ToyTask

from TTS import TTSError, Voice, console
from TTS.checkpoint import envelope
from TTS.checkpoint.envelope import DamagedCheckpoint, load_envelope, save_envelope
from TTS.checkpoint.folder import open_envelope
from TTS.distributed.launcher import LaunchOptions, launch
from TTS.training import saving
from TTS.training.job import Job
from TTS.training.run import run_rank
from TTS.training.updater import Updater

KEYS = {"model": "toy", "optimizer": "muon", "lr": 0.05, "ema_decay": 0.5, "epochs": 3}
KEYS |= {"device": "cpu", "num_threads": 1}


def toy_job(folder, max_steps=None, max_minutes=None, **overrides):
    limits = {"max_steps": max_steps, "max_minutes": max_minutes}
    return Job(config_values=KEYS, folder=str(folder), overrides=overrides, **limits)


def train(folder, **arguments):
    with console.printing():
        return run_rank(toy_job(folder, **arguments), TASKS).folder


def tensors(checkpoint):
    training = checkpoint["training"]
    critic = training["parts"]["critic"]
    moments = [part["optimizers"]["state"] for part in (training, critic)]
    return [checkpoint["model"], checkpoint["averaged_model"], critic["model"], *moments]


def assert_same(first, second):
    torch.testing.assert_close(tensors(first), tensors(second), rtol=0, atol=0)


def course(run):
    return [(row["step"], row["lr"], row["loss"], row.get("critic_loss")) for row in rows(run)]


def before(monkeypatch, method, action):
    """Calls `action(state)` ahead of a method of the task."""
    original = getattr(ToyTask, method)

    def wrapped(self, *arguments):
        action(next(given for given in arguments if hasattr(given, "epoch_sums")))
        return original(self, *arguments)

    monkeypatch.setattr(ToyTask, method, wrapped)


def scripted_scores(monkeypatch, scores):
    monkeypatch.setattr(ToyTask, "evaluate", lambda _, s: {"distance_loss": scores[s.epoch]})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return train(tmp_path_factory.mktemp("toy"), save_step=1)


def test_both_parts_learn_and_are_stored(unbroken):
    steps, checkpoint = rows(unbroken), open_envelope(unbroken)
    assert ["critic_loss" in row for row in steps] == [False] * 2 + [True] * 10
    assert (steps[-1]["lr"], steps[-1]["critic_lr"]) == (0.05, 0.02)
    assert steps[-1]["distance_loss"] < 0.8 * steps[0]["distance_loss"]
    assert steps[-1]["critic_loss"] < steps[2]["critic_loss"]
    assert (checkpoint.kind, checkpoint.description) == ("toy", {"centre": [3, 3]})
    assert checkpoint.training["parts"]["critic"]["averaged_model"] is None
    tags = EventAccumulator(str(unbroken)).Reload().Tags()
    assert (tags["images"], tags["audio"]) == (["Toy/weights"], ["Toy/sound"])
    with pytest.raises(TTSError, match="kind 'toy'"):
        Voice.load(unbroken)


def test_a_named_folder_is_begun_and_then_continued_exactly(unbroken, tmp_path, capsys):
    for stop in (2, 4, 7, None):
        run = train(tmp_path / "deep" / "er", max_steps=stop)
    assert_same(stored(run), stored(unbroken))
    assert course(run) == course(unbroken)
    assert "Warning" not in capsys.readouterr().err


def test_a_checkpoint_alone_chooses_its_task(unbroken, tmp_path):
    from TTS.tasks.table import TASKS as ours

    job = Job(restore_path=str(unbroken / "checkpoint_5.pth.tar"), folder=str(tmp_path))
    assert_same(stored(run_rank(job, {**ours, **TASKS}).folder), stored(unbroken))
    with pytest.raises(TTSError, match="holds a run of kind 'toy'"):
        run_rank(Job(config_values={"r": 2}, folder=str(tmp_path)), {**ours, **TASKS})


@pytest.mark.slow
@linux_only
def test_two_ranks_resume_exactly_within_a_decay(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    heard, handler = [], logging.Handler()
    handler.emit = lambda record: heard.append(record.getMessage())
    monkeypatch.setattr(console.logger, "handlers", [handler])
    job = toy_job(tmp_path, save_step=1, lr_decay_share=0.5)
    with console.level(logging.INFO):
        launch("toy_task", asdict(job), LaunchOptions(nproc=2))
    assert any("2 rank(s)" in message for message in heard) and "Run is kept" in heard[-1]
    whole, steps = stored(tmp_path), course(tmp_path)
    for path in [tmp_path / f"checkpoint_{step}.pth.tar" for step in (10, 11, 12)]:
        path.unlink()
    (tmp_path / "best_model.pth.tar").unlink()
    launch("toy_task", asdict(job), LaunchOptions(nproc=2))
    assert_same(stored(tmp_path), whole)
    assert course(tmp_path) == steps and rows(tmp_path)[0]["points"] == 64


@pytest.mark.parametrize(
    ("method", "step"), [("batches", 8), ("train_step", 6), ("evaluate", 8), ("criterion", 8)]
)
def test_an_error_anywhere_saves_the_last_whole_step(unbroken, tmp_path, monkeypatch, method, step):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        before(patch, method, lambda state: 1 / (state.step - step))
        train(tmp_path)
    assert_same(stored(tmp_path), stored(unbroken, step))
    assert_same(stored(train(tmp_path)), stored(unbroken))
    assert course(tmp_path) == course(unbroken)
    assert [row["step"] for row in rows(tmp_path, "eval")] == [4, 8, 12]


def test_an_error_between_two_parts_undoes_the_first(unbroken, tmp_path, monkeypatch):
    original = Updater.update

    def update(self, name, *passes, **options):
        if name == "generator" and self.main.updates == 6:
            raise ZeroDivisionError
        original(self, name, *passes, **options)

    monkeypatch.setattr(Updater, "update", update)
    with pytest.raises(ZeroDivisionError):
        train(tmp_path)
    assert_same(stored(tmp_path), stored(unbroken, 6))


def test_a_step_that_is_not_finite_rolls_back_every_buffer(tmp_path, monkeypatch):
    original = ToyTask.train_step
    monkeypatch.setattr(
        ToyTask, "train_step", lambda t, b, s: original(t, b * (math.nan if s.step == 5 else 1), s)
    )
    train(tmp_path, save_step=1)
    assert_same(stored(tmp_path, 5), stored(tmp_path, 6))


def test_a_stop_does_not_wait_for_a_slow_evaluation(unbroken, tmp_path, monkeypatch):
    def slow(state):
        signal.raise_signal(signal.SIGTERM)
        time.sleep(5)
        pytest.fail("the evaluation went on")

    with monkeypatch.context() as patch:
        before(patch, "judge", slow)
        assert stored(train(tmp_path))["step"] == 4
    assert_same(stored(train(tmp_path)), stored(unbroken))
    assert [row["step"] for row in rows(tmp_path, "eval")] == [4, 8, 12]


@pytest.mark.config_key("lr_decay_share")
@pytest.mark.parametrize(("limit", "full", "falling"), [(None, 6, 6), (10, 5, 5)])
def test_the_rate_falls_over_the_last_share_of_the_steps(tmp_path, limit, full, falling):
    run = train(tmp_path, max_steps=limit, lr_decay_share=0.5, lr_schedule=[[0, 0], [2, 1]])
    line = [left / (falling + 1) for left in range(falling, 0, -1)]
    factors = [row["lr"] / 0.05 for row in rows(run)]
    assert factors == pytest.approx([0.5, *[1] * (full - 1), *line])
    assert open_envelope(run / "best_model.pth.tar").step == full + falling
    assert rows(train(tmp_path, epochs=8))[full + falling]["lr"] == 0.05  # a later limit


@pytest.fixture
def clock(monkeypatch):
    """A clock on which a step takes `clock["pace"]` seconds, and nothing else takes any time."""
    values = {"now": time.time(), "pace": 1.0}
    monkeypatch.setattr(time, "time", lambda: values["now"])
    before(monkeypatch, "train_step", lambda _: values.update(now=values["now"] + values["pace"]))
    return values


TIMED = {"epochs": 999, "lr_decay_share": 0.5, "eval_every_epochs": 999}


def test_a_decay_fits_the_time_limit_and_resumes_exactly(tmp_path, clock):
    began = clock["now"]
    run = train(tmp_path, max_minutes=1, **TIMED)
    whole, steps = stored(run), course(run)
    assert 55 <= clock["now"] - began < 60 and steps[-1][1] < 0.05 / 25
    planned_at = whole["training"]["position"]["decay"]["start"]
    assert 28 <= planned_at <= 30 and stored(run, planned_at)
    for name in (f"checkpoint_{whole['step']}", "best_model"):  # as if it had been killed
        (run / f"{name}.pth.tar").unlink()
    clock["pace"] = 0.1
    assert course(train(tmp_path)) == steps
    assert_same(stored(run), whole)
    assert course(train(tmp_path, max_steps=200))[len(steps)][1] == 0.05


def test_a_decay_steepens_when_the_machine_slows_down(tmp_path, clock, monkeypatch):
    before(monkeypatch, "train_step", lambda s: clock.update(pace=0.5 if s.step < 70 else 1))
    began = clock["now"]
    rates = [row["lr"] for row in rows(train(tmp_path, max_minutes=1, **TIMED))]
    assert clock["now"] - began <= 60 and rates[-1] < 0.05 / 8
    assert rates == sorted(rates, reverse=True)


@pytest.mark.parametrize("max_steps", [None, 64])
def test_a_decay_stretches_when_the_machine_speeds_up(tmp_path, clock, monkeypatch, max_steps):
    before(monkeypatch, "train_step", lambda s: clock.update(pace=1 if s.step < 32 else 0.5))
    began = clock["now"]
    run = train(tmp_path, max_minutes=1, max_steps=max_steps, **TIMED)
    rates = [row["lr"] for row in rows(run)]
    assert rates == sorted(rates, reverse=True) and rates[-1] < 0.05 / 25
    assert len(rates) == max_steps if max_steps else 55 <= clock["now"] - began <= 60


@pytest.mark.config_key("patience")
def test_a_run_says_why_it_ended_whether_or_not_work_was_left(tmp_path, clock):
    def ending(name, **arguments):
        job = replace(toy_job(tmp_path / name, **arguments), spent_minutes=0, started=time.time())
        result = run_rank(job, TASKS)
        assert result.step == stored(result.folder)["step"]
        return result.step, result.ending

    assert ending("short", max_steps=2) == ending("short", max_steps=2) == (2, "steps")
    timed = {"max_minutes": 0.5, "epochs": 999, "lr_decay_share": 0.5}
    first = ending("timed", **timed)
    assert first[1] == "time" and ending("timed", **timed) == first
    assert ending("timed", **timed | {"max_minutes": 1})[0] > first[0]


@pytest.mark.config_key("eval_minutes")
def test_evaluations_can_be_spaced_by_time(unbroken, tmp_path):
    assert len(rows(unbroken, "eval")) == 3
    assert (
        len(rows(train(tmp_path, eval_minutes=60), "eval")) == 1
    )  # The last one is never skipped.


def test_a_run_that_stops_improving_decays_and_ends(tmp_path, monkeypatch, capsys):
    scripted_scores(monkeypatch, [5, 6, 4, 4, 7, 3, 3, 3, 3, 3])
    run = train(tmp_path, epochs=10, patience=2, lr_decay_share=0.25)
    assert "has not improved for 2 evaluations" in capsys.readouterr().out
    rates = [row["lr"] for row in rows(run)]
    assert len(rates) == 28 and rates[20] == 0.05 and rates[-1] == pytest.approx(0.05 / 8)
    assert len(rows(train(tmp_path))) == 28 and "raise patience" in capsys.readouterr().out
    assert len(rows(train(tmp_path, patience=None))) == 40


def test_the_best_survivor_replaces_a_damaged_best_model(tmp_path, monkeypatch):
    scripted_scores(monkeypatch, [3, 1, 2, 50])
    best = train(tmp_path, save_step=4) / "best_model.pth.tar"
    best.write_bytes(best.read_bytes()[:999])
    (tmp_path / "checkpoint_8.pth.tar").unlink()
    train(tmp_path, epochs=4)
    assert load_envelope(best).step == 12
    assert stored(tmp_path)["training"]["position"]["best_score"] == 2


@pytest.mark.slow
def test_no_flipped_bit_in_the_zip_directory_gives_other_weights(tmp_path):
    path, weights = tmp_path / "small.pth.tar", {"w": torch.arange(99.0)}
    keys = {"kind": "toy", "config": {}, "description": {}, "step": 1, "epoch": 0}
    save_envelope(envelope.Envelope(model=weights, **keys), path)
    content, refused = path.read_bytes(), 0
    for bit in range(8 * zipfile.ZipFile(path).start_dir, 8 * len(content)):
        flipped = bytearray(content)
        flipped[bit // 8] ^= 1 << bit % 8
        path.write_bytes(flipped)
        try:
            assert torch.equal(load_envelope(path).model["w"], weights["w"]), bit
        except DamagedCheckpoint:
            refused += 1
    assert refused > 1000


@pytest.fixture
def disk(monkeypatch):
    """While `disk["room"]` is a number, the run's files take only that many more bytes."""
    values, original = {"room": None}, Path.open

    class Limited(io.FileIO):
        def write(self, content):
            if values["room"] == 0:
                raise OSError(errno.ENOSPC, "No space left on device")
            written = super().write(content[: values["room"]])
            values["room"] -= written
            return written

    def limited_open(path, mode="r", *arguments, **options):
        if values["room"] is not None and mode in ("ab", "wb"):
            file = Limited(path, mode)
            return file if options.get("buffering") == 0 else io.BufferedWriter(file)
        return original(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", limited_open)
    return values


def test_every_record_catches_up_after_a_full_disk(unbroken, tmp_path, disk, monkeypatch):
    room = {3: 30, 6: None}
    before(monkeypatch, "train_step", lambda s: disk.update(room=room.get(s.step, disk["room"])))
    run = train(tmp_path, save_step=2, tb_plot_step=1)
    assert not (run / "checkpoint_4.pth.tar").exists() and course(run) == course(unbroken)
    events = EventAccumulator(str(run)).Reload().Scalars("TrainIterStats/loss")
    assert [event.step for event in events] == list(range(1, 13))


def test_a_stop_waits_for_room_on_the_disk(tmp_path, disk, monkeypatch):
    def fill_and_stop(state):
        if state.step == 5:
            disk["room"] = 0
            signal.raise_signal(signal.SIGTERM)

    before(monkeypatch, "train_step", fill_and_stop)
    monkeypatch.setattr(saving.time, "sleep", lambda _: disk.update(room=None))
    assert stored(train(tmp_path))["step"] == len(rows(tmp_path)) == 6


def test_a_checkpoint_that_is_open_elsewhere_is_pruned_later(tmp_path, monkeypatch):
    original, refusals = Path.unlink, [PermissionError(errno.EACCES, "In use", "checkpoint")]

    def unlink(path, **options):
        if path.name.startswith("checkpoint_") and refusals:
            raise refusals.pop()
        original(path, **options)

    monkeypatch.setattr(Path, "unlink", unlink)
    run = train(tmp_path, save_step=1, keep_checkpoints=2)
    assert not refusals and len(list(run.glob("checkpoint_*"))) == 2
