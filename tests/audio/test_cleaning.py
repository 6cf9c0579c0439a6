"""Hum, rumble and steady noise are found and removed, and clean speech is left alone."""

import numpy as np
import pytest
import soundfile

from TTS.audio.cleaning import find_hum
from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig
from TTS.demo.espeak_voice import EspeakVoice
from TTS.plan.cleaning import plan_cleaning

RATE = 22050


@pytest.fixture(scope="module")
def speech():
    return np.pad(EspeakVoice()("Nobody had told me that the long road was closed."), RATE // 3)


def tones(speech, decibels, *hertz):
    time = np.arange(len(speech)) / RATE
    wave = sum(np.sin(2 * np.pi * f * time + f) / n for n, f in enumerate(hertz, 1))
    return wave / wave.std() * speech.std() * 10 ** (decibels / 20)


def hiss(speech, decibels):
    return np.random.default_rng(0).normal(0, speech.std() * 10 ** (decibels / 20), len(speech))


def cleaned(tmp_path, wave, **keys):
    soundfile.write(tmp_path / "a.wav", wave, RATE, "FLOAT")
    return AudioProcessor(AudioConfig(do_trim_silence=False, **keys)).load(tmp_path / "a.wav")


def decibels(wave, against):
    return 20 * np.log10(wave.std() / against.std())


@pytest.mark.config_key("audio.remove_hum")
@pytest.mark.parametrize("mains", [49.9, 60.07])
def test_hum_and_rumble_go_and_the_voice_stays(tmp_path, speech, mains):
    added = tones(speech, -25, mains, 2 * mains, 3 * mains) + tones(speech, -20, 17)
    clean = cleaned(tmp_path, speech, remove_hum=True)
    assert decibels(clean - speech, speech) < -25 and find_hum(speech, RATE) is None
    assert decibels(cleaned(tmp_path, speech + added, remove_hum=True) - clean, speech) < -38
    assert decibels(cleaned(tmp_path, speech + added) - speech, speech) > -20


@pytest.mark.config_key("audio.noise_reduction_db")
def test_noise_falls_in_the_pauses_by_no_more_than_is_asked(tmp_path, speech):
    noise, pause = hiss(speech, -30), slice(1000, RATE // 4)
    wave = cleaned(tmp_path, speech + noise, noise_reduction_db=12)
    assert -12.5 < decibels(wave[pause], noise[pause]) < -9
    assert decibels(wave - speech, noise) < -1


def test_the_plan_names_what_it_finds_and_yields_to_the_user(tmp_path, speech):
    def plan(wave, **overrides):
        soundfile.write(tmp_path / "a.wav", wave, RATE, "FLOAT")
        return plan_cleaning([tmp_path / "a.wav"], overrides)

    assert plan(speech + hiss(speech, -55)) == ({"remove_hum": False, "noise_reduction_db": 0}, [])
    at_home = speech + hiss(speech, -28) + tones(speech, -30, 60, 180)
    keys, reasons = plan(at_home)
    assert keys["remove_hum"] and keys["noise_reduction_db"] and "60 Hz hum" in reasons[0]
    assert plan(at_home, **{"audio.remove_hum": False, "audio.noise_reduction_db": 0})[1] == []
