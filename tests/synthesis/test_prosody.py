"""Speed and pitch, measured on the wave of a made-up vowel."""

import numpy as np
import pytest
import soxr
from scipy.linalg import solve_toeplitz
from scipy.signal import correlate, freqz, lfilter

from TTS import TTSError
from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig
from TTS.synthesis.prosody import Prosody, vocode_with
from TTS.synthesis.render import LEAD_IN
from TTS.vocoders.griffin_lim import GriffinLim

RATE, F0, FORMANTS = 22050, 147, (800, 2200)


def vowel():
    wave = (np.arange(RATE // 2) % (RATE // F0) == 0).astype(float)
    for hz in FORMANTS:
        radius = np.exp(-np.pi * 250 / RATE)
        wave = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hz / RATE), radius**2], wave)
    wave -= wave.mean()
    return (0.3 * wave / np.abs(wave).max()).astype(np.float32)


def autocorrelation(wave):
    return correlate(wave, wave)[len(wave) - 1 :]


def f0_of(wave):
    shortest, longest = RATE // 330, RATE // 70
    return RATE / (shortest + autocorrelation(wave)[shortest:longest].argmax())


def formants_of(wave):
    """The peaks of a two-resonance envelope, by linear prediction."""
    lags = autocorrelation(soxr.resample(wave, RATE, 7000).astype(float))[:7]
    hz, response = freqz(1, [1, *-solve_toeplitz(lags[:-1], lags[1:])], fs=7000)
    gain = np.abs(response)
    peaks = 1 + np.flatnonzero((gain[1:-1] > gain[:-2]) & (gain[1:-1] > gain[2:]))
    return sorted(hz[peaks[np.argsort(gain[peaks])[-2:]]])


@pytest.mark.parametrize("preemphasis", [0.0, 0.97])
@pytest.mark.parametrize(
    ("speed", "semitones"), [(0.25, 0), (4, 0), (1, 5), (1, -5), (1.5, 12), (0.75, -7)]
)
def test_speed_and_pitch_change_alone_and_the_formants_stay(speed, semitones, preemphasis):
    audio = AudioConfig(griffin_lim_iters=16, power=1.0, preemphasis=preemphasis)
    log_mel, vocoder = AudioProcessor(audio).log_mel(vowel()), GriffinLim(audio)
    usual = vocoder(log_mel)
    changed = vocode_with(Prosody(speed, semitones), vocoder, log_mel, audio)
    assert len(changed) == pytest.approx(len(usual) / speed, abs=audio.hop_length)
    assert f0_of(changed) == pytest.approx(F0 * 2 ** (semitones / 12), rel=0.03)
    assert formants_of(changed) == pytest.approx(formants_of(usual), rel=0.08)
    assert changed.std() == pytest.approx(usual.std(), rel=0.3)


def test_the_measure_would_notice_a_chipmunk():
    chipmunk = soxr.resample(vowel(), RATE * 2 ** (3 / 12), RATE)
    assert formants_of(vowel()) == pytest.approx(FORMANTS, rel=0.08)
    assert formants_of(chipmunk) != pytest.approx(FORMANTS, rel=0.08)


def test_a_vocoder_that_can_do_both_itself_is_asked_to(trained):
    class SourceFilter:
        def __call__(self, log_mel):
            raise AssertionError

        def render(self, log_mel, *, speed, semitones, accent):
            asked.append((speed, semitones))
            return np.full(1000, 0.1)

    voice, asked = trained.voice(), []
    voice.vocoder = SourceFilter()
    voice.speak("Hi", speed=2, pitch=-3)
    assert asked == [(2, -3)]


def test_speed_scales_the_pauses_and_the_timings_too(trained):
    voice = trained.voice()
    usual, fast = (voice.speak("Hi. You.", speed=speed) for speed in (1, 2))
    np.testing.assert_array_equal(usual.mel, fast.mel)
    for slow_word, fast_word in zip(usual.words, fast.words, strict=True):
        assert fast_word.end - LEAD_IN == pytest.approx((slow_word.end - LEAD_IN) / 2, abs=0.03)


@pytest.mark.parametrize(
    "options",
    [
        {"speed": 0.2},
        {"speed": float("nan")},
        {"pitch": 13},
        {"pitch": "2"},
        {"seed": 1.5},
        {"pause": -1},
        {"speaker": "anna"},
        {"style": {"0": 1}},
    ],
    ids=str,
)
def test_options_are_checked_before_anything_is_asked_for(trained, options):
    voice, (name,) = trained.voice(), options
    with pytest.raises(TTSError, match=name):
        voice.stream("Hi", **options)
    with pytest.raises(TTSError, match=name):
        voice.speak_each(["Hi"], **options)
