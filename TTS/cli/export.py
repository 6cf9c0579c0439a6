"""Write only what speaking needs, as safetensors or ONNX."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.errors import ConfigError
from TTS.files import refuse_existing

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("model_path", "a checkpoint, or a run folder for its newest", required=True)
    parser.flag("config_path", "the config of a Mozilla TTS checkpoint")
    parser.flag("out_path", "a new .safetensors file, or a new folder for ONNX", required=True)
    parser.flag("int8", "ONNX with 8-bit decoder weights: smaller and faster", action="store_true")


def run(args: Namespace) -> None:
    out = Path(args.out_path)
    if out.suffix == ".onnx":
        raise ConfigError("--out_path: an ONNX voice is a folder of graphs. Leave out the .onnx.")
    if out.suffix == ".safetensors":
        if args.int8:
            raise ConfigError("--int8 is for ONNX. Give a folder as --out_path.")
        refuse_existing(out)
    import torch

    from TTS.checkpoint.slim import SlimVocoder, save_slim
    from TTS.legacy.open import open_weights
    from TTS.synthesis.onnx_export import export_onnx
    from TTS.synthesis.own_vocoder import own_vocoder

    checkpoint = open_weights(Path(args.model_path), args.config_path)
    if out.suffix == ".safetensors":
        own = own_vocoder(Path(args.model_path), checkpoint.spec.config.audio, torch.device("cpu"))
        stored = own and own.stored
        save_slim(checkpoint, out, stored and SlimVocoder(stored.card(), stored.weights))
    else:
        export_onnx(checkpoint, out, int8=args.int8)
    log.info("Wrote %s. Give it to `tts synthesize --model_path`.", out)
