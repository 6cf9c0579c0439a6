import json
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import torch

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="../shared/data is absent")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's process tables")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends signals that Windows lacks")


def start(script, *arguments, prefix=(), **options):
    command = [*prefix, sys.executable, str(ROOT / script), *map(str, arguments)]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options
    )


def finish(process, status=0):
    try:
        output = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    assert process.returncode == status, output
    assert "Traceback" not in output, output
    return output


def wait_for(condition, process=None, seconds=180):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert process is None or process.poll() is None, process.communicate()[0]
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def runs(tmp_path):
    return sorted(path.parent for path in tmp_path.glob("runs/*/metrics.jsonl"))


def rows(run, phase="train"):
    lines = (run / "metrics.jsonl").read_text().split("\n")[:-1]
    return [row for row in map(json.loads, lines) if row["phase"] == phase]


def wait_for_step(tmp_path, step, process):
    return wait_for(lambda: [run for run in runs(tmp_path) if len(rows(run)) >= step], process)[0]


def stored(run, step=None):
    if step is None:
        step = max(int(path.name[11:-8]) for path in run.glob("checkpoint_*.pth.tar"))
    return torch.load(run / f"checkpoint_{step}.pth.tar", weights_only=True)


def assert_same_weights(first, second):
    for kind in ("model", "averaged_model"):
        torch.testing.assert_close(first[kind] or {}, second[kind] or {}, rtol=0, atol=0)


@contextmanager
def files_limited_to(size):
    """A write past this many bytes fails, as on a full disk."""
    resource = pytest.importorskip("resource", reason="Windows cannot limit a file's size")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def loader_workers():
    return [
        p for p in psutil.Process().children() if alive(p) and "worker_main" in str(p.cmdline())
    ]
