"""Ranks and threads for a machine that is only said to have more than two cores."""

import pytest

from TTS.config.load import parse_config
from TTS.errors import ConnectError
from TTS.plan import cores
from TTS.plan.cores import with_measured_cores
from TTS.plan.machine import Machine, place

FOUR_CORES = Machine("cpu", 4, ("fp32",))


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "host_memory", lambda: (2**34, 2**34))
    keys = {"model_size": "tiny", "batch_size": 16, "device": "cpu", "cache_path": str(tmp_path)}
    return lambda **changes: parse_config(keys | changes)


@pytest.fixture
def speeds(monkeypatch):
    """Frames per second by ranks and threads. A layout that is not in it fails the test."""
    table = {}

    def time_ranks(config, workload, ranks, threads, seconds):
        assert workload.batch_size * ranks == config.training.batch_size
        return [table.pop((ranks, count)) for count in threads]

    monkeypatch.setattr(cores, "time_ranks", time_ranks)
    return table


@pytest.mark.parametrize(
    ("two_threads", "four_ranks", "ranks", "threads", "reason"),
    [
        (110, 170, 4, 1, "1.7 times as fast as 2 ranks of 1 thread"),
        (150, 155, 2, 2, "2 ranks of 2 threads"),
        (80, 105, 2, 1, "did not pay"),
    ],
)
def test_the_layout_that_pays_is_taken_and_remembered(
    config, speeds, two_threads, four_ranks, ranks, threads, reason
):
    speeds |= {(2, 1): 100, (2, 2): two_threads, (4, 1): four_ranks}
    machine = with_measured_cores(FOUR_CORES, config(), 10)
    keys = {"batch_size": 16 // ranks, "num_threads": threads}
    assert place(config(), machine, clips=1000) == (ranks, keys)
    assert reason in machine.cpu_measurement and not speeds
    assert with_measured_cores(FOUR_CORES, config(), 5) == machine


@pytest.mark.parametrize(
    ("count", "minutes", "keys"),
    [
        (2, None, {}),
        (4, 9, {}),
        (4, None, {"num_threads": 2}),
        (4, None, {"batch_size": 5}),
        (4, None, {"model_size": "standard"}),
    ],
)
def test_nothing_is_measured_without_a_choice_or_the_time(config, speeds, count, minutes, keys):
    machine = Machine("cpu", count, ("fp32",))
    assert with_measured_cores(machine, config(**keys), minutes) == machine


def test_ranks_that_would_not_fit_in_memory_are_not_tried(config, speeds, monkeypatch):
    monkeypatch.setattr(cores, "host_memory", lambda: (2**32, 3 * 2**30))
    speeds |= {(2, 1): 100, (2, 2): 100}
    assert with_measured_cores(FOUR_CORES, config(), None).cpu_ranks == 2


def test_a_failed_timing_leaves_the_usual_plan(config, monkeypatch, caplog):
    def refuse(*_, **__):
        raise ConnectError("A firewall.")

    monkeypatch.setattr(cores, "time_ranks", refuse)
    assert with_measured_cores(FOUR_CORES, config(), None) == FOUR_CORES
    assert "A firewall." in caplog.text


@pytest.mark.slow
def test_real_ranks_are_timed(config, monkeypatch):
    for name, value in {"_FRAMES": 8, "_TOKENS": 5, "_SECONDS_FOR_A_LAYOUT": 0}.items():
        monkeypatch.setattr(cores, name, value)
    monkeypatch.setattr(cores, "_LAST_START_SECONDS", 600)
    layouts = cores._measure([2, 4], config(optimizer="muon"), FOUR_CORES)
    assert [layout[:2] for layout in layouts] == [(2, 1), (2, 2), (4, 1)]
    assert all(layout.frames_per_second > 0 for layout in layouts)
