"""The `tts` command."""

import atexit
import os
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module

from TTS import console
from TTS.cli.flags import Parser
from TTS.cli.version import ShowVersion
from TTS.errors import BuildStopped, TTSError, naming_flags, require_trainer
from TTS.files import remedy_for
from TTS.system.nvidia import gpu_is_lost, lost_gpu_message

_NAMES = (
    "studio build demo prepare init check text stats train distribute train-vocoder synthesize "
    "serve evaluate report export extract benchmark"
).split()
COMMANDS = {name: import_module(f"TTS.cli.{name.replace('-', '_')}") for name in _NAMES}
_SPEAKING_COMMANDS = ("text", "synthesize", "serve")  # these run without the trainer


def build_parser() -> Parser:
    parser = Parser(prog="tts", description="Train a Tacotron2 voice, and speak with it.")
    parser.add_argument(
        "--version", action=ShowVersion, nargs=0, help="show what a bug report needs"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_flags(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    _fill_closed_streams()
    args = build_parser().parse_args(argv)
    piped = getattr(args, "json", False) or getattr(args, "out_path", None) == "-"
    status = 1
    try:
        status = guarded(lambda: _run(args), piped=piped)
    finally:
        if args.command == "train" and "RANK" in os.environ and "WORLD_SIZE" in os.environ:
            atexit.register(_exit_at_once, status)
    return status


def _run(args: Namespace) -> int | None:
    if args.command not in _SPEAKING_COMMANDS:
        require_trainer(f"tts {args.command}")
    return COMMANDS[args.command].run(args)


def guarded(command: Callable[[], int | None], *, piped: bool = False) -> int:
    """Run a command and return its exit status. With `piped`, messages go to standard error."""
    try:
        with console.printing(to_stderr=piped), naming_flags():
            return command() or 0
    except TTSError as error:
        print(error if isinstance(error, BuildStopped) else f"Error: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:  # its reader has had enough
        console.discard(sys.stdout)
        return 1
    except OSError as error:
        if error.strerror is None:
            raise
        path = error.filename2 or error.filename  # Of a move, the user knows only the target.
        where = f"{path}: " if path else ""
        print(f"Error: {where}{error.strerror}. {remedy_for(error)}", file=sys.stderr)
        return 2
    except RuntimeError as error:
        if not gpu_is_lost():
            raise
        remedy = "Run the command again, if need be on the CPU"
        print(f"Error: {lost_gpu_message(error, remedy)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130


def _fill_closed_streams() -> None:
    """After `>&-`, the next file to be opened would take the stream's number and its output."""
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, "w" if number else "r"))


def _exit_at_once(status: int) -> None:
    """End a rank of torchrun or accelerate as ours end: before torch's teardown, which can stall.

    It was the last exit handler to be registered, so it is the first to run.
    """
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)
