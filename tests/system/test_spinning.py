"""OpenMP's threads stop spinning beside a busy program, and results stay the same."""

import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest
from helpers import ROOT, finish, start


@pytest.mark.slow
@pytest.mark.skipif(
    sys.platform != "linux"
    or not Path("/proc/self/schedstat").exists()
    or len(os.sched_getaffinity(0)) < 2,
    reason="needs Linux and two CPUs",
)
def test_threads_spin_only_while_the_cores_are_not_contested():
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    two_cpus = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:2])
    probe = start("tests/system/spin_probe.py", env=env, preexec_fn=two_cpus)
    found = json.loads(finish(probe).splitlines()[-1])
    assert found["contested"] < found["calm"] / 3
    assert found["same"] and found["threads_left"] == 1
