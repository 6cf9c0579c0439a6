"""Starting, calling and replacing the one process in which espeak-ng runs (`espeak_main.py`).

`multiprocessing` does not fit here: it either forks, which a large process may lack the memory for,
or runs the user's script again. `subprocess` copies no memory on Linux, where it uses vfork.
"""

import atexit
import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

from TTS.errors import ConfigError, SetupError
from TTS.system.interpreter import module_arguments

# A call that takes longer than this has hung. A sentence needs about a millisecond.
PATIENCE_SECONDS, _SECONDS_PER_CHARACTER = 10.0, 0.001
_ERRORS = {error.__name__: error for error in (ConfigError, SetupError)}


class NoAnswer(SetupError):
    """The process crashed, hung or was killed."""


def _encoded(name: str, arguments: tuple[object, ...]) -> str:
    characters = sum(len(argument) for argument in arguments if isinstance(argument, str))
    return json.dumps([name, arguments, PATIENCE_SECONDS + _SECONDS_PER_CHARACTER * characters])


class _Child:
    """One life of the process."""

    def __init__(self, *early_calls: str) -> None:
        self._folder = tempfile.mkdtemp(prefix="espeak-")
        program = module_arguments("TTS.text.espeak_main")
        try:
            self.process = subprocess.Popen(
                [sys.executable, *program, self._folder, *early_calls],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # The user's program may have added the folder that holds phonemizer.
                env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, filter(None, sys.path)))},
                # A session of its own, or on Windows a hidden console, is out of reach of Ctrl-C.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            os.rmdir(self._folder)
            raise SetupError(
                f"Cannot start {sys.executable} to run espeak-ng: {error.strerror}. Check that it "
                "is there, and the limits on memory and processes."
            ) from None
        assert self.process.stdin and self.process.stdout
        self._calls, self._answers = self.process.stdin, self.process.stdout

    def ask(self, encoded_call: str) -> dict[str, Any]:
        try:
            if self.process.poll() is None:  # A broken pipe ends a program that heeds SIGPIPE.
                self._calls.write(encoded_call.encode() + b"\n")
                self._calls.flush()
            return json.loads(self._answers.readline())
        except (OSError, ValueError):
            raise NoAnswer(
                f"espeak-ng, run by {sys.executable}, stops without an answer, whatever the text. "
                "Check the free memory, or install espeak-ng and phonemizer again."
            ) from None

    def stop(self) -> None:
        self.process.kill()
        with suppress(OSError):  # A call may be left in the buffer, with nobody to read it.
            self._calls.close()
        # In a virtual environment on Windows only a launcher was killed, and Python follows it.
        with self._answers:
            self._answers.read()
        self.process.wait()
        shutil.rmtree(self._folder, ignore_errors=True)

    def disown(self) -> None:
        """In a fork, whose copies of the pipes would keep the process alive after its parent."""
        self._calls.close()
        self._answers.close()
        self.process.poll()  # Or `subprocess` would warn that it was left running.


class EspeakProcess:
    """Takes one call at a time, from any thread. It starts when it is first needed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: _Child | None = None
        atexit.register(self.stop)
        if sys.platform != "win32":
            os.register_at_fork(
                before=self._lock.acquire,
                after_in_parent=self._lock.release,
                after_in_child=self._leave_to_the_parent,
            )

    def start(self, name: str, *arguments: object) -> None:
        """Unless the process runs already, start it on this call, and do not wait."""
        with self._lock:
            if self._idle is None and not _is_frozen():
                self._idle = _Child(_encoded(name, arguments))

    def call(self, name: str, *arguments: object) -> Any:
        """The result of a function of `espeak_library.py`."""
        with self._lock:
            if _is_frozen():
                from TTS.text.espeak_library import CALLS

                return CALLS[name](*arguments)
            try:
                answer = self._ask(_encoded(name, arguments))
            except NoAnswer:
                # An earlier text may have damaged its memory, or someone may have killed it.
                answer = self._ask(_encoded(name, arguments))
        if "error" in answer:
            raise _ERRORS[answer["error"]](answer["message"])
        return answer["result"]

    def _ask(self, encoded_call: str) -> dict[str, Any]:
        child, self._idle = self._idle or _Child(), None
        try:
            answer = child.ask(encoded_call)
        except BaseException:  # After Ctrl-C, the next call would get the answer to this one.
            child.stop()
            raise
        self._idle = child
        return answer

    def stop(self) -> None:
        """The next call starts another process."""
        with self._lock:
            child, self._idle = self._idle, None
            if child is not None:
                child.stop()

    def _leave_to_the_parent(self) -> None:
        """A fork starts a process of its own, or it would take its parent's answers."""
        child, self._idle = self._idle, None
        self._lock.release()
        if child is not None:
            child.disown()


def _is_frozen() -> bool:
    """In a bundle such as PyInstaller's, `sys.executable` would start the user's program again."""
    return getattr(sys, "frozen", False)
