"""What a build keeps in `.build/`: its request, its plan, and the time that it has spent."""

import json
import logging
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, get_args

import pydantic

from TTS import base_voice
from TTS.building.request import Request
from TTS.building.settings import CHANGEABLE_KEYS, is_among, split_overrides
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import read_metrics
from TTS.checkpoint.spec import require_version
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.config.syntax import read_document
from TTS.errors import TTSError
from TTS.evaluation.judgement import SCORES_FILE
from TTS.files import read_json, write_text
from TTS.plan.budget import MOST_TIMES_THE_PLAN
from TTS.plan.machine import undivided
from TTS.synthesis.own_vocoder import FOLDER_NAME as VOCODER_FOLDER

log = logging.getLogger(__name__)

WORK_FOLDER = ".build"  # inside the output, which it marks as a build's
FORMAT_VERSION = 1

Stage = Literal["check", "acoustic", "vocoder", "scores"]
STAGES: tuple[Stage, ...] = get_args(Stage)


@dataclass(kw_only=True)
class Ledger:
    """All that a later launch needs, besides the two runs' own folders."""

    request: Request
    max_minutes: float | None
    config: dict[str, Any]  # the acoustic model's, before its batch is divided among ranks
    speech_minutes: float
    seconds: dict[Stage, float] = field(default_factory=lambda: dict.fromkeys(STAGES, 0.0))
    endings: dict[Stage, str] = field(default_factory=dict)  # why each finished stage ended
    # A ledger may lack the rest.
    clips_fingerprint: str | None = None  # of the recordings and texts that were taken in
    intakes: int = 1  # how often the data was new. Each time allows as many epochs again.
    short_of_time: bool = False  # the limit ended the acoustic model well before its planned steps
    minutes_for_the_plan: int | None = None  # the limit that would then fit them, at its pace

    @property
    def spent(self) -> float:
        return sum(self.seconds.values())

    @property
    def spent_outside_training(self) -> float:
        return self.seconds["check"] + self.seconds["scores"]

    @property
    def is_finished(self) -> bool:
        return "scores" in self.endings

    def acoustic_config(self) -> Config:
        return parse(Config, self.config, self.changeable_keys()).config

    def changeable_keys(self) -> dict[str, Any]:
        """The acoustic model's other overrides are part of the stored config."""
        given = self.request.overrides
        return {key: value for key, value in given.items() if is_among(key, CHANGEABLE_KEYS)}

    def reopen(self, first: Stage) -> None:
        """This stage and the later ones have work to do again."""
        self.endings = {
            s: self.endings[s] for s in STAGES[: STAGES.index(first)] if s in self.endings
        }

    def save(self, folder: Path) -> None:
        values = {"format_version": FORMAT_VERSION} | asdict(self)
        write_text(ledger_path(folder), json.dumps(values, indent=1, default=str))


def ledger_path(folder: Path) -> Path:
    return folder / WORK_FOLDER / "ledger.json"


def base_copy(folder: Path) -> Path:
    """A build keeps the base voice that it began from, as a later release may have another."""
    return folder / WORK_FOLDER / "base.safetensors"


def read_ledger(folder: Path) -> Ledger | None:
    """None if it is missing or damaged. One from a later release is refused."""
    try:
        values = read_json(path := ledger_path(folder))
    except TTSError:
        return None
    if not isinstance(values, dict) or not isinstance(values.get("format_version"), int):
        return None
    require_version(values, FORMAT_VERSION, path)
    try:
        ledger = pydantic.TypeAdapter(Ledger).validate_json(json.dumps(values), strict=True)
        config = ledger.acoustic_config()
    except (pydantic.ValidationError, TTSError):
        return None
    return ledger if config.data.datasets and ledger.seconds.keys() == set(STAGES) else None


def rebuilt_ledger(folder: Path, request: Request, max_minutes: float | None) -> Ledger:
    """What the two runs' own files tell. The command at hand stands in for the first one."""
    log.warning("%s is missing or damaged, so it is rebuilt from the folder.", ledger_path(folder))
    run = RunFolder(folder)
    found = run.newest()
    stored = found.checkpoint.config if found else read_document(run.config).values
    setting = found.checkpoint.training["setting"] if found else {}
    cpu_ranks = setting["ranks"] if setting.get("device") == "cpu" else 1
    config = parse(Config, stored).config
    keys = undivided(config, cpu_ranks)
    if not base_copy(folder).exists():
        keys["epochs"] = max(1, config.training.epochs // MOST_TIMES_THE_PLAN)
    config = parse(Config, stored | keys, split_overrides(request.overrides).acoustic).config
    if request.finetune_path == base_voice.NO_VOICE:
        request = replace(request, finetune_path=None)
    elif base_copy(folder).exists():
        request = replace(request, finetune_path=base_voice.NAME)
    ledger = Ledger(
        request=request, max_minutes=max_minutes, config=config.to_dict(), speech_minutes=0
    )
    scores = folder / SCORES_FILE
    scored_at = scores.stat().st_mtime if scores.exists() else 0
    runs: dict[Stage, Path] = {"acoustic": folder, "vocoder": folder / VOCODER_FOLDER}
    last_step_at = 0.0
    for stage, path in runs.items():
        steps = [row for row in read_metrics(RunFolder(path).metrics) if row["phase"] == "train"]
        ledger.seconds[stage] = sum(row["step_time"] + row["loader_time"] for row in steps)
        if steps:
            last_step_at = max(last_step_at, steps[-1]["time"])
            ledger.endings[stage] = f"at step {steps[-1]['step']:,}"
    if scored_at > last_step_at:
        ledger.endings["scores"] = "done"
    else:  # The trainer will tell whether work is left.
        ledger.endings = {}
    return ledger
