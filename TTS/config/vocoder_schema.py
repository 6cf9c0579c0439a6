"""The whole config of a vocoder's run, which `tts train-vocoder` writes from the voice's."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from TTS.config.root import RootConfig
from TTS.config.sections.audio import AudioConfig
from TTS.config.sections.data import DataConfig
from TTS.config.sections.evaluation import EvaluationSchedule
from TTS.config.sections.run import RunConfig
from TTS.config.sections.training import LoopConfig, OptimizerConfig
from TTS.config.sections.vocoder import ServedVoice, VocoderConfig


@dataclass(frozen=True, kw_only=True)
class VocoderRunConfig(RootConfig):
    """`audio` and `vocoder` are blocks in the file; the other sections' keys are top-level."""

    KIND = "vocoder"
    BLOCKS = ("audio", "vocoder")

    run: RunConfig = field(default_factory=RunConfig)
    voice: ServedVoice = field(default_factory=ServedVoice)
    data: DataConfig = field(default_factory=DataConfig)
    audio: AudioConfig = field(default_factory=AudioConfig)
    vocoder: VocoderConfig = field(default_factory=VocoderConfig)
    training: LoopConfig = field(default_factory=LoopConfig)
    optimizer: OptimizerConfig = field(default_factory=OptimizerConfig)
    evaluation: EvaluationSchedule = field(default_factory=EvaluationSchedule)

    def conflicts(self) -> Iterator[tuple[str, str]]:
        if self.audio.sample_rate / self.audio.hop_length > 1000:
            yield "audio.hop_length", "is under a millisecond, which is too short for a vocoder."
