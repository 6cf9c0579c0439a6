"""What an alignment says about a sentence, with no recogniser."""

import math
from dataclasses import dataclass

import numpy as np

NEAR = 2  # tokens on each side of the peak that count as read: a step often spans several
SKIP = 4  # unread tokens in a row: about a word
BACK = 3  # tokens behind the furthest point so far, beyond which text is being read again


@dataclass(frozen=True)
class AlignmentScore:
    coverage: float  # share of tokens that the peak came near
    monotonicity: float  # share of steps that neither fall back nor leap
    focus: float  # mean share of attention near the peak
    skips: int
    repeats: int


def _runs(flags: np.ndarray) -> np.ndarray:
    """Lengths of the runs of True."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return edges[1::2] - edges[::2]


def score_alignment(alignment: np.ndarray) -> AlignmentScore:  # (S, L)
    alignment = np.nan_to_num(alignment)
    peaks = alignment.argmax(1)
    near = np.abs(np.arange(alignment.shape[1]) - peaks[:, None]) <= NEAR
    read = near.any(0)
    behind = np.maximum.accumulate(peaks) - peaks > BACK
    leaps = np.diff(peaks, prepend=0) > 2 * NEAR + SKIP
    return AlignmentScore(
        coverage=float(read.mean()),
        monotonicity=float(1 - (behind | leaps).mean()),
        focus=float((alignment * near).sum() / max(alignment.sum(), 1e-9)),
        skips=int((_runs(~read) >= SKIP).sum()),
        repeats=int((_runs(behind) >= 2).sum()),
    )


def durations(alignment: np.ndarray, r: int, frames: int) -> np.ndarray:
    """Frames for each token, by the likeliest path that reads every token in order.

    They sum to `frames`. A token gets none only if there are more tokens than frames.
    """
    tokens = alignment.shape[1]
    finer = math.ceil(tokens / frames)  # steps for each frame, so that every token can have one
    scores = np.log(np.nan_to_num(alignment) + 1e-8).repeat(r, 0)[:frames].repeat(finer, 0)
    best = np.where(np.arange(tokens) == 0, scores[0], -np.inf)
    moved = np.zeros(scores.shape, bool)
    for time in range(1, len(scores)):
        moved[time, 1:] = best[:-1] > best[1:]
        best[1:] = np.maximum(best[:-1], best[1:])
        best += scores[time]
    path, token = np.empty(len(scores), int), tokens - 1
    for time in reversed(range(len(scores))):
        path[time] = token
        token -= moved[time, token]
    return np.bincount(path[::finer], minlength=tokens)
