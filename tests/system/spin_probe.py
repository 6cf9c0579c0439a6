"""Prints the CPU time that OpenMP's threads burn after a product, when calm and when contested.

It is a script, to be started on two CPUs, because OpenMP counts them only as it loads.
"""

import json
import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import median

import torch

from TTS.system import spinning
from TTS.system.tuning import tuned_process

MATRIX = torch.randn(400, 400)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.005)


def team_files(name):
    """One file of each thread that Python did not start."""
    ours = {str(thread.native_id) for thread in threading.enumerate()}
    tasks = (task for task in Path("/proc/self/task").iterdir() if task.name not in ours)
    return [(task / name).read_text() for task in tasks]


def nanoseconds_run():
    wait_for(lambda: all(stat.rpartition(")")[2].split()[0] != "R" for stat in team_files("stat")))
    return sum(int(times.split()[0]) for times in team_files("schedstat"))


def burnt_by_one_operation():
    before = nanoseconds_run()
    MATRIX.neg()
    return nanoseconds_run() - before


def measured_with(python_threads):
    def has_settled():
        end = time.monotonic() + 0.05
        while time.monotonic() < end:
            MATRIX @ MATRIX
        return threading.active_count() == python_threads

    wait_for(has_settled)
    spinning._CALM_SECONDS = float("inf")  # The pauses of measuring must not pass for calm.
    time.sleep(0.1)  # for a team that is just forming or ending
    burnt = median(burnt_by_one_operation() for _ in range(9))
    spinning._CALM_SECONDS = 0
    return burnt, MATRIX @ MATRIX


with tuned_process(2):
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            contested, product = measured_with(3)  # this one, the watcher and a spare team's leader
        finally:
            busy.kill()
    spinning._seconds_queued = lambda: 0  # Other tests keep the cores busy.
    calm, calm_product = measured_with(2)
found = {"contested": contested, "calm": calm, "same": torch.equal(product, calm_product)}
print(json.dumps(found | {"threads_left": threading.active_count()}))
