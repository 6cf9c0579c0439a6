"""`export_voice`: choose the format and the vocoder, and write only what speaking needs."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

import torch

from TTS import base_voice
from TTS.checkpoint.opening import open_weights
from TTS.checkpoint.slim import SlimVocoder, save_slim
from TTS.config.load import parse
from TTS.config.schema import AudioConfig, Config
from TTS.errors import ConfigError, missing_extra
from TTS.files import refuse_existing
from TTS.synthesis.own_vocoder import is_trained_vocoder, open_trained_vocoder, own_vocoder
from TTS.synthesis.voice import GRIFFIN_LIM
from TTS.system.shell import command_line
from TTS.text.lexicon import Lexicon, LexiconSource
from TTS.vocoders.source_filter.speaking import TrainedVocoder

_OUT_PATHS = {"safetensors": "NAME.safetensors", "onnx": "a folder", "piper": "NAME.onnx"}


@dataclass(frozen=True)
class Exported:
    """What an export has written."""

    path: Path  # for `Voice.load` or, if it is Piper's, for `piper --model`
    format: str  # "safetensors", "onnx" or "piper"
    files: tuple[Path, ...]
    has_vocoder: bool  # without one, it speaks through Griffin-Lim
    tokens: Path | None = None  # what sherpa-onnx needs beside the files of a Piper voice


def export_voice(
    source: Path,
    out: Path,
    asked_format: str | None,
    config_path: str | Path | None,
    vocoder_path: str | Path | None,
    *,
    int8: bool,
    lexicon: LexiconSource = None,
    credits: Mapping[str, str] | None = None,  # these take the place of the voice's own
) -> Exported:
    source = base_voice.located(source)
    kind = _checked_format(asked_format, out, int8=int8)
    if lexicon and kind == "piper":
        raise ConfigError(
            "--lexicon: Piper reads the text itself, and its voices hold no lexicon. Leave it out, "
            "or export a folder for ONNX."
        )
    given, checkpoint = Lexicon.read(lexicon), open_weights(source, config_path)
    entries = tuple(given.over(dict(checkpoint.spec.lexicon)).entries.items())
    credited = {f"credits.{key}": text for key, text in (credits or {}).items()}
    config = parse(Config, checkpoint.spec.config.to_dict(), credited, "The credits").config
    checkpoint = replace(checkpoint, spec=replace(checkpoint.spec, config=config, lexicon=entries))
    vocoder = _vocoder(source, vocoder_path, checkpoint.spec.config.audio)
    if kind == "safetensors":
        stored = vocoder.stored if vocoder else None
        slim = SlimVocoder(stored.card(), stored.weights) if stored else None
        save_slim(checkpoint, out, slim)
        files = [out]
    elif kind == "onnx":
        from TTS.exporting.onnx_folder import export_onnx  # it needs an extra

        export_onnx(checkpoint, out, int8=int8, vocoder=vocoder.model if vocoder else None)
        files = sorted(out.iterdir())
    elif vocoder is None:
        raise ConfigError(
            "A Piper voice holds a trained vocoder, and cannot use Griffin-Lim. Train one with "
            f"`tts train-vocoder --model_path {command_line(source)}`, or name one in "
            "--vocoder_path."
        )
    else:
        from TTS.exporting.piper.export import export_piper, files_of

        export_piper(checkpoint, vocoder.model, out, int8=int8)
        *files, tokens = files_of(out)
        return Exported(out, kind, tuple(files), has_vocoder=True, tokens=tokens)
    return Exported(out, kind, tuple(files), has_vocoder=vocoder is not None)


def _checked_format(asked: str | None, out: Path, *, int8: bool) -> str:
    """The format that is meant. What can be refused before the voice is opened is refused."""
    if asked is not None and asked not in _OUT_PATHS:
        raise ConfigError(f"--format must be one of {', '.join(_OUT_PATHS)}, not {asked!r}.")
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
    return kind


def _vocoder(source: Path, named: str | Path | None, audio: AudioConfig) -> TrainedVocoder | None:
    cpu = torch.device("cpu")
    if not named:
        return own_vocoder(source, audio, cpu)
    if named == GRIFFIN_LIM:
        return None
    if not is_trained_vocoder(Path(named)):
        raise ConfigError(
            f"--vocoder_path: {named} is no vocoder of `tts train-vocoder`, and an export holds no "
            "other kind. Give a HiFi-GAN to `tts synthesize` or `tts serve`, beside the export."
        )
    return open_trained_vocoder(Path(named), audio, cpu)
