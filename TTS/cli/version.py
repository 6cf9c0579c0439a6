"""`tts --version`: the version, and under it what a bug report needs."""

from argparse import Action, ArgumentParser
from importlib import metadata
from typing import Any


class ShowVersion(Action):
    """Looks at the machine only when the flag is given, so other commands start no slower."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from TTS.diagnostics.machine import describe_install, install_lines

        print(f"{parser.prog} {_own_version()}", flush=True)
        print("\n".join(install_lines(describe_install())))
        parser.exit()


def _own_version() -> str:
    try:
        return metadata.version("tacotron2-trainer")
    except metadata.PackageNotFoundError:
        return "(not installed)"
