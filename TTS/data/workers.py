"""Loader processes, started once.

torch's DataLoader does not fit here: each of its spawned workers imports torch (144 MB) and the
user's script, batches need room in /dev/shm, and a dead worker raises at an arbitrary point of
the training step. These are fresh interpreters that speak through pipes.
"""

import logging
import os
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from TTS.data.mel_files import Answer, MelRequest, load_mels
from TTS.errors import TrainingError
from TTS.system.interpreter import module_arguments

log = logging.getLogger(__name__)


class LoaderWorker:
    """A thread that waits on a process, or with `own_process` false does the reading itself."""

    def __init__(self, *, own_process: bool) -> None:
        self.thread = ThreadPoolExecutor(1, "loader")
        self.process = self._start() if own_process else None

    @staticmethod
    def _start() -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, *module_arguments("TTS.data.worker_main")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            # A session of its own, or on Windows a hidden console, is out of reach of Ctrl-C.
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def load(self, request: MelRequest) -> Answer:
        return load_mels(request) if self.process is None else self._ask(request)

    def _ask(self, request: MelRequest, *, retry: bool = True) -> Answer:
        assert self.process and self.process.stdin and self.process.stdout
        try:
            pickle.dump(request, self.process.stdin)
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            if not retry:
                raise TrainingError("Loader workers keep dying. Check the free memory.") from None
            log.warning("Loader worker %d died; starting another.", self.process.pid)
            self._stop()
            self.process = self._start()
            return self._ask(request, retry=False)

    def _stop(self) -> None:
        if self.process is not None:
            self.process.kill()
            with suppress(OSError), self.process:  # closes the pipes and waits
                pass

    def close(self) -> None:
        self.thread.shutdown(cancel_futures=True)
        self._stop()
