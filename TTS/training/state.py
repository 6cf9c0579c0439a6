"""Where a run stands. With the weights and the optimisers, this is all that resuming needs."""

from dataclasses import dataclass, field


@dataclass
class Position:
    step: int = 0
    epoch: int = 0
    batch: int = 0  # steps done in this epoch
    clock: int = 0  # of the schedule: steps x ranks
    r: int = 0  # this epoch's stage
    batch_size: int = 0
    bad_steps: int = 0  # in a row
    epoch_sums: dict[str, float] = field(default_factory=dict)  # of each loss, and "steps"
    last_evaluation: dict[str, float] = field(default_factory=dict)
    best_score: float | None = None
    best_scale: str = ""  # scores compare only on one scale: a loss depends on r

    def start_next_epoch(self) -> None:
        self.epoch, self.batch, self.epoch_sums = self.epoch + 1, 0, {}

    def add_losses(self, losses: dict[str, float]) -> None:
        for name, value in (losses | {"steps": 1}).items():
            self.epoch_sums[name] = self.epoch_sums.get(name, 0) + value

    @property
    def epoch_means(self) -> dict[str, float]:
        sums = self.epoch_sums
        return {name: value / sums["steps"] for name, value in sums.items() if name != "steps"}
