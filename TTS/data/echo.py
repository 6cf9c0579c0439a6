"""Noticing recordings with so much echo or noise that a voice cannot learn clear speech."""

import math
from collections import defaultdict
from statistics import median

import numpy as np

from TTS.config.schema import AudioConfig
from TTS.data.corpus import Clip, Corpus

# Dry speech falls by 20 dB or more when the mouth closes. An echo of two seconds leaves about 12.
_LEAST_FALL_DB = 15.0
_FALL_SECONDS = 0.058
_CLIPS_MEASURED = 20  # An echo is looked for in this many of each speaker's clips.
_FEWEST_CLIPS = 10
_MOST_SPEAKERS = 100


def fastest_fall(log_mel: np.ndarray, audio: AudioConfig) -> float:
    """The most dB by which the lower half of the bands falls within `_FALL_SECONDS`."""
    decibels = log_mel / audio.log_gain * 20 / math.log(10)
    level = decibels[:, : math.ceil(audio.num_mels / 2)].mean(axis=1)
    frames = math.ceil(_FALL_SECONDS * audio.sample_rate / audio.hop_length)
    return float(np.max(level[:-frames] - level[frames:], initial=0))


def echoing_speakers(corpus: Corpus, audio: AudioConfig) -> list[str]:
    """Those in whose typical clip the level never falls quickly."""
    clips_of: dict[str, list[Clip]] = defaultdict(list)
    for clip in corpus.clips:
        clips_of[clip.entry.speaker].append(clip)
    judged = [(name, clips) for name, clips in clips_of.items() if len(clips) >= _FEWEST_CLIPS]
    echoing = []
    for speaker, clips in judged[:_MOST_SPEAKERS]:
        sample = clips[:: math.ceil(len(clips) / _CLIPS_MEASURED)]
        falls = [fastest_fall(corpus.cache.read(clip.mel.key), audio) for clip in sample]
        if median(falls) < _LEAST_FALL_DB:
            echoing.append(speaker)
    return echoing
