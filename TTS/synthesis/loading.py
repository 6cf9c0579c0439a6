"""Opening whatever holds a voice: our checkpoints and exports, and other trainers' checkpoints."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from TTS import base_voice
from TTS.audio.normalization import target_settings
from TTS.checkpoint.spec import VoiceSpec
from TTS.config.load import parse_config
from TTS.config.schema import AudioConfig
from TTS.errors import ConfigError, require_trainer
from TTS.synthesis.engine import Engine
from TTS.synthesis.onnx_engine import CARD, open_onnx
from TTS.text.frontend import start_espeak
from TTS.vocoders.loading import Vocoder, load_vocoder

log = logging.getLogger(__name__)

_FIXED_TEXT = ("use_phonemes", "add_blank", "characters", "enable_eos_bos_chars")


class OpenedVoice(NamedTuple):
    """The parts of a stored voice, from which `Voice.load` builds one that speaks."""

    engine: Engine
    spec: VoiceSpec
    r: int  # frames for each decoder step
    vocoder: Vocoder | None  # the voice's own, if it has one and that was wanted


def _overridden(spec: VoiceSpec, overrides: Mapping[str, Any]) -> VoiceSpec:
    if not overrides:
        return spec
    config = parse_config(spec.config.to_dict(), overrides)
    before, after = (target_settings(c.audio) for c in (spec.config, config))
    fixed = [f"audio.{key}" for key in before if before[key] != after[key]]
    fixed += [k for k in _FIXED_TEXT if getattr(config.text, k) != getattr(spec.config.text, k)]
    if fixed:
        raise ConfigError(f"--set: the voice was trained with its {', '.join(fixed)}. Leave it.")
    return replace(spec, config=config)


def open_engine(
    path: Path | None,
    config_path: str | Path | None,
    overrides: Mapping[str, Any],
    device: str,
    *,
    own_vocoder: bool = True,
) -> OpenedVoice:
    """Open a checkpoint, a run folder or an export. An ONNX export needs no torch.

    No path is the base voice. Without `own_vocoder`, a vocoder that is stored with the voice is
    left unopened.
    """
    if path is None or base_voice.is_the_word(path, base_voice.NAME):
        path = base_voice.for_speaking(device)
    if (path / CARD).exists():
        if device == "cuda":
            raise ConfigError('An ONNX export runs on the CPU here. Use device "auto" or "cpu".')
        exported, spec, r, its_vocoder = open_onnx(path, own_vocoder=own_vocoder)
        return OpenedVoice(exported, _overridden(spec, overrides), r, its_vocoder)
    if path.suffix == ".onnx":
        raise ConfigError(
            f"{path} is a single ONNX graph. If it is a voice for Piper, speak it with `piper "
            "--model`. Here, give its run folder, or an export in another format."
        )
    require_trainer(f"{path} is not the folder of an ONNX export. Opening any other voice")
    from TTS.checkpoint.opening import open_weights
    from TTS.synthesis import own_vocoder as stored
    from TTS.synthesis.torch_engine import TorchEngine
    from TTS.system.device import choose_device

    checkpoint = open_weights(path, config_path, overrides)
    if config_path and not checkpoint.spec.config.text.is_imported:
        log.info("%s holds its own config, so --config_path is not used; --set changes keys.", path)
    checkpoint = replace(checkpoint, spec=_overridden(checkpoint.spec, overrides))
    start_espeak(checkpoint.spec.config.text)
    place, spec = choose_device(device), checkpoint.spec
    engine = TorchEngine.frozen(checkpoint.speaking_model().to(place))
    vocoder = stored.own_vocoder(path, spec.config.audio, place) if own_vocoder else None
    return OpenedVoice(engine, spec, checkpoint.r, vocoder)


def open_vocoder(path: Path, config_path: Path | None, audio: AudioConfig, device: str) -> Vocoder:
    """What `--vocoder_path` names: a vocoder that was trained here, or a HiFi-GAN or ONNX file."""
    if path.suffix != ".onnx":
        require_trainer(f"{path} is not an .onnx file. Opening any other vocoder")
    if path.suffix != ".onnx" and not config_path:
        from TTS.synthesis import own_vocoder as stored
        from TTS.system.device import choose_device

        if stored.is_trained_vocoder(path):
            return stored.open_trained_vocoder(path, audio, choose_device(device))
    return load_vocoder(path, config_path, audio, device)
