"""Write only what speaking needs, as safetensors, as ONNX, or for Piper."""

import logging
from argparse import Namespace

from TTS import api
from TTS.cli.flags import Parser

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("model_path", "a checkpoint, or a run folder for its newest", required=True)
    parser.flag("config_path", "the config of a Mozilla TTS checkpoint")
    parser.flag(
        "out_path",
        "a new .safetensors file, a new folder for ONNX, or NAME.onnx for Piper",
        required=True,
    )
    parser.flag(
        "format",
        "by default safetensors or onnx, by --out_path",
        choices=("safetensors", "onnx", "piper"),
    )
    parser.flag(
        "vocoder_path",
        "a folder of `tts train-vocoder`, or griffin_lim for none (default: the voice's own)",
    )
    parser.flag("lexicon", "pronunciations for the export to hold; not for Piper", metavar="FILE")
    parser.flag("int8", "ONNX with 8-bit decoder weights: smaller and faster", action="store_true")
    parser.flag("speaker_name", "whose voice it is (default: credits.speaker)")
    parser.flag("licence", "the terms of its use (default: credits.licence)", metavar="TEXT")
    parser.flag("consent", "how the speaker agreed (default: credits.consent)", metavar="TEXT")


def run(args: Namespace) -> None:
    names = ("format", "vocoder_path", "int8", "config_path", "lexicon")
    options = {name: getattr(args, name) for name in names}
    credits = {"speaker": args.speaker_name, "licence": args.licence, "consent": args.consent}
    given = {key: text for key, text in credits.items() if text}
    exported = api.export(args.model_path, args.out_path, credits=given, **options)
    if exported.format == "piper":
        log.info("Wrote %s and %s. Give the first to `piper --model`.", *exported.files)
        log.info("sherpa-onnx also needs %s.", exported.tokens)
    else:
        message = "Wrote %s, which speaks with %s. Give it to `tts synthesize --model_path`."
        log.info(message, exported.path, "its vocoder" if exported.has_vocoder else "Griffin-Lim")
