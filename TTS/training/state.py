"""Where a run stands. With the weights and the optimisers, this is all that resuming needs."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

Cause = Literal["steps", "time", "patience"]


@dataclass
class Decay:
    """The last steps of a run, over which the rate falls in a straight line. See `decay.py`."""

    start: int  # the last step before the fall
    end: int  # the run's last step
    cause: Cause  # "steps" stands for both `epochs` and `--max_steps`
    height: float = 1.0  # the factor at `start`; under 1 if this cut an earlier decay short
    max_minutes: float | None = None  # these two are those of the job that planned it
    deadline: float | None = None
    concluded: bool = False  # the run has had its last evaluation

    def factor(self, step: int) -> float:
        """What the learning rate of a step after `start` is multiplied by."""
        return self.height * (self.end + 1 - step) / (self.end + 1 - self.start)


@dataclass
class TrainState:
    """The loop advances it, a task only reads it, and every checkpoint stores it."""

    step: int = 0  # steps done in the whole run
    epoch: int = 0
    batch: int = 0  # steps done in this epoch
    clock: int = 0  # steps times ranks, which schedules count so that they suit any number of ranks
    stage: dict[str, int] = field(default_factory=dict)  # what the task fixed for this epoch
    bad_steps: int = 0  # steps in a row that were not finite
    epoch_sums: dict[str, float] = field(default_factory=dict)  # of each loss, and "steps"
    decay: Decay | None = None
    # Only rank 0 keeps the rest up to date.
    last_evaluation: dict[str, float] = field(default_factory=dict)
    best_score: float | None = None
    best_scale: str = ""  # see `Criterion`
    stale_evaluations: int = 0  # since the best one

    def start_next_epoch(self) -> None:
        self.epoch, self.batch, self.epoch_sums = self.epoch + 1, 0, {}

    def add_losses(self, losses: dict[str, float]) -> None:
        for name, value in (losses | {"steps": 1}).items():
            self.epoch_sums[name] = self.epoch_sums.get(name, 0) + value

    @property
    def epoch_means(self) -> dict[str, float]:
        sums = self.epoch_sums
        return {name: value / sums["steps"] for name, value in sums.items() if name != "steps"}

    def to_dict(self) -> dict[str, Any]:
        """As checkpoints store it, with the stage's keys among the others."""
        values = asdict(self)
        return values.pop("stage") | values

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "TrainState":
        known = {option.name for option in fields(cls)}
        values = {key: value for key, value in stored.items() if key in known}
        values["stage"] = {key: value for key, value in stored.items() if key not in known}
        if values.get("decay"):
            values["decay"] = Decay(**values["decay"])
        return cls(**values)
