"""The vocoder's config and job for a voice, for `tts train-vocoder` and `tts build`."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.opening import open_weights
from TTS.checkpoint.slim import load_slim_vocoder
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.config.sections.vocoder import VocoderConfig
from TTS.config.syntax import laid_over, read_recipe
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.errors import ConfigError, counted
from TTS.plan.machine import Keys, Machine
from TTS.synthesis.own_vocoder import vocoder_folder
from TTS.training.job import Job
from TTS.vocoders.source_filter.speaking import StoredVocoder

# The vocoder reads random crops in its own process, and has no use for these keys.
UNUSED_DATA_KEYS = ("batch_group_size", "num_loader_workers")

_FEWEST_CROPS_PER_RANK = 4
_GPU_BATCH, _GIGABYTES_FOR_A_LARGE_BATCH = 32, 10
_GPU_EVALUATION_MINUTES = 1
_STEPS_ON_THE_BASE = 600  # for a minute of speech; they grow as the root of the minutes
# Estimates of what the large vocoder needs to overtake the small one, from Ampere on and before.
_MINUTES_FOR_THE_LARGE, _MINUTES_FOR_THE_LARGE_ON_OLDER_GPUS = 20, 60
_SPEECH_MINUTES_FOR_THE_LARGE = 30  # with less, the base's small one is kept even on a GPU


@dataclass(frozen=True)
class VocoderPlan:
    config: VocoderRunConfig  # on a CPU, with the whole batch; on GPUs, with one rank's
    finetune_path: str | None  # the earlier voice's vocoder, if that fits
    reasons: list[str]


def plan_vocoder(
    voice: Config,
    overrides: Keys,
    machine: Machine,
    *,
    seconds: float | None,
    begun_in: Path,
    start: Path | None = None,
    minutes_on_the_base: float | None = None,
) -> VocoderPlan:
    """For a build, which leaves it so many `seconds`. One that has begun keeps its size.

    `start` is the voice that the build began from. If that is the base voice, the length follows
    from the minutes of speech.
    """
    earlier, begun = _vocoder_of(start) if start else None, _newest(begun_in)
    keys = _keys(voice, machine)
    has_much_speech = (minutes_on_the_base or 0) >= _SPEECH_MINUTES_FOR_THE_LARGE
    outgrows_the_base = has_much_speech and _size_for(machine, seconds)[0] == "large"
    if "vocoder.size" in overrides:
        size, why = overrides["vocoder.size"], "as --set asks"
    elif begun:
        size, why = begun.config.size, "it has begun so"
    elif earlier and earlier.bands == voice.audio.num_mels and not outgrows_the_base:
        size, why = earlier.config.size, "that is the size of the one to start from"
    else:
        size, why = _size_for(machine, seconds)
    keys["vocoder"] |= {"size": size}
    if size == "large" and machine.gpus and machine.gpu_memory_gb < _GIGABYTES_FOR_A_LARGE_BATCH:
        keys["batch_size"] //= 2
    config = parse(VocoderRunConfig, keys, overrides, "The vocoder's config").config
    reasons = [f"The {size} vocoder, on {counted(config.training.batch_size, 'crop')}: {why}."]
    if earlier is None or not earlier.fits(config):
        if start and not begun:
            reasons.append("It starts from nothing, as the earlier voice has none of that shape.")
        return VocoderPlan(config, None, reasons)
    if minutes_on_the_base is not None:
        keys = laid_over(keys, read_recipe("vocoder_from_base"))
        steps = _STEPS_ON_THE_BASE * math.sqrt(minutes_on_the_base)
        keys["epochs"] = math.ceil(steps / config.vocoder.epoch_steps)
        config = parse(VocoderRunConfig, keys, overrides, "The vocoder's config").config
    return VocoderPlan(config, str(earlier.path), reasons)


def _size_for(machine: Machine, seconds: float | None) -> tuple[str, str]:
    if not machine.gpus:
        return "small", "the large one needs an NVIDIA GPU to learn in good time"
    needed = _MINUTES_FOR_THE_LARGE_ON_OLDER_GPUS
    needed = _MINUTES_FOR_THE_LARGE if machine.has_recent_gpus else needed
    if seconds is not None and seconds < 60 * needed:
        return "small", f"the large one would need an estimated {needed} minutes of its own"
    return "large", "there is a GPU, and time enough for it"


class _Earlier(NamedTuple):
    """A vocoder that exists."""

    path: Path
    config: VocoderConfig
    bands: int

    def fits(self, new: VocoderRunConfig) -> bool:
        own = (self.bands, self.config.size, self.config.has_waveform_critics)
        return own == (new.audio.num_mels, new.vocoder.size, new.vocoder.has_waveform_critics)


def _vocoder_of(voice: Path) -> _Earlier | None:
    if voice.suffix != ".safetensors":
        return _newest(vocoder_folder(voice))
    if not (voice.exists() and (found := load_slim_vocoder(voice))):
        return None
    stored = StoredVocoder.from_card(found.card, found.weights, voice)
    return _Earlier(voice, stored.config, stored.mels["num_mels"])


def _newest(folder: Path | None) -> _Earlier | None:
    if not (folder and folder.is_dir() and (found := RunFolder(folder).newest())):
        return None
    config = parse(VocoderRunConfig, found.checkpoint.config).config
    return _Earlier(found.path, config.vocoder, config.audio.num_mels)


def data_keys(voice: Config) -> Keys:
    """A vocoder learns from its voice's clips, and holds out the same."""
    return {key: value for key, value in asdict(voice.data).items() if key not in UNUSED_DATA_KEYS}


def _keys(voice: Config, machine: Machine) -> Keys:
    keys = read_recipe("vocoder") | data_keys(voice) | {"audio": asdict(voice.audio)}
    keys |= {"seed": voice.training.seed, "run_eval": voice.evaluation.run_eval}
    if machine.gpus:
        keys |= {"batch_size": _GPU_BATCH, "eval_minutes": _GPU_EVALUATION_MINUTES}
    return keys | {"precision": machine.precision_for("small")}


def vocoder_job(
    model_path: str | Path,
    out_path: str | Path | None = None,
    overrides: Keys | None = None,
    *,
    config_path: str | Path | None = None,  # of another trainer's checkpoint
    ranks: int = 1,
    **limits: Any,
) -> Job:
    """A job that begins a vocoder, or continues the one in its folder. `limits` are a `Job`'s."""
    model_path, overrides = Path(model_path).absolute(), dict(overrides or {})
    if refused := [key for key in UNUSED_DATA_KEYS if key in overrides]:
        raise ConfigError(f"--set: {refused[0]} has no effect on a vocoder. Leave it out.")
    voice = open_weights(model_path, config_path, new_run=True).spec.config
    folder = _folder(model_path, out_path)
    machine = Machine.detect(overrides.get("device", "auto"))
    keys = _keys(voice, machine)
    if not machine.gpus:
        keys["batch_size"] = max(_FEWEST_CROPS_PER_RANK, keys["batch_size"] // ranks)
    # As overrides, these also reach a continued run, whose voice may have been moved.
    overrides["voice_path"] = str(model_path)
    overrides["voice_config_path"] = config_path and str(Path(config_path).absolute())
    return Job(config_values=keys, folder=str(folder), overrides=overrides, **limits)


def _folder(model_path: Path, out_path: str | Path | None) -> Path:
    folder = Path(out_path) if out_path else vocoder_folder(model_path)
    if folder is None:
        raise ConfigError(
            f"{model_path} is not in a run folder of ours, so its vocoder needs a folder of its "
            "own. Give --out_path, and later speak with it through --vocoder_path."
        )
    if folder.is_file():
        raise ConfigError(f"--out_path: {folder} is a file. Give a new folder.")
    if folder.is_dir() and not RunFolder(folder).holds_a_run():
        others = [path.name for path in folder.iterdir() if not path.name.startswith(".")]
        if set(others) - {"train.log"}:
            raise ConfigError(f"{folder} holds other files. Give a new folder as --out_path.")
    return folder
