"""Write only what speaking needs, as safetensors, as ONNX, or for Piper."""

import logging
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from TTS.cli.flags import Parser
from TTS.errors import ConfigError, missing_extra
from TTS.files import refuse_existing
from TTS.system.shell import command_line

if TYPE_CHECKING:
    from TTS.config.schema import AudioConfig
    from TTS.vocoders.source_filter.speaking import TrainedVocoder

log = logging.getLogger(__name__)

_OUT_PATHS = {"safetensors": "NAME.safetensors", "onnx": "a folder", "piper": "NAME.onnx"}


def add_flags(parser: Parser) -> None:
    parser.flag("model_path", "a checkpoint, or a run folder for its newest", required=True)
    parser.flag("config_path", "the config of a Mozilla TTS checkpoint")
    parser.flag(
        "out_path",
        "a new .safetensors file, a new folder for ONNX, or NAME.onnx for Piper",
        required=True,
    )
    parser.flag(
        "format", "by default safetensors or onnx, by --out_path", choices=tuple(_OUT_PATHS)
    )
    parser.flag(
        "vocoder_path",
        "a folder of `tts train-vocoder`, or griffin_lim for none (default: the voice's own)",
    )
    parser.flag("int8", "ONNX with 8-bit decoder weights: smaller and faster", action="store_true")


def run(args: Namespace) -> None:
    out, source = Path(args.out_path), Path(args.model_path)
    kind = _checked_format(args.format, out, int8=args.int8)
    from TTS.checkpoint.opening import open_weights

    checkpoint = open_weights(source, args.config_path)
    vocoder = _vocoder(source, args.vocoder_path, checkpoint.spec.config.audio)
    if kind == "piper":
        from TTS.exporting.piper.export import export_piper

        if vocoder is None:
            raise ConfigError(
                "A Piper voice holds a trained vocoder, and cannot use Griffin-Lim. Train one with "
                f"`tts train-vocoder --model_path {command_line(source)}`, or name one in "
                "--vocoder_path."
            )
        export_piper(checkpoint, vocoder.model, out, int8=args.int8)
        log.info("Wrote %s and %s.json. Give the first to `piper --model`.", out, out)
        return
    if kind == "onnx":
        from TTS.exporting.onnx_folder import export_onnx

        export_onnx(checkpoint, out, int8=args.int8, vocoder=vocoder.model if vocoder else None)
    else:
        from TTS.checkpoint.slim import SlimVocoder, save_slim

        stored = vocoder.stored if vocoder else None
        save_slim(checkpoint, out, SlimVocoder(stored.card(), stored.weights) if stored else None)
    through = "its vocoder" if vocoder else "Griffin-Lim"
    log.info(
        "Wrote %s, which speaks with %s. Give it to `tts synthesize --model_path`.", out, through
    )


def _checked_format(asked: str | None, out: Path, *, int8: bool) -> str:
    """The format that the flags mean. What can be refused before the voice is opened is refused."""
    kind = {".safetensors": "safetensors", ".onnx": "piper"}.get(out.suffix, "onnx")
    if kind == "piper" and asked is None:
        raise ConfigError(
            "--out_path: an ONNX voice is a folder of graphs. Leave out the .onnx, or add "
            "--format piper for Piper's one file."
        )
    if asked and asked != kind:
        raise ConfigError(f"--out_path: --format {asked} writes {_OUT_PATHS[asked]}, not {out}.")
    if kind == "safetensors" and int8:
        raise ConfigError("--int8 is for ONNX. Give a folder as --out_path.")
    if kind != "safetensors" and not (find_spec("onnx") and find_spec("onnxruntime")):
        raise missing_extra("Exporting to ONNX", "onnx")
    if kind != "onnx":
        refuse_existing(out)
    if kind == "piper":
        refuse_existing(Path(f"{out}.json"))
    return kind


def _vocoder(source: Path, named: str | None, audio: "AudioConfig") -> "TrainedVocoder | None":
    import torch

    from TTS.synthesis.own_vocoder import is_trained_vocoder, open_trained_vocoder, own_vocoder
    from TTS.synthesis.voice import GRIFFIN_LIM

    cpu = torch.device("cpu")
    if named is None:
        return own_vocoder(source, audio, cpu)
    if named == GRIFFIN_LIM:
        return None
    if not is_trained_vocoder(Path(named)):
        raise ConfigError(
            f"--vocoder_path: {named} is no vocoder of `tts train-vocoder`, and an export holds no "
            "other kind. Give a HiFi-GAN to `tts synthesize` or `tts serve`, beside the export."
        )
    return open_trained_vocoder(Path(named), audio, cpu)
