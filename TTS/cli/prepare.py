"""Cut long recordings, with or without their text, into a dataset."""

from argparse import Namespace
from pathlib import Path

from TTS import api
from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "audio", nargs="+", type=Path, metavar="AUDIO", help="audio or video files, or folders"
    )
    parser.flag("out_path", "the dataset's folder; run again to continue or add", required=True)
    parser.flag(
        "text_file",
        "plain text, Markdown, SRT or WebVTT for all recordings, or a folder of texts named like "
        "them (default: such a text beside each recording; without one, it is transcribed)",
    )
    parser.flag("language", "such as en-us, nl or pt-br (default: the one that is heard)")
    parser.flag("recognizer", "a CTC or Whisper model's name or folder", metavar="NAME")
    parser.flag(
        "speaker",
        "whose speech to keep, as the subtitles label them (default: who says the most)",
        type=str,
        metavar="LABEL",
    )
    parser.flag("keep_hum", "leave mains hum in the clips", action="store_true")
    parser.device()


def run(args: Namespace) -> None:
    api.prepare(
        args.audio,
        args.out_path,
        text_file=args.text_file,
        language=args.language,
        recognizer=args.recognizer,
        device=args.device,
        speaker=args.speaker,
        keep_hum=args.keep_hum,
    )
