"""Make a finished voice from recordings: check, train both models, and score."""

from argparse import Namespace

from TTS import api
from TTS.cli.flags import Parser

FAILED_STATUS = 3  # the build ran to its end, and its voice cannot be understood


def add_flags(parser: Parser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a dataset folder, or raw recordings"
    )
    parser.flag("out_path", "the voice's folder; run again to continue", required=True)
    parser.flag(
        "max_minutes",
        "wall time for everything but cutting raw recordings (default: what the speech needs)",
        type=float,
    )
    parser.flag("language", "an espeak-ng language such as en-us or de (default: detected)")
    parser.flag("text_file", "the text or subtitles of raw recordings, as for `tts prepare`")
    parser.flag("finetune_path", "a voice to start from, base, or none (default: base if it fits)")
    parser.flag(
        "set",
        "change a key of the acoustic model's config, or of the vocoder's as vocoder.KEY",
        action="append",
        default=[],
        metavar="KEY=VALUE",
    )


def run(args: Namespace) -> int:
    from TTS.config.load import parse_overrides

    judgement = api.build(
        args.sources,
        args.out_path,
        max_minutes=args.max_minutes,
        language=args.language,
        text_file=args.text_file,
        finetune_path=args.finetune_path,
        overrides=parse_overrides(args.set),
    ).judgement()
    return FAILED_STATUS if judgement and judgement.grade == "failed" else 0
