"""Noticing clips that do not sound like the rest: another speaker, microphone or room.

This compares pitch and timbre, and is no speaker recogniser, so it only ever warns.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.spatial.distance import cdist

from TTS.preparation.clips import CutClip

OTHER_VOICE = "the voice sounds unlike the rest"

_MIN_CLIPS = 8
_SAMPLE = 300  # clips among which the main voice is sought
_MAIN_PERCENT = 40  # the main voice has at least this much of them
# How much the pitch and each timbre coefficient vary between the clips of one reader.
_USUAL_SPREAD = np.array([1.5, 5, 4, 4.5, 2.5, 2.5, 2, 2, 2, 2, 2, 2, 2])
_MIN_LIMIT = 6.0  # in those units, where a reader's own clips lie at about 3.5
_NEIGHBOURS = 3  # one clip's timbre also depends on its words, so neighbours are judged together
_FAR_FROM_MAIN = 2.0  # times the distance that is usual for the main voice
_FAR_ALONE = 1.6  # times further still, for a clip whose neighbours are ordinary


def unlike_the_rest(clips: Sequence[CutClip]) -> list[CutClip]:
    """`clips` are in the order in which they were spoken."""
    voiced = [clip for clip in clips if clip.voice]
    if len(voiced) < _MIN_CLIPS:
        return []
    voices = np.array([clip.voice for clip in voiced]) / _USUAL_SPREAD
    sample = voices[:: len(voices) // _SAMPLE + 1]
    between = cdist(sample, sample)
    reach = np.percentile(between, _MAIN_PERCENT, axis=1)
    most_typical = reach.argmin()
    main = sample[between[most_typical] <= reach[most_typical]]
    centre = main.mean(axis=0)
    usual = float(np.median(np.linalg.norm(main - centre, axis=1)))
    limit = max(_MIN_LIMIT, _FAR_FROM_MAIN * usual)
    distances = np.linalg.norm(voices - centre, axis=1)
    with_neighbours = ndimage.median_filter(distances, _NEIGHBOURS, mode="mirror")
    is_far = (np.minimum(distances, with_neighbours) > limit) | (distances > _FAR_ALONE * limit)
    return [clip for clip, far in zip(voiced, is_far, strict=True) if far]
