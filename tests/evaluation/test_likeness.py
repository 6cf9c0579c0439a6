"""Speaker likeness, pitch spread and speaking rate, on sounds whose answers are known."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import SHARED, needs_shared

from TTS.audio.io import read_audio, resample, write_wav
from TTS.evaluation.delivery import pitch_spread, speaking_rate
from TTS.evaluation.likeness import Likeness, Rendition
from TTS.evaluation.prompts import Prompt
from TTS.evaluation.speaker_encoder import SpeakerEncoder

RATE = 22050


@pytest.fixture(scope="module")
def encoder():
    return SpeakerEncoder()


@pytest.fixture(scope="module")
def spec(trained):
    return trained.voice().spec


def prompts_of(folder, count, speaker=None):
    paths = sorted(folder.glob("wavs/*"))[:count]
    return [Prompt(f"Clip {'a' * index}.", "", speaker, path) for index, path in enumerate(paths)]


def takes_of(prompts):
    return [Rendition(prompt, read_audio(prompt.recording).wave) for prompt in prompts]


def hum(semitones):
    """Two seconds whose pitch swings by so much to each side of 150 Hz."""
    swing = semitones * np.sin(2 * np.pi * np.arange(2 * RATE) / RATE)
    phase = 2 * np.pi * np.cumsum(150 * 2 ** (swing / 12)) / RATE
    return sum(0.2 / n * np.sin(n * phase) for n in range(1, 6)).astype(np.float32)


def test_pitch_spread_is_the_deviation_in_semitones():
    assert pitch_spread([hum(4)], RATE) == pytest.approx(4 / 2**0.5, rel=0.05)
    assert pitch_spread([hum(0)], RATE) < 0.1
    assert pitch_spread([np.zeros(RATE, np.float32), np.zeros(9, np.float32)], RATE) is None


def test_speaking_rate_counts_spoken_letters_and_no_silence_at_the_ends():
    rate = speaking_rate(["Take 12!"], [np.pad(hum(0), RATE)], RATE, "en-us")
    assert rate == pytest.approx(len("taketwelve") / 2, rel=0.03)


def test_a_vector_ignores_level_and_silence(encoder, corpus):
    ((_, wave),) = takes_of(prompts_of(corpus, 1))
    assert encoder(wave, RATE) @ encoder(np.pad(0.02 * wave, 2 * RATE), RATE) > 0.98
    assert np.isfinite(encoder(np.zeros(9, np.float32), RATE)).all()


def test_speakers_have_their_own_centres_and_too_few_recordings_give_no_figure(
    spec, encoder, corpus, tmp_path
):
    low = prompts_of(corpus, 6, "low")
    for prompt, wave in takes_of(low):
        write_wav(tmp_path / "wavs" / f"{prompt.recording.stem}.wav", resample(wave, 3, 2), RATE)
    high, rare = prompts_of(tmp_path, 6, "high"), prompts_of(corpus, 5, "rare")
    spec = replace(spec, speakers=("low", "high", "rare"))
    likeness = Likeness(spec, encoder, [low[0], high[0], rare[0]], [], low + high + rare)
    own = likeness.score(takes_of(low + high + rare))
    swapped = likeness.score(takes_of([replace(prompt, speaker="low") for prompt in high]))
    assert own.keys() == {"low", "high"} and likeness.lacking == {"rare": 5}
    assert swapped["low"]["likeness"] + 0.1 < min(own["low"]["likeness"], own["high"]["likeness"])


def test_a_recording_is_no_part_of_its_own_centre(spec, corpus):
    unrelated = {}

    def encoder(wave, _):
        return np.eye(6)[unrelated.setdefault(len(wave), len(unrelated))]

    recorded = prompts_of(corpus, 6)
    likeness = Likeness(spec, encoder, recorded, recorded, recorded)
    assert likeness.score(likeness.recordings)[None]["likeness"] == 0


@needs_shared
def test_a_real_speaker_is_told_from_other_women(spec, encoder):
    hers = prompts_of(SHARED / "kathleen", 16)
    likeness = Likeness(spec, encoder, hers[:1], [], hers)
    ceiling = likeness.score(likeness.recordings)[None]["likeness"]
    for name in ("kerstin", "ljspeech-32"):
        other = likeness.score(takes_of(prompts_of(SHARED / name, 2)))[None]["likeness"]
        assert other + 0.1 < 0.85 < ceiling
