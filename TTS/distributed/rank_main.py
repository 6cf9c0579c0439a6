"""The process that our launcher starts for each rank."""

import ctypes
import json
import logging
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from dataclasses import replace
from pathlib import Path

from TTS import console, errors
from TTS.files import atomic_write, write_text

log = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1


def _die_with(launcher: int) -> None:
    """SIGKILL, since a hung rank would not answer anything else."""

    def watch() -> None:
        while os.getppid() == launcher:
            time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


def _train(shared: Path, alone: bool) -> None:
    from TTS.distributed.group import STORE_VARIABLE
    from TTS.system.tuning import StopRequest
    from TTS.training.job import Job
    from TTS.training.run import run_session

    def note_folder(path: Path) -> None:
        with atomic_write(shared / "run") as file:
            file.write(os.fsencode(path))

    if alone:
        os.environ[STORE_VARIABLE] = str(shared / "store")
    job = Job(**json.loads((shared / "job.json").read_text(encoding="utf-8")))
    attempt = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
    if attempt and os.environ["RANK"] == "0":
        log.warning(
            "A rank failed. Restart %d of %s.", attempt, os.environ["TORCHELASTIC_MAX_RESTARTS"]
        )
    if (shared / "run").exists():
        run = os.fsdecode((shared / "run").read_bytes())
        job = replace(
            job, continue_path=run, config_path=None, restore_path=None, finetune_path=None
        )
    (shared / "done").unlink(missing_ok=True)
    run_session(job, request=(request := StopRequest()), on_folder=note_folder, leave_group=False)
    (shared / "done").touch()
    if request.made and alone:  # shown only if the launcher was not asked to stop as well
        raise errors.TrainingError(
            f"Rank {os.environ['RANK']} was ended by a signal. The run is saved."
        )


def main() -> None:
    shared, launcher, alone = Path(sys.argv[2]), int(sys.argv[3]), sys.argv[4] == "alone"
    _die_with(launcher)
    tempfile.tempdir = str(shared)  # the launcher removes it; we run no exit handlers
    if (shared / "bad-input").exists():  # a restart cannot help
        sys.exit(2)
    rank = os.environ["RANK"]
    try:
        with console.printing():
            _train(shared, alone)
    except KeyboardInterrupt:
        os._exit(130)
    except Exception as error:
        known = isinstance(error, errors.TTSError)
        status = getattr(error, "exit_status", 1)
        report = {
            "kind": next(
                (c.__name__ for c in type(error).__mro__ if known and hasattr(errors, c.__name__)),
                "",
            ),
            "message": str(error) if known else f"Rank {rank} failed:\n{traceback.format_exc()}",
            "consequence": known and isinstance(error.__cause__, RuntimeError),
        }
        write_text(shared / f"error-{time.time_ns()}-{rank}", json.dumps(report))
        if status == 2:
            (shared / "bad-input").touch()
        os._exit(status)  # a process group whose peer is gone may never close
    # All is written and closed. Taking down the groups and the interpreter has no timeout, and
    # a rank that stalled there would keep the launcher waiting for a finished run.
    os._exit(0)
