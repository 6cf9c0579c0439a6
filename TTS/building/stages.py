"""The two stages that train: each is an ordinary job, with its ranks and its part of the time."""

import logging
import math
import time
from dataclasses import dataclass, replace
from pathlib import Path

from TTS import base_voice
from TTS.building.clock import BuildClock
from TTS.building.ledger import Ledger, Stage, base_copy
from TTS.building.settings import split_overrides
from TTS.config.root import RootConfig
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.distributed.launcher import LaunchOptions, StoppedBeforeSaving
from TTS.errors import ConnectError, counted
from TTS.files import atomic_write
from TTS.plan import budget
from TTS.plan.acoustic import steps_in_all_epochs
from TTS.plan.budget import Budget
from TTS.plan.duration import expected_minutes
from TTS.plan.machine import FEWEST_STEPS_IN_AN_EPOCH, Keys, Machine, place
from TTS.plan.vocoder import VocoderPlan, data_keys, plan_vocoder
from TTS.synthesis.own_vocoder import FOLDER_NAME as VOCODER_FOLDER
from TTS.system.signals import Abandoned
from TTS.system.tuning import release_memory
from TTS.tasks.table import run_job
from TTS.training.job import Job
from TTS.training.result import RunResult

log = logging.getLogger(__name__)

_ENDINGS = {
    "time": "its time was up",
    "patience": "it had stopped improving",
    "steps": "its last epoch was done",
}
_SHORTEST_JOB_SECONDS = 0.1  # when the time is up, a job still makes one step and saves
_ENOUGH_OF_THE_PLAN = 0.75  # of the planned steps; with fewer, a voice was short of time
_USUAL_VOCODER_STEPS = 8000  # its patience lasts for 5,000
_STEPS_FOR_A_PACE = 100  # with fewer, the time is mostly that of starting


@dataclass
class Training:
    """The training that a ledger asks for, on this machine."""

    folder: Path
    ledger: Ledger
    machine: Machine
    clips: int  # to train on
    _ranks_cannot_connect: bool = False

    @property
    def planned_steps(self) -> int:
        return steps_in_all_epochs(self.ledger.acoustic_config(), self.clips)

    def budget(self, max_minutes: float) -> Budget:
        config, speech_minutes = self.ledger.acoustic_config(), self.ledger.speech_minutes
        return Budget(max_minutes, self.machine, config, self.planned_steps, speech_minutes)

    def reasons(self) -> list[str]:
        """What is left of the plan beside the acoustic model's config, and why."""
        acoustic, both = self._seconds()
        vocoder = None if acoustic is None or both is None else both - acoustic
        vocoder_plan = self._vocoder_plan(vocoder)
        reasons = [self._why_these_ranks(), *vocoder_plan.reasons]
        if acoustic is None or vocoder is None:
            return [*reasons, self._how_long(vocoder_plan.config)]
        shares = (
            f"The acoustic model gets up to {acoustic / 60:.1f} minutes, and the vocoder "
            f"{vocoder / 60:.1f} and whatever that leaves. The rest is for the scores."
        )
        return [*reasons, shares]

    def train_acoustic_model(self, clock: BuildClock) -> None:
        clock.begin("acoustic")
        ledger, config = self.ledger, self.ledger.acoustic_config()
        # From the base, a voice would overfit soon after its planned steps.
        times_the_plan = 1 if ledger.request.is_from_the_base else budget.MOST_TIMES_THE_PLAN
        if ledger.request.is_from_the_base and not base_copy(self.folder).exists():
            with atomic_write(base_copy(self.folder)) as file:
                file.write(base_voice.WEIGHTS.read_bytes())
        start = self._start()
        length = {
            "epochs": times_the_plan * ledger.intakes * config.training.epochs,
            "patience": budget.PATIENCE,
        }
        given = split_overrides(ledger.request.overrides).acoustic
        data = {key: ledger.config[key] for key in ("datasets", "held_out_clips")}
        job = Job(
            config_values=ledger.config,
            folder=str(self.folder),
            finetune_path=str(start) if start else None,
            overrides=ledger.changeable_keys() | data | self._length(config, length, given),
        )
        result = self._train("acoustic", job, config, self._seconds()[0], clock)
        made_too_few_steps = result.step < _ENOUGH_OF_THE_PLAN * self.planned_steps
        ledger.short_of_time = result.ending == "time" and made_too_few_steps
        ledger.minutes_for_the_plan = self._minutes_for_the_plan(result.step)
        clock.end(_in_words(result))

    def train_vocoder(self, clock: BuildClock) -> None:
        clock.begin("vocoder")
        ledger, both = self.ledger, self._seconds()[1]
        seconds = None if both is None else both - ledger.seconds["acoustic"]
        plan, given = self._vocoder_plan(seconds), split_overrides(ledger.request.overrides).vocoder
        # Its score wavers while it learns against the discriminators, so it uses a limit whole.
        patience = plan.config.evaluation.patience if seconds is None else None
        length = {"epochs": plan.config.training.epochs, "patience": patience}
        # As overrides, these also reach a continued run, whose voice or data may have been moved.
        places = data_keys(ledger.acoustic_config()) | {"voice_path": str(self.folder)}
        job = Job(
            config_values=plan.config.to_dict(),
            folder=str(self.folder / VOCODER_FOLDER),
            finetune_path=plan.finetune_path,
            overrides=places | given | self._length(plan.config, length, given),
        )
        clock.end(_in_words(self._train("vocoder", job, plan.config, seconds, clock)))

    def _seconds(self) -> tuple[float, float] | tuple[None, None]:
        """The time of the acoustic model and of both models, over all launches."""
        ledger = self.ledger
        if ledger.max_minutes is None:
            return None, None
        shares = self.budget(ledger.max_minutes)
        other = ledger.spent_outside_training
        return shares.acoustic_seconds(other), shares.training_seconds(other)

    def _minutes_for_the_plan(self, steps_made: int) -> int | None:
        ledger = self.ledger
        if not (ledger.short_of_time and ledger.max_minutes and steps_made >= _STEPS_FOR_A_PACE):
            return None
        needed = ledger.seconds["acoustic"] * self.planned_steps / steps_made
        return self.budget(ledger.max_minutes).limit_for(needed, ledger.spent_outside_training)

    def _vocoder_plan(self, seconds: float | None) -> VocoderPlan:
        request = self.ledger.request
        return plan_vocoder(
            self.ledger.acoustic_config(),
            split_overrides(request.overrides).vocoder,
            self.machine,
            seconds=seconds,
            begun_in=self.folder / VOCODER_FOLDER,
            start=self._start(),
            minutes_on_the_base=self.ledger.speech_minutes if request.is_from_the_base else None,
        )

    def _start(self) -> Path | None:
        """The file or folder of the voice that both models start from."""
        request, kept = self.ledger.request, base_copy(self.folder)
        if request.is_from_the_base:
            return kept if kept.exists() else base_voice.WEIGHTS
        return Path(request.finetune_path) if request.finetune_path else None

    def _how_long(self, vocoder: VocoderRunConfig) -> str:
        """Without a limit."""
        from_the_base = self.ledger.request.is_from_the_base
        most_steps = vocoder.training.epochs * vocoder.vocoder.epoch_steps
        vocoder_steps = min(most_steps, _USUAL_VOCODER_STEPS)
        minutes = expected_minutes(self.budget(math.inf), self.clips, vocoder_steps)
        about = (
            f"With no --max_minutes, this will take about {counted(math.ceil(minutes), 'minute')}"
        )
        return f"{about}." if from_the_base else f"{about}, or longer if the voice improves still."

    def _why_these_ranks(self) -> str:
        ranks = place(self.ledger.acoustic_config(), self.machine, self.clips).ranks
        gpus = len(self.machine.gpus)
        if ranks < gpus:
            return (
                f"{ranks} of the {gpus} GPUs: with more, an epoch would have under "
                f"{FEWEST_STEPS_IN_AN_EPOCH} steps."
            )
        if self.machine.cpu_measurement:
            return self.machine.cpu_measurement
        if ranks == 1:
            return "One rank."
        if gpus:
            return f"{counted(ranks, 'rank')}, each with a GPU and a whole batch."
        return f"{counted(ranks, 'rank')} share each batch, as they use cores better than threads."

    def _length(self, config: RootConfig, keys: Keys, given: Keys) -> Keys:
        """What ends a run and how often it is saved, unless the user has said."""
        if self.ledger.max_minutes is not None:
            often = self.budget(self.ledger.max_minutes).save_minutes(config.run.save_minutes)
            keys = keys | {"save_minutes": often}
        return {key: given.get(key, value) for key, value in keys.items()}

    def _train(
        self, stage: Stage, job: Job, config: RootConfig, seconds: float | None, clock: BuildClock
    ) -> RunResult:
        """Run a stage that has `seconds` over all launches."""
        if seconds is not None:
            minutes = max(seconds, _SHORTEST_JOB_SECONDS) / 60
            job = replace(job, max_minutes=minutes, spent_minutes=self.ledger.seconds[stage] / 60)
        release_memory()
        ranks, keys = place(config, self.machine, self.clips, alone=self._ranks_cannot_connect)
        options = LaunchOptions(nproc=ranks) if ranks > 1 else None
        try:
            placed = replace(job, overrides=job.overrides | keys)
            result = run_job(placed, options, on_progress=clock.note)
        except ConnectError as error:
            log.warning("%s\nThe build goes on with one rank.", error)
            self._ranks_cannot_connect = True
            return self._train(stage, replace(job, started=time.time()), config, seconds, clock)
        except StoppedBeforeSaving:
            raise Abandoned from None
        assert result is not None, "a build runs on one machine"
        if result.ending == "stopped":
            raise Abandoned
        return result


def _in_words(result: RunResult) -> str:
    return f"at step {result.step:,}, when {_ENDINGS[result.ending]}"
