"""What every task's whole config has in common, so that one loader and one trainer serve all."""

from collections.abc import Iterator
from dataclasses import Field, asdict
from typing import Any, ClassVar

from TTS.config.sections.audio import AudioConfig
from TTS.config.sections.data import DataConfig
from TTS.config.sections.evaluation import EvaluationSchedule
from TTS.config.sections.run import RunConfig
from TTS.config.sections.training import LoopConfig, OptimizerConfig


class RootConfig:
    """The base of a frozen dataclass whose fields are the sections of a config file.

    It must declare the six sections below, and may add its own. The keys of a section stand at
    the top level of the file, unless the section is named in `BLOCKS`.
    """

    KIND: ClassVar[str]  # the value of the file's `model` key, and the kind of its checkpoints
    BLOCKS: ClassVar[tuple[str, ...]] = ("audio",)
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    run: RunConfig
    data: DataConfig
    audio: AudioConfig
    training: LoopConfig
    optimizer: OptimizerConfig
    evaluation: EvaluationSchedule

    def to_dict(self) -> dict[str, Any]:
        """The keys as a config file holds them."""
        sections = asdict(self)
        flat = {name: sections.pop(name) for name in self.BLOCKS}
        for section in sections.values():
            flat.update(section)
        flat.setdefault("model", self.KIND)
        return flat

    def conflicts(self) -> Iterator[tuple[str, str]]:
        """A task's own checks across keys. Yields (key, what is wrong and the remedy)."""
        yield from ()
