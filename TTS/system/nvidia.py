"""What NVIDIA's driver says of the cards, and whether CUDA still works in this process.

Nothing here imports torch, which an install that only speaks does not have.
"""

import shutil
import subprocess
import sys
from typing import NamedTuple

_QUERY = ("--query-gpu=driver_version,name", "--format=csv,noheader")
_PATIENCE_SECONDS = 10


class Driver(NamedTuple):
    """The answer of `nvidia-smi`: a version and cards, or else a problem."""

    version: str | None = None
    cards: tuple[str, ...] = ()
    problem: str | None = None


def driver() -> Driver | None:
    """None where NVIDIA's driver is not installed."""
    program = shutil.which("nvidia-smi")
    if program is None:
        return None
    try:
        answer = subprocess.run(
            [program, *_QUERY],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=_PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return Driver(problem=f"no answer in {_PATIENCE_SECONDS} s")
    except OSError as error:
        return Driver(problem=error.strerror)
    rows = [line.split(", ", 1) for line in answer.stdout.splitlines() if ", " in line]
    if answer.returncode or not rows:
        complaint = (answer.stdout + answer.stderr).strip().partition("\n")[0]
        return Driver(problem=complaint or "no card is listed")
    return Driver(version=rows[0][0], cards=tuple(name for _, name in rows))


def gpu_is_lost() -> bool:
    """After some faults, such as a bad address, CUDA refuses all work until the process ends."""
    torch = sys.modules.get("torch")
    if torch is None or not torch.cuda.is_initialized():
        return False
    try:
        torch.cuda.synchronize()
    except RuntimeError:
        return True
    return False


def lost_gpu_message(cause: object, remedy: str) -> str:
    first_line = str(cause).strip().partition("\n")[0]
    return (
        f"The GPU failed ({first_line}), and now refuses all work from this process. {remedy}. "
        "Please report this, with the output of `tts --version`."
    )
