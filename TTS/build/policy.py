"""How a build divides its time and its machine. Every number that can be tuned is here.

Times are seconds of wall time, unless they are called core-seconds.
"""

import math
from collections.abc import Sequence

# The vocoder learns most of what it can in this time, and the acoustic model goes on gaining.
VOCODER_SECONDS = 360
LEAST_VOCODER_SHARE, MOST_VOCODER_SHARE = 0.2, 0.45  # of the time for training

# Before its first step, the vocoder labels the pitch and teacher-forces the corpus.
LAUNCH_SECONDS = 8
VOCODER_CORE_SECONDS_PER_SPEECH_MINUTE = 0.7
LEAST_ACOUSTIC_SHARE = 0.2  # however long that takes

# The final scores: a sentence for each minute of the limit, within these bounds.
FEWEST_SENTENCES, MOST_SENTENCES = 4, 32
# These are about twice what a quiet machine needs, so that a slower one still gets its scores.
SCORING_CORE_SECONDS = 55  # to load the judges and the recogniser, and to draw the report
CORE_SECONDS_PER_SENTENCE = 4.0
CORE_SECONDS_PER_WHISPER_SENTENCE = 12.0
SCORING_CORES = 2  # the judges and the recogniser work side by side
MOST_SCORING_SHARE = 0.25  # of the limit; a score that takes longer is left out
EXIT_SECONDS = 2.5  # to write the results and leave

# Without a limit, the acoustic model ends after so many evaluations without a better score.
PATIENCE = 5
MOST_TIMES_THE_PLAN = 10  # or at the latest after this multiple of the epochs of `tts init`
ENDLESS_EPOCHS = 1_000_000  # with a limit, the clock alone ends a stage

SAVES_IN_A_BUILD = 30  # a kill loses about one such part of the limit at most
LEAST_SAVE_MINUTES = 0.1

# One-thread ranks use cores better than threads do, but each has its own copy of the model.
MOST_CPU_RANKS = 2


def sentences_to_score(max_minutes: float | None) -> int:
    wanted = MOST_SENTENCES if max_minutes is None else int(max_minutes)
    return min(MOST_SENTENCES, max(FEWEST_SENTENCES, wanted))


def scoring_seconds(max_minutes: float, cores: int, *, with_whisper: bool) -> float:
    """The time that is kept for the scores, the sample and the report."""
    each = CORE_SECONDS_PER_WHISPER_SENTENCE if with_whisper else CORE_SECONDS_PER_SENTENCE
    core_seconds = SCORING_CORE_SECONDS + each * sentences_to_score(max_minutes)
    needed = core_seconds / min(cores, SCORING_CORES) + EXIT_SECONDS
    return min(needed, MOST_SCORING_SHARE * 60 * max_minutes)


def acoustic_seconds(training_seconds: float, speech_minutes: float, cores: int) -> float:
    """The acoustic model's part of the time for both models. A short build must fit the vocoder."""
    labelling = VOCODER_CORE_SECONDS_PER_SPEECH_MINUTE * speech_minutes / min(cores, MOST_CPU_RANKS)
    most = training_seconds - 2 * LAUNCH_SECONDS - labelling
    for_vocoder = max(VOCODER_SECONDS, LEAST_VOCODER_SHARE * training_seconds)
    for_vocoder = min(for_vocoder, MOST_VOCODER_SHARE * training_seconds)
    share = min(training_seconds - for_vocoder, most)
    return max(share, LEAST_ACOUSTIC_SHARE * training_seconds)


def least_further_seconds(max_minutes: float, cores: int, *, with_whisper: bool) -> float:
    """A finished build goes on only if a higher limit leaves it this long."""
    return 4 * LAUNCH_SECONDS + scoring_seconds(max_minutes, cores, with_whisper=with_whisper)


def save_minutes(max_minutes: float, usual: float | None) -> float:
    return min(usual or math.inf, max(LEAST_SAVE_MINUTES, max_minutes / SAVES_IN_A_BUILD))


def cpu_ranks(cores: int, threads: int | None, batch_sizes: Sequence[int]) -> int:
    """As many as the cores allow, and as divide every batch evenly."""
    most = max(1, min(MOST_CPU_RANKS, cores // (threads or 1)))
    return max(ranks for ranks in range(1, most + 1) if math.gcd(*batch_sizes) % ranks == 0)
