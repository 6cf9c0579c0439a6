"""How a build divides its time. Times are seconds of wall time, unless called core-seconds."""

import math
from dataclasses import dataclass, replace

from TTS.config.schema import Config
from TTS.languages import whisper_code
from TTS.plan.machine import USUAL_CPU_RANKS, Machine

# On a CPU, the vocoder learns most of what it can in this time, and the acoustic model gains on.
_VOCODER_SECONDS = 360
_LEAST_SHARE, _MOST_VOCODER_SHARE = 0.2, 0.45  # of the time for training

# Estimates for a GPU, where a step waits mostly for the launches of the decoder's kernels.
_GPU_SECONDS_PER_STEP = {"tiny": 0.05, "small": 0.06, "standard": 0.15}
_TIMES_SLOWER_BEFORE_AMPERE = 3
_GPU_TIMES_THE_PLAN = 3  # of the planned steps are given time; patience may end the run sooner

# Before its first step, the vocoder labels the pitch and teacher-forces the corpus.
LAUNCH_SECONDS = 8
_VOCODER_CORE_SECONDS_PER_SPEECH_MINUTE = 0.7

# The final scores take a sentence for each minute of the limit, within these bounds.
_FEWEST_SENTENCES, _MOST_SENTENCES = 12, 32
_SCORING_SECONDS = 24  # to load the judges and the recogniser, for the likeness and the report
_CORE_SECONDS_PER_SENTENCE, _CORE_SECONDS_PER_WHISPER_SENTENCE = 3.0, 7.0  # with its recording
_MOST_SCORING_CORES = 4
MOST_SCORING_SHARE = 0.25  # of the limit; a score that takes longer is left out

# The acoustic model ends after so many evaluations without a better score, even with time left.
PATIENCE = 5
MOST_TIMES_THE_PLAN = 10  # or at the latest after this multiple of the epochs of `tts init`

_LIMITS_TO_ADVISE = range(5, 14 * 24 * 60, 5)  # minutes

_SAVES_IN_A_BUILD = 30  # a kill loses about one such part of the limit at most
_LEAST_SAVE_MINUTES = 0.1


def gpu_seconds(model_size: str, steps: float, machine: Machine) -> float:
    """An estimate, which no card has confirmed."""
    slowness = 1 if machine.has_recent_gpus else _TIMES_SLOWER_BEFORE_AMPERE
    return steps * _GPU_SECONDS_PER_STEP[model_size] * slowness


def sentences_to_score(max_minutes: float | None) -> int:
    wanted = math.inf if max_minutes is None else max_minutes
    return int(min(_MOST_SENTENCES, max(_FEWEST_SENTENCES, wanted)))


@dataclass(frozen=True)
class Budget:
    """The shares of a build that has a limit."""

    max_minutes: float
    machine: Machine
    config: Config
    planned_steps: int
    speech_minutes: float

    @property
    def scoring_seconds(self) -> float:
        """The time that is kept for the scores, the sample and the report."""
        with_whisper = whisper_code(self.config.text.phoneme_language) != "en"
        each = _CORE_SECONDS_PER_WHISPER_SENTENCE if with_whisper else _CORE_SECONDS_PER_SENTENCE
        cores = min(self.machine.cores, _MOST_SCORING_CORES)
        needed = _SCORING_SECONDS + each * sentences_to_score(self.max_minutes) / cores
        return min(needed, MOST_SCORING_SHARE * 60 * self.max_minutes)

    def training_seconds(self, other_seconds: float) -> float:
        """The time for both models, after so much has gone to checking and to earlier scores."""
        return max(0.0, 60 * self.max_minutes - other_seconds - self.scoring_seconds)

    def acoustic_seconds(self, other_seconds: float) -> float:
        """The vocoder gets the rest, and whatever the acoustic model leaves unused."""
        training = self.training_seconds(other_seconds)
        if self.machine.gpus:
            steps = _GPU_TIMES_THE_PLAN * self.planned_steps
            wanted = gpu_seconds(self.config.model.model_size, steps, self.machine)
            wanted = min(wanted, (1 - _LEAST_SHARE) * training)
        else:
            for_vocoder = max(_VOCODER_SECONDS, _LEAST_SHARE * training)
            wanted = training - min(for_vocoder, _MOST_VOCODER_SHARE * training)
        labelling = _VOCODER_CORE_SECONDS_PER_SPEECH_MINUTE * self.speech_minutes
        labelling /= min(self.machine.cores, USUAL_CPU_RANKS)
        fits_the_vocoder = training - 2 * LAUNCH_SECONDS - labelling
        return max(min(wanted, fits_the_vocoder), _LEAST_SHARE * training)

    def limit_for(self, acoustic_seconds: float, other_seconds: float) -> int | None:
        """The lowest round limit, in minutes, that gives the acoustic model so much time."""
        for minutes in _LIMITS_TO_ADVISE:
            longer = replace(self, max_minutes=minutes)
            if longer.acoustic_seconds(other_seconds) >= acoustic_seconds:
                return minutes
        return None

    @property
    def least_further_seconds(self) -> float:
        """A finished build goes on only if its limit leaves it this long."""
        return 4 * LAUNCH_SECONDS + self.scoring_seconds

    def save_minutes(self, usual: float | None) -> float:
        often_enough = max(_LEAST_SAVE_MINUTES, self.max_minutes / _SAVES_IN_A_BUILD)
        return min(usual or math.inf, often_enough)
