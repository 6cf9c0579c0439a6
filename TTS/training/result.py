"""What a run tells its caller: how far it has come, and in the end why it is over."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

# "steps" stands for both `epochs` and `--max_steps`, and "stopped" for a signal.
Ending = Literal["steps", "time", "patience", "stopped"]


@dataclass(frozen=True)
class RunProgress:
    step: int
    seconds_left: float  # at this launch's pace, until the first of the run's limits
    verdict: str | None  # of this launch's last evaluation


@dataclass(frozen=True)
class RunResult:
    """The run's last step is saved in its folder, however it ended."""

    folder: Path
    step: int
    ending: Ending

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> "RunResult":
        return cls(Path(values["folder"]), values["step"], values["ending"])
