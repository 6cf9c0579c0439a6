"""Record, review, build and try your own voice, on a page in the browser."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.errors import missing_extra

_PACKAGES = ("fastapi", "python_multipart", "uvicorn", "wyoming")


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "folder",
        type=Path,
        metavar="DIR",
        help="a new folder for the recordings, or one that `tts studio` or `tts prepare` made",
    )
    parser.flag("language", "an espeak-ng language such as de (default: the folder's, or en-us)")
    parser.flag("text_file", "a text or book to pick the sentences from; English has its own")
    parser.flag("port", "of the page (default: 5003)", type=int, default=5003)


def run(args: Namespace) -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise missing_extra("tts studio", "serve")
    from TTS.studio.run import run_studio

    text_file = Path(args.text_file) if args.text_file else None
    run_studio(args.folder.absolute(), args.language, text_file, args.port)
