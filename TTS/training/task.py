"""What the trainer asks of a model. `TTS.tasks` holds the answers; tests/toy_task.py is small."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple

import torch

from TTS.checkpoint.envelope import Envelope
from TTS.checkpoint.folder import open_envelope
from TTS.config.load import parse
from TTS.config.root import RootConfig
from TTS.config.syntax import Document
from TTS.distributed.group import Ranks
from TTS.training.job import Job
from TTS.training.state import TrainState
from TTS.training.updater import Updater

if TYPE_CHECKING:
    from TTS.training.reporter import Reporter

Mode = Literal["new", "continue", "restore", "finetune"]


@dataclass(frozen=True)
class Start:
    """What a run starts from. Rank 0 reads it from disk and sends it to the others."""

    mode: Mode
    config: Any  # of the task's `config_type`
    checkpoint: Envelope | None
    earlier_config: Any = None  # the checkpoint's own


@dataclass(frozen=True)
class Setup:
    """What a task is built from."""

    job: Job
    start: Start
    ranks: Ranks
    device: torch.device
    cleanup: ExitStack  # closed when the run ends, however it ends


@dataclass(frozen=True)
class Epoch:
    """The plan of one epoch, which is the same on every rank."""

    steps: Sequence[Any]  # for each step, whatever `Task.batches` needs to make its batch
    stage: dict[str, int] = field(default_factory=dict)  # kept in the state and in each metrics row
    headline: str = ""  # printed as the epoch starts


class Criterion(NamedTuple):
    """What chooses the best model: the evaluation value of this name, the lower the better."""

    name: str
    scale: str  # scores compare only while this stays the same; it may become part of a file name


@dataclass(frozen=True)
class Findings:
    """What rank 0 alone adds to an evaluation."""

    scores: dict[str, float] = field(default_factory=dict)  # printed beside the losses
    measures: dict[str, float] = field(default_factory=dict)  # recorded, but not listed
    verdict: str | None = None
    grounds: str = ""  # printed after the verdict
    remark: str = ""  # printed below it


@dataclass(frozen=True)
class Setting:
    """What decides a run's course besides the config, as plain values that a resume compares."""

    # A change to one of the first two starts an interrupted epoch again.
    training_clips: str | None = None
    order: list[int] | None = None  # the config's keys that decide the order of the batches
    held_out_clips: str | None = None  # a change forgets the best score
    others: dict[str, Any] = field(default_factory=dict)  # a change is only reported, by this name

    _STORED_NAMES: ClassVar = ("training clips", "order", "held-out clips")

    def to_dict(self) -> dict[str, Any]:
        values = (self.training_clips, self.order, self.held_out_clips)
        return dict(zip(self._STORED_NAMES, values, strict=True)) | self.others

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Setting":
        others = dict(stored)
        training_clips, order, held_out_clips = (others.pop(n, None) for n in cls._STORED_NAMES)
        return cls(training_clips, order, held_out_clips, others)


class CarryOver(NamedTuple):
    """How much of a checkpoint's training still holds under the new config."""

    same_weights: bool = True  # if not, the optimisers and the best score start anew
    same_scores: bool = True  # if not, the best score is forgotten
    same_epoch: bool = True  # if not, an interrupted epoch starts again


class Task(ABC):
    """A model with its data, its losses and its evaluation. Every rank builds one.

    The constructor is the start-up stage. It may fill caches, for which the ranks wait hours if
    need be. torch is seeded just before it, and it must set `updater`.
    """

    config_type: ClassVar[type[RootConfig]]
    updater: Updater

    @abstractmethod
    def __init__(self, setup: Setup) -> None: ...

    @abstractmethod
    def plan(self, state: TrainState) -> Epoch:
        """The whole epoch that `state` is in. It must be pure, since a resume asks again."""

    @abstractmethod
    def batches(self, steps: Sequence[Any], state: TrainState) -> Iterator[Any]:
        """This rank's batch for each of the epoch's remaining steps."""

    @abstractmethod
    def train_step(self, batch: Any, state: TrainState) -> dict[str, float]:
        """Call `updater.update` for each learner that moves in step `state.step + 1`.

        Returns any further values for the step's row of metrics.
        """

    @abstractmethod
    def evaluate(self, state: TrainState) -> dict[str, float]:
        """Held-out losses. Every rank is asked, so they may share the work."""

    @abstractmethod
    def criterion(self, state: TrainState) -> Criterion:
        """Without `run_eval`, the name is looked up among the epoch's mean training losses."""

    @abstractmethod
    def describe(self, state: TrainState) -> dict[str, Any]:
        """Plain values that give the weights their meaning. Each checkpoint stores them."""

    @abstractmethod
    def setting(self) -> Setting:
        """Each checkpoint stores it, together with the ranks, the device and torch's version."""

    # The rest is optional.

    def judge(self, state: TrainState) -> Findings:
        """The slow half of an evaluation, on rank 0. A request to stop may abandon it."""
        return Findings()

    def settle(self, state: TrainState) -> None:
        """Work on rank 0 that is too slow for every save. It precedes evaluations and the end."""
        return

    def show_samples(self, state: TrainState, epoch: int, reporter: "Reporter") -> None:
        """Give audio and pictures to the reporter, on rank 0, after the evaluation of `epoch`."""
        return

    def show_batch(self, batch: Any, state: TrainState, reporter: "Reporter") -> None:
        """The same for a training batch, every `save_step` steps."""
        return

    def files_of(self, batch: Any) -> list[str]:
        """The recordings in a step, which are named if the step is not finite."""
        return []

    def split_further(self, batch: Any, state: TrainState) -> bool:
        """Memory ran out. Return true if another `train_step` on this batch would need less."""
        return False

    def take_over(self, start: Start, state: TrainState) -> CarryOver:
        """Load the weights of `start.checkpoint`, whose run has come as far as `state`."""
        assert start.checkpoint is not None
        self.updater.load_weights(start.checkpoint, averaged=start.mode == "finetune")
        return CarryOver()

    @classmethod
    def open_source(cls, path: Path, job: Job) -> Envelope:
        """The checkpoint that `--restore_path` or `--finetune_path` names."""
        return open_envelope(path)

    @classmethod
    def config_after(cls, earlier: Any, document: Document, overrides: Mapping[str, Any]) -> Any:
        """The config of a run that starts from such a checkpoint, whose own is `earlier`."""
        return parse(cls.config_type, document, overrides).announced()


Tasks = Mapping[str, type[Task]]  # by kind; the first serves a config that names none
