"""espeak-ng's process. It reads calls on standard input and answers them, each as a line of JSON.

It ends when its input closes, which is also what happens if its parent is killed. Its arguments are
a folder for temporary files, and then any calls to make at once, whose answers nobody wants.
"""

import atexit
import faulthandler
import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from types import ModuleType
from typing import Any

from TTS.errors import ConfigError, SetupError


def serve(folder: str, *early_calls: str) -> None:
    tempfile.tempdir = folder  # phonemizer copies the library there
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A crash leaves no core file.
    # espeak-ng prints some complaints to standard output, where they would pass for answers.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    output = os.dup(sys.stdout.fileno())
    os.dup2(nowhere, sys.stdout.fileno())
    # phonemizer needs joblib only for parallel jobs. It brings numpy, and would double our start.
    sys.modules["joblib"] = ModuleType("joblib")
    from TTS.text.espeak_library import CALLS

    def answer(call: str | bytes) -> dict[str, Any]:
        name, arguments, seconds = json.loads(call)
        # This timer needs nothing of the interpreter, so it ends the process wherever that hangs.
        faulthandler.dump_traceback_later(seconds, exit=True, file=nowhere)
        try:
            return {"result": CALLS[name](*arguments)}
        except (ConfigError, SetupError) as error:
            return {"error": type(error).__name__, "message": str(error)}
        finally:
            faulthandler.cancel_dump_traceback_later()

    for early_call in early_calls:
        answer(early_call)
    with suppress(BrokenPipeError), open(output, "wb") as answers:
        for call in sys.stdin.buffer:
            answers.write(json.dumps(answer(call)).encode() + b"\n")
            answers.flush()


if __name__ == "__main__":
    try:
        serve(*sys.argv[1:])
    except (OSError, UnicodeError) as error:  # Windows reports a crash in a library as OSError.
        sys.exit(f"espeak-ng: {error}")
