"""The life of a process that our launcher starts. The ranks' entry module calls `rank_main`."""

import ctypes
import logging
import os
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

from TTS import console, errors
from TTS.distributed.group import STORE_VARIABLE, LostPeer
from TTS.distributed.mailbox import Failure, Mailbox

log = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1


def rank_main(work: Callable[[Mailbox], None]) -> NoReturn:
    """Do `work`, tell the launcher how it went, and exit. The mailbox is the only argument."""
    mailbox = Mailbox(Path(sys.argv[1]))
    order = mailbox.order()
    _die_with(order.launcher_pid)
    tempfile.tempdir = str(mailbox.path)  # the launcher removes it, since no exit handler runs
    if any(failure.is_bad_input for failure in mailbox.failures()):
        os._exit(errors.TTSError.exit_status)
    if order.one_machine:
        os.environ[STORE_VARIABLE] = str(mailbox.store)
    if order.relay_messages:
        console.logger.addHandler(_Relay(mailbox))
        console.logger.setLevel(logging.INFO)
    status = 0
    try:
        with console.printing():
            _announce_restart()
            work(mailbox)
    except KeyboardInterrupt:
        status = 130
    except Exception as error:
        status = getattr(error, "exit_status", 1)
        with suppress(OSError):  # on a full disk, the launcher reports only the status
            mailbox.post_failure(_as_failure(error))
    # All is written and closed. Taking down a process group has no timeout, and a rank that
    # stalled there would keep the launcher waiting for a finished run.
    os._exit(status)


class _Relay(logging.Handler):
    """Hands a rank's messages to the launcher, whose caller has a log handler of its own."""

    def __init__(self, mailbox: Mailbox) -> None:
        super().__init__()
        self.mailbox = mailbox

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self.mailbox.post_message(record)


def _die_with(launcher_pid: int) -> None:
    """End this process when the launcher ends, even if the rank has hung by then."""

    def watch() -> None:
        # On Windows the launcher is not the parent: a venv's python.exe stands between them.
        with suppress(psutil.NoSuchProcess):
            launcher = psutil.Process(launcher_pid)
            while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


def _announce_restart() -> None:
    restarts = int(os.environ["TORCHELASTIC_RESTART_COUNT"])
    if restarts and os.environ["RANK"] == "0":
        allowed = os.environ["TORCHELASTIC_MAX_RESTARTS"]
        log.warning("A rank failed. Restart %d of %s.", restarts, allowed)


def _as_failure(error: Exception) -> Failure:
    if not isinstance(error, errors.TTSError):
        message = f"Rank {os.environ['RANK']} failed:\n{traceback.format_exc()}"
        return Failure("TrainingError", message, is_bad_input=False, lost_peer=None)
    public_class = next(base for base in type(error).__mro__ if hasattr(errors, base.__name__))
    return Failure(
        error_class=public_class.__name__,
        message=str(error),
        is_bad_input=not isinstance(error, errors.TrainingError),
        lost_peer=error.fate if isinstance(error, LostPeer) else None,
    )
