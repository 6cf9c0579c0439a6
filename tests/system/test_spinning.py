"""OpenMP's threads stop spinning beside a busy program, and results stay the same."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import torch

from TTS.system import spinning
from TTS.system.tuning import tuned_process

pytestmark = pytest.mark.skipif(
    sys.platform != "linux"
    or not Path("/proc/self/schedstat").exists()
    or len(os.sched_getaffinity(0)) < 2,
    reason="needs Linux and two CPUs",
)
PATIENCE_SECONDS = 60


@pytest.fixture
def two_cpus():
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[:2])
    yield
    os.sched_setaffinity(0, allowed)


def product_once(condition, matrix):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        matrix @ matrix
    return matrix @ matrix


def test_a_spare_team_sleeps_only_while_the_cores_are_contested(two_cpus, monkeypatch):
    matrix, before = torch.randn(300, 300), set(threading.enumerate())

    def has_a_spare_team():
        return len(set(threading.enumerate()) - before) == 2  # the watcher and the team's leader

    with tuned_process(2):
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                contested = product_once(has_a_spare_team, matrix)
            finally:
                busy.kill()
        monkeypatch.setattr(spinning, "_seconds_queued", lambda: 0)  # other tests keep cores busy
        calm = product_once(lambda: not has_a_spare_team(), matrix)
    assert torch.equal(contested, calm)
    assert set(threading.enumerate()) <= before
