from dataclasses import replace

import librosa
import numpy as np
import pytest
import scipy
import soundfile

from TTS.audio.io import BadAudio, read_audio, write_wav
from TTS.audio.mel_scale import mel_filters
from TTS.audio.normalization import Normalizer, Statistics
from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig
from TTS.errors import ConfigError
from TTS.vocoders.griffin_lim import GriffinLim

CONFIG = AudioConfig(do_trim_silence=False)


def tone(rate=22050):
    return 0.4 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate)


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "channels"),
    [
        ("a.wav", "PCM_U8", 22050, 1),
        ("a.wav", "PCM_24", 48000, 2),
        ("a.wav", "PCM_32", 16000, 1),
        ("a.wav", "FLOAT", 44100, 3),
        ("a.flac", "PCM_16", 22050, 1),
        ("a.ogg", "VORBIS", 44100, 2),
    ],
)
def test_every_format_gives_the_same_wave(tmp_path, name, subtype, rate, channels):
    soundfile.write(tmp_path / name, np.tile(tone(rate)[:, None], channels), rate, subtype)
    wave = AudioProcessor(CONFIG).load(tmp_path / name)
    assert len(wave) == pytest.approx(22050, abs=100 if subtype == "VORBIS" else 0)
    np.testing.assert_allclose(wave[500:21500], tone()[500:21500], atol=0.02)


def test_bad_audio_is_named(tmp_path):
    path, processor = tmp_path / "a.wav", AudioProcessor(replace(CONFIG, resample=False))
    for samples, rate, reason in [
        (tone() * 0, 22050, "silent"),
        (tone()[:0], 22050, "no samples"),
        (tone()[:220], 22050, "too short"),
        (tone() * np.nan, 22050, "NaN"),
        (tone(), 16000, "16000 Hz"),
    ]:
        soundfile.write(path, samples, rate, "FLOAT")
        with pytest.raises(BadAudio, match=reason):
            processor.load(path)
    for content, reason in [
        (path.read_bytes()[:9000], "truncated"),
        (b"", "empty"),
        (b"hi", "decoded"),
    ]:
        path.write_bytes(content)
        with pytest.raises(BadAudio, match=reason):
            read_audio(path)


def test_trimming_and_levelling(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.pad(tone(), 20000), 22050)
    wave = AudioProcessor(AudioConfig(do_sound_norm=True)).load(tmp_path / "a.wav")
    assert 22050 <= len(wave) < 22050 + 1500
    assert np.abs(wave).max() == pytest.approx(0.9)


def test_range_normalisation():
    levels = np.array([[-120.0, -80, -30, 20]])
    np.testing.assert_allclose(Normalizer(CONFIG).normalize(levels), [[-4, -4, 0, 4]])
    loose = Normalizer(replace(CONFIG, symmetric_norm=False, clip_norm=False, max_norm=1.0))
    np.testing.assert_allclose(loose.normalize(levels), [[-0.4, 0, 0.5, 1]])
    np.testing.assert_allclose(loose.denormalize(loose.normalize(levels)), levels)


def test_statistics(tmp_path):
    mels = np.random.default_rng(0).normal(-30, 9, (2, 50, 80))
    path, config = tmp_path / "s.json", replace(CONFIG, stats_path="s.json")
    Statistics.measure(mels).save(path, config)
    normalised = Normalizer(config, Statistics.load(path, config)).normalize(np.concatenate(mels))
    np.testing.assert_allclose([normalised.mean(0), normalised.std(0) - 1], 0, atol=1e-5)
    with pytest.raises(ConfigError, match="mel_fmax"):
        Statistics.load(path, replace(config, mel_fmax=7000.0))


@pytest.mark.parametrize(
    "keys", [{}, {"preemphasis": 0.97, "log_func": "np.log", "spec_gain": 1.0}]
)
def test_griffin_lim_inverts_the_mel_and_momentum_helps(corpus, keys):
    config = replace(CONFIG, power=1.0, griffin_lim_iters=12, **keys)
    processor = AudioProcessor(config)
    mel = processor.log_mel(processor.load(min(corpus.glob("wavs/*"))))

    def error(momentum):
        wave = GriffinLim(replace(config, griffin_lim_momentum=momentum))(mel)
        assert len(wave) == len(mel) * config.hop_length
        true, copy = map(GriffinLim(config).magnitudes, (mel, processor.log_mel(wave)[:-1]))
        return np.linalg.norm(true - copy) / np.linalg.norm(true)

    assert error(0.99) < error(0.0) < 0.3


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"preemphasis": 0.97, "hop_length": 275, "win_length": 1000, "mel_fmax": None},
        {"fft_size": 1023, "win_length": 801, "hop_length": 200, "mel_fmin": 1200.0},
    ],
)
def test_the_mel_filters_and_griffin_lim_equal_librosas(keys):
    c = replace(CONFIG, power=1.0, griffin_lim_iters=3, **keys)
    bands = {"n_mels": c.num_mels, "fmin": c.mel_fmin, "fmax": c.mel_fmax}
    filters = librosa.filters.mel(sr=c.sample_rate, n_fft=c.fft_size, **bands)
    np.testing.assert_array_equal(mel_filters(c), filters)

    mel = np.random.default_rng(0).uniform(-60, -20, (12, c.num_mels)).astype(np.float32)
    theirs = librosa.griffinlim(
        np.pad(GriffinLim(c).magnitudes(mel), ((0, 0), (0, 1))),
        n_iter=c.griffin_lim_iters,
        n_fft=c.fft_size,
        hop_length=c.hop_length,
        win_length=c.win_length,
        momentum=c.griffin_lim_momentum,
        random_state=np.random.RandomState(0),  # From a plain seed, librosa 1 draws others.
    )
    theirs = scipy.signal.lfilter([1], [1, -c.preemphasis], theirs[: len(mel) * c.hop_length])
    np.testing.assert_allclose(GriffinLim(c)(mel), theirs, atol=1e-5 * np.abs(theirs).max())


def test_saved_audio_fills_the_range(tmp_path):
    write_wav(tmp_path / "a.wav", tone() * 9, 22050)
    assert np.abs(soundfile.read(tmp_path / "a.wav", dtype="int16")[0]).max() == 32767
