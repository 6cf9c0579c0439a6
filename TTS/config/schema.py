"""A whole config. The file is flat, as Mozilla TTS's was; `sections/` declares its keys.

Only the standard library is imported here, so that the model needs nothing but torch.
Defaults and size presets are part of the stored format: a released one never changes.
"""

from dataclasses import dataclass, field

from TTS.config.root import RootConfig
from TTS.config.sections.audio import AUDIO_PRESETS, AudioConfig
from TTS.config.sections.credits import Credits
from TTS.config.sections.data import DataConfig, DatasetConfig
from TTS.config.sections.evaluation import EvaluationConfig
from TTS.config.sections.loss import LossConfig
from TTS.config.sections.model import SIZES, ModelConfig, StyleConfig, Widths
from TTS.config.sections.run import RunConfig
from TTS.config.sections.text import Characters, Cleaner, TextConfig
from TTS.config.sections.training import DistributedConfig, OptimizerConfig, TrainingConfig

__all__ = [
    "AUDIO_PRESETS",
    "SIZES",
    "AudioConfig",
    "Characters",
    "Cleaner",
    "Config",
    "DataConfig",
    "DatasetConfig",
    "DistributedConfig",
    "EvaluationConfig",
    "LossConfig",
    "ModelConfig",
    "OptimizerConfig",
    "RunConfig",
    "StyleConfig",
    "TextConfig",
    "TrainingConfig",
    "Widths",
]


@dataclass(frozen=True, kw_only=True)
class Config(RootConfig):
    """A Tacotron2 run. `BLOCKS` are blocks in the file; the other sections' keys are top-level."""

    KIND = "Tacotron2"
    BLOCKS = ("audio", "credits")

    run: RunConfig = field(default_factory=RunConfig)
    data: DataConfig = field(default_factory=DataConfig)
    audio: AudioConfig = field(default_factory=AudioConfig)
    text: TextConfig = field(default_factory=TextConfig)
    model: ModelConfig = field(default_factory=ModelConfig)
    training: TrainingConfig = field(default_factory=TrainingConfig)
    loss: LossConfig = field(default_factory=LossConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    evaluation: EvaluationConfig = field(default_factory=EvaluationConfig)
    credits: Credits = field(default_factory=Credits)
