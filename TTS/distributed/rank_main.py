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
from TTS.distributed.connecting import STORE_VARIABLE
from TTS.distributed.group import LostPeer
from TTS.distributed.mailbox import Failure, Mailbox

_PR_SET_PDEATHSIG = 1
_SECONDS_BETWEEN_LOOKS = 0.2


def rank_main(work: Callable[[Mailbox], None]) -> NoReturn:
    """Do `work`, tell the launcher how it went, and exit. The mailbox is the only argument."""
    mailbox = Mailbox(Path(sys.argv[1]))
    instructions = mailbox.instructions()
    _follow(instructions.launcher_pid, mailbox)
    tempfile.tempdir = str(mailbox.path)  # the launcher removes it, since no exit handler runs
    if instructions.one_machine:
        os.environ[STORE_VARIABLE] = str(mailbox.store)
    if instructions.relay_messages:
        console.logger.addHandler(_Relay(mailbox))
        console.logger.setLevel(logging.INFO)
    status = 0
    try:
        with console.printing():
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


def _follow(launcher_pid: int, mailbox: Mailbox) -> None:
    """Pass on the launcher's request to stop, and end when it ends, even if the rank has hung."""

    def watch() -> None:
        is_passed_on = False
        # On Windows the launcher is not the parent: a venv's python.exe stands between them.
        with suppress(psutil.NoSuchProcess):
            launcher = psutil.Process(launcher_pid)
            while launcher.is_running() and launcher.status() != psutil.STATUS_ZOMBIE:
                if not is_passed_on and mailbox.stop_is_asked():
                    is_passed_on = True
                    signal.raise_signal(signal.SIGTERM)
                time.sleep(_SECONDS_BETWEEN_LOOKS)
        os._exit(1)

    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    threading.Thread(target=watch, daemon=True).start()


def _as_failure(error: Exception) -> Failure:
    if not isinstance(error, errors.TTSError):
        message = f"Rank {os.environ['RANK']} failed:\n{traceback.format_exc()}"
        return Failure("TrainingError", message, follows_another=False)
    public_class = next(base for base in type(error).__mro__ if hasattr(errors, base.__name__))
    return Failure(public_class.__name__, str(error), follows_another=isinstance(error, LostPeer))
