"""How far free-running speech is from the recordings of the same texts, with no recogniser.

The teacher-forced loss is lowest long before a voice stops getting better, since it only asks for
the next frame after true ones. This measure hears the speech as a user will get it.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from scipy.spatial.distance import cdist

_NOT_STOPPING = 0.25  # added for a sentence that does not end by itself


def warped_distance(spoken: np.ndarray, recorded: np.ndarray) -> float:
    """The mean absolute difference between two mels (T, M), along their best time warp.

    A diagonal move counts twice, so that every path has the same total weight and no frame of
    either mel is left out. Skipped and repeated words therefore both cost.
    """
    costs = cdist(spoken, recorded, "cityblock") / spoken.shape[1]
    above = np.full(len(recorded) + 1, np.inf)  # best totals of the row before, after a border cell
    above[0] = 0
    for row in costs:
        entering = np.minimum(above[1:] + row, above[:-1] + 2 * row)
        # Moves along the row are a running minimum, once the row's own costs are taken out.
        along = np.cumsum(row)
        above = np.concatenate([[np.inf], along + np.minimum.accumulate(entering - along)])
    return float(above[-1]) / (len(spoken) + len(recorded))


def speech_distance(
    spoken: Sequence[np.ndarray], recorded: Sequence[np.ndarray], stopped: Sequence[bool]
) -> float:
    """The mean over sentences, in units of the recordings' own spread in each band."""
    spread = np.concatenate(recorded).std(0).clip(min=1e-3)
    return fmean(
        warped_distance(ours / spread, theirs / spread) + (0 if ended else _NOT_STOPPING)
        for ours, theirs, ended in zip(spoken, recorded, stopped, strict=True)
    )
