"""Long examples, made by putting clips end to end.

They teach a voice to keep its place in a long sentence, however short its clips are. The clips
keep their own marks, so that a comma is never learned with the tune of a full stop.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import cycle

import numpy as np

from TTS.config.schema import Config
from TTS.data.corpus import Clip, seconds
from TTS.data.sampler import Shards

STEPS_FOR_EACH_JOINED_ONE = 20
_LONGEST_SECONDS = 30  # this binds where a character is a whole syllable, as in Chinese
_LONG_TRANSCRIPT = 98  # the percentile: a voice has not learned the length of a rare few


def longest_text(clips: Sequence[Clip], config: Config) -> int:
    """The characters that a voice learns to speak in one go."""
    return max(_long_transcript(clips), _joined_characters(clips, config))


def chains_of(clips: Sequence[Clip], config: Config) -> list[list[int]]:
    """The clip numbers of each long example. Its clips are one speaker's, in a seeded order."""
    wanted = _joined_characters(clips, config)
    if wanted <= _long_transcript(clips):
        return []
    by_speaker, chains = defaultdict(list), []
    for index in np.random.default_rng(config.training.seed).permutation(len(clips)).tolist():
        by_speaker[clips[index].entry.speaker].append(index)
    for indices in by_speaker.values():
        # A speaker's last chain goes on with the first clips again.
        following, unused = cycle(indices), len(indices)
        while unused > 0:
            chain, characters = list[int](), 0
            # A chain ends as near as it can to the wanted length.
            while not chain or characters + characters / len(chain) / 2 < wanted:
                chain.append(next(following))
                characters += len(clips[chain[-1]].entry.text) + 1
            chains.append(chain)
            unused -= len(chain)
    return chains


def with_joined_steps(
    steps: list[Shards], frames: np.ndarray, clips: int, *, seed: int, epoch: int, batch_size: int
) -> list[Shards]:
    """An epoch's steps, with some on long examples among them.

    `frames` has the lengths of the `clips` single clips, and after them those of the chains. A
    joined step has no more frames than a batch of the longest clips, unless one chain has.
    """
    if len(frames) == clips:
        return steps
    random = np.random.default_rng([seed, epoch, clips])
    size = max(1, batch_size * int(frames[:clips].max()) // int(frames[clips:].max()))
    mixed = []
    for number, shards in enumerate(steps, epoch * len(steps) + 1):
        mixed.append(shards)
        if number % STEPS_FOR_EACH_JOINED_ONE == 0:
            mixed.append([random.integers(clips, len(frames), size) for _ in shards])
    return mixed


def _long_transcript(clips: Sequence[Clip]) -> int:
    return int(np.percentile([len(clip.entry.text) for clip in clips], _LONG_TRANSCRIPT))


def _joined_characters(clips: Sequence[Clip], config: Config) -> int:
    characters = sum(len(clip.entry.text) for clip in clips)
    pace = characters / sum(seconds(clip.mel, config) for clip in clips)
    return min(config.data.joined_characters, int(pace * _LONGEST_SECONDS))
