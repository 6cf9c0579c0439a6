"""The `tts` command."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec

from TTS import console
from TTS.cli.flags import Parser
from TTS.errors import TTSError

_NAMES = (
    "build demo prepare init check text stats train distribute train-vocoder synthesize serve "
    "evaluate report export extract benchmark"
).split()
_MODULES = {name: f"TTS.cli.{name.replace('-', '_')}" for name in _NAMES}
COMMANDS = {name: import_module(module) for name, module in _MODULES.items() if find_spec(module)}


def build_parser() -> Parser:
    parser = Parser(prog="tts", description="Train a Tacotron2 voice, and speak with it.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in COMMANDS.items():
        module.add_flags(commands.add_parser(name, help=module.__doc__, description=module.__doc__))
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    piped = getattr(args, "json", False) or getattr(args, "out_path", None) == "-"
    return guarded(lambda: COMMANDS[args.command].run(args), piped=piped)


def guarded(command: Callable[[], int | None], *, piped: bool = False) -> int:
    """Run a command and return its exit status. With `piped`, messages go to standard error."""
    try:
        with console.printing(to_stderr=piped):
            return command() or 0
    except TTSError as error:
        print(f"Error: {error}", file=sys.stderr)
        return error.exit_status
    except BrokenPipeError:  # its reader has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        if error.strerror is None:
            raise
        where = f"{error.filename}: " if error.filename else ""
        print(f"Error: {where}{error.strerror}. Check the path and its disk.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
