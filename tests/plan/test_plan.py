"""The planner on machines that are only described: it needs no card and reads no recording."""

from dataclasses import replace
from pathlib import Path

import pytest
from helpers import ROOT

from TTS.config.load import load_config, parse_config
from TTS.data.survey import Survey
from TTS.plan import acoustic
from TTS.plan.budget import Budget
from TTS.plan.machine import Machine, place, undivided
from TTS.plan.vocoder import plan_vocoder
from TTS.system.device import Gpu

AMPERE = ("fp32", "tf32", "bf16", "fp16")
LAPTOP = Machine("cpu", 2, ("fp32",))
T4 = Machine("cuda", 4, ("fp32", "fp16"), (Gpu("T4", 15),))
EIGHT_GB = Machine("cuda", 8, AMPERE, (Gpu("RTX 3070", 8),))
EIGHT_H100S = Machine("cuda", 96, AMPERE, (Gpu("H100", 79),) * 8)
RECIPE = load_config(ROOT / "recipes/ljspeech/fast.json")
LJSPEECH = Survey(RECIPE.data.datasets[0], "en-us", False, [""] * 13_100, 1, 22050, [3.04, 10.1])
ONE_HOUR = replace(LJSPEECH, texts=[""] * 1050, lengths=[2.0, 4.8])


@pytest.fixture
def plan(monkeypatch):
    def make(survey, machine, overrides=None, **options):
        monkeypatch.setattr(acoustic, "survey_folder", lambda *_: survey)
        return acoustic.plan_acoustic_model(Path(), None, overrides or {}, machine, **options)

    return make


def batch_sizes(config):
    rows = config.training.gradual_training
    return {size for _, _, size in rows} if rows else {config.training.batch_size}


def test_on_a_gpu_ljspeech_gets_its_recipe(plan):
    config = plan(LJSPEECH, T4, {"run_name": "ljspeech-fast"}).config
    assert replace(config, evaluation=replace(config.evaluation, eval_minutes=None)) == RECIPE
    assert config.evaluation.eval_minutes


def test_a_batch_fits_the_card_and_leaves_an_epoch_some_steps(plan):
    plans = [plan(LJSPEECH, machine) for machine in (EIGHT_GB, T4, EIGHT_H100S)]
    (small,), (middle,), (large,) = (batch_sizes(each.config) for each in plans)
    assert small < middle < large and "8 GB" in " ".join(plans[0].reasons)
    assert place(plans[2].config, EIGHT_H100S, clips=13_000).ranks == 8
    config = plan(ONE_HOUR, EIGHT_H100S).config
    assert 1 < place(config, EIGHT_H100S, clips=1000).ranks < 8


def test_the_standard_model_needs_a_gpu_and_speech_and_time(plan):
    def size(*arguments, **options):
        return plan(*arguments, **options).config.model.model_size

    assert size(LJSPEECH, EIGHT_GB, max_minutes=240) == "standard"
    assert (
        size(LJSPEECH, T4, max_minutes=240) == size(LJSPEECH, EIGHT_GB, max_minutes=30) == "small"
    )
    assert size(ONE_HOUR, EIGHT_H100S) == size(LJSPEECH, LAPTOP) == "small"


@pytest.mark.parametrize("machine", [LAPTOP, T4])
def test_the_users_keys_hold_and_the_length_follows_them(plan, machine):
    usual = plan(LJSPEECH, machine, {"model_size": "standard"}).config
    own = plan(LJSPEECH, machine, {"model_size": "standard", "batch_size": 8, "r": 3}).config
    assert batch_sizes(usual) == {32} and batch_sizes(own) == {8}
    assert [r for _, r, _ in own.training.gradual_training] == [3, 3, 2]
    steps = [acoustic.steps_in_all_epochs(config, 13_036) for config in (usual, own)]
    assert steps[1] == pytest.approx(steps[0], rel=0.05)


@pytest.mark.parametrize(
    ("machine", "minutes", "size"),
    [
        (LAPTOP, 600, "small"),
        (T4, 60, "small"),
        (EIGHT_GB, 60, "large"),
        (EIGHT_GB, 15, "small"),
        (T4, 240, "large"),
    ],
)
def test_the_vocoder_is_large_where_a_gpu_has_time_for_it(plan, tmp_path, machine, minutes, size):
    config = plan(ONE_HOUR, machine, max_minutes=minutes).config
    budget = Budget(minutes, machine, config, acoustic.steps_in_all_epochs(config, 1000), 60)
    seconds = budget.training_seconds(10) - budget.acoustic_seconds(10)
    planned = plan_vocoder(config, {}, machine, seconds=seconds, begun_in=tmp_path / "none")
    assert planned.config.vocoder.size == size and planned.config.audio == config.audio


def test_more_time_never_gives_either_model_less():
    shares = []
    for minutes in range(1, 200):
        budget = Budget(minutes, LAPTOP, parse_config({}), 3000, speech_minutes=60)
        both, first = budget.training_seconds(5), budget.acoustic_seconds(5)
        assert 0 < first < both == pytest.approx(60 * minutes - 5 - budget.scoring_seconds)
        shares.append((round(first, 3), round(both - first, 3)))
    assert all(list(times) == sorted(times) for times in zip(*shares, strict=True))


@pytest.mark.parametrize(
    ("machine", "keys", "expected"),
    [
        (LAPTOP, {"batch_size": 16}, (2, {"batch_size": 8})),
        (LAPTOP, {"batch_size": 5}, (1, {"batch_size": 5})),
        (LAPTOP, {"batch_size": 16, "num_threads": 2}, (1, {"batch_size": 16})),
        (
            LAPTOP,
            {"r": 5, "gradual_training": [[0, 5, 32], [100, 3, 16]]},
            (2, {"gradual_training": [[0, 5, 16], [200, 3, 8]]}),
        ),
        (EIGHT_H100S, {"batch_size": 16}, (8, {"batch_size": 16})),
    ],
)
def test_cpu_ranks_share_a_batch_and_gpus_do_not(machine, keys, expected):
    config = parse_config(keys)
    ranks, divided = place(config, machine, clips=10_000)
    assert (ranks, divided) == expected
    if not machine.gpus:
        assert parse_config(keys | undivided(parse_config(keys | divided), ranks)) == config
