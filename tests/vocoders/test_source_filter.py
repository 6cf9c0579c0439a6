"""The vocoder's signal processing, and its pitch labels. Nothing here is trained."""

import math

import numpy as np
import pytest
import torch
from scipy.signal import sawtooth

from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig
from TTS.config.sections.vocoder import VocoderConfig
from TTS.tasks.vocoder.calibration import Pair, fit
from TTS.tasks.vocoder.spectra import Spectra, _Magnitudes
from TTS.tasks.vocoder.texture import grain, texture_distance
from TTS.vocoders import pitch
from TTS.vocoders.periodicity import correlations
from TTS.vocoders.source_filter import pitch_classes
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.speaking import TrainedVocoder
from TTS.vocoders.source_filter.synthesizer import BRANCH_BANDS, PULSE_BANDS, Controls, Synthesizer

AUDIO = {
    "16 kHz": AudioConfig(sample_rate=16000, hop_length=200, win_length=800),
    "48 kHz": AudioConfig(sample_rate=48000, hop_length=600, win_length=2400, fft_size=4096),
    "2020": AudioConfig(hop_length=275, win_length=1100, fft_size=2048, preemphasis=0.98),
    "natural log": AudioConfig(log_func="np.log", spec_gain=1, stft_center=False),
}


def steady(hertz, frames, *, pulse=0.0, noise=-30.0):
    gains = torch.full((1, frames, sum(BRANCH_BANDS)), noise)
    gains[..., :PULSE_BANDS] = pulse
    return Controls(torch.full((1, frames), math.log(hertz)), torch.zeros(1, frames), gains)


def tracked(wave, rate):
    labels = pitch.contour(wave, rate, rate // 100, pitch.PitchRange())
    return float(np.exp(np.median(labels.log_pitch[labels.voiced])))


def new_vocoder(audio, hertz=None, **keys):
    """Untrained. With `hertz`, it takes every frame to be voiced at that pitch."""
    torch.manual_seed(0)
    model = SourceFilter(audio, VocoderConfig(size="tiny", **keys)).requires_grad_(False)
    if hertz:
        wanted = pitch_classes.targets(torch.tensor(math.log(hertz))).clamp(min=1e-12).log()
        model.network.head.bias[: pitch_classes.CLASSES + 1] = torch.cat(
            [wanted, torch.ones(1) * 9]
        )
    return TrainedVocoder(model)


@pytest.mark.parametrize(
    ("rate", "hop", "hertz"), [(16000, 200, 62), (22050, 275, 211), (48000, 256, 640)]
)
def test_flat_filters_give_even_harmonics_and_nothing_between_or_above(rate, hop, hertz):
    frames = 2 * rate // hop
    wave = Synthesizer(rate, hop)(steady(hertz, frames), torch.zeros(1, frames + 1, hop))[0].numpy()
    assert len(wave) == frames * hop
    second = wave[rate // 2 : rate // 2 + rate]
    top = int(min(8000, 0.42 * rate))
    assert np.mean(second**2) == pytest.approx(top / (rate / 2), abs=0.06)
    power = np.abs(np.fft.rfft(second * np.hanning(rate))) ** 2
    assert power[top + 3 * hertz :].sum() < 1e-4 * power.sum()
    from_harmonic = np.abs((np.arange(len(power)) + hertz // 2) % hertz - hertz // 2)
    assert power[from_harmonic > 3].sum() < 1e-4 * power.sum()


def test_gains_above_the_highest_harmonic_cannot_raise_a_whistle():
    plain, boosted = steady(200, 20), steady(200, 20)
    boosted.log_gains[..., PULSE_BANDS - 2] = 3.0
    synthesizer, noise = Synthesizer(22050, 256), torch.zeros(1, 21, 256)
    torch.testing.assert_close(synthesizer(boosted, noise), synthesizer(plain, noise))


@pytest.mark.parametrize("hop", [256, 275])
def test_flat_filters_pass_the_noise_unchanged(hop):
    noise = torch.randn(1, 21, hop)
    wave = Synthesizer(22050, hop)(steady(100, 20, pulse=-30.0, noise=0.0), noise)
    source = noise.flatten()[hop - hop // 2 :]
    torch.testing.assert_close(wave[0, hop : 19 * hop], source[hop : 19 * hop], atol=1e-4, rtol=0)


def test_a_filter_rings_only_after_its_pulse():
    controls = steady(20, 40)
    controls.log_gains[..., 20:26] = 3.0
    wave = Synthesizer(22050, 256)(controls, torch.zeros(1, 41, 256))[0].numpy()
    pulse = round(4 * 22050 / 20) - 128 - 1
    before, after = (np.sum(wave[at : at + 100] ** 2) for at in (pulse - 110, pulse + 10))
    assert after > 100 * before


@pytest.mark.parametrize("audio", AUDIO.values(), ids=AUDIO)
def test_a_new_vocoder_already_has_the_level_and_tilt_of_its_mel(audio):
    processor = AudioProcessor(audio)
    white = np.random.default_rng(0).normal(size=audio.sample_rate)
    mel = processor.log_mel((0.02 * np.convolve(white, [1, 0.8], "same")).astype(np.float32))
    wave = new_vocoder(audio, 150, denoising=0)(mel)
    assert len(wave) == len(mel) * audio.hop_length

    def in_eighths(log_mel):
        return np.log(np.exp(log_mel[4:-4] / audio.log_gain).mean(0).reshape(8, -1).mean(1))

    assert np.abs(in_eighths(processor.log_mel(wave)) - in_eighths(mel)).max() < 0.5


@pytest.mark.parametrize("level", [-1e6, -100, 0, 1e6])
@pytest.mark.parametrize("frames", [1, 2, 30])
def test_any_mel_gives_the_same_finite_wave_each_time(level, frames):
    vocoder = new_vocoder(AudioConfig())
    vocoder.model.network.head.weight.normal_()
    mel = level + 50 * np.random.default_rng(0).normal(size=(frames, 80))
    wave = vocoder(mel)
    assert wave.shape == (frames * 256,) and np.isfinite(wave).all()
    np.testing.assert_array_equal(wave, vocoder(mel))


@pytest.mark.parametrize(("speed", "semitones"), [(0.25, 0), (4, 0), (1, 7), (1.5, -5)])
def test_speed_and_pitch_change_apart_and_leave_the_formant(speed, semitones):
    mel = np.tile(-60 + 40 * np.exp(-0.5 * ((np.arange(80) - 40) / 3) ** 2), (120, 1))
    mel[:, :15] = -40
    vocoder = new_vocoder(AudioConfig(), 110)
    plain, changed = vocoder(mel), vocoder.render(mel, speed=speed, semitones=semitones)
    assert len(changed) == round(120 / speed) * 256
    assert tracked(changed, 22050) == pytest.approx(110 * 2 ** (semitones / 12), rel=0.02)

    def centroid(wave):
        power = np.abs(np.fft.rfft(wave)) ** 2
        return np.average(np.fft.rfftfreq(len(wave)), weights=power)

    assert centroid(changed) == pytest.approx(centroid(plain), rel=0.06)


@pytest.mark.config_key("vocoder.denoising", "vocoder.denoising_from_hz")
def test_denoising_lowers_the_valleys_and_leaves_a_loud_formant():
    mel = np.tile(-60 + 40 * np.exp(-0.5 * ((np.arange(80) - 40) / 4) ** 2), (40, 1))

    def heard(denoising, **keys):
        vocoder = new_vocoder(AudioConfig(), 80, denoising=denoising, **keys)
        vocoder.model.band_mean.fill_(-45 / AudioConfig().log_gain)
        return AudioProcessor(AudioConfig()).log_mel(vocoder(mel))[10:30].mean(0)

    decibels = heard(0.5) - heard(0)
    assert abs(decibels[40]) < 1 and decibels[60] < -8 and decibels[10] < -8
    sparing = heard(0.5, denoising_from_hz=1000) - heard(0)
    assert abs(sparing[10]) < 1 and sparing[60] < -8


def periodicity(wave, rate, hertz):
    times = np.arange(0.1, len(wave) / rate - 0.1, 0.01)
    return np.mean(correlations(wave, rate, times, np.full(len(times), hertz)))


@pytest.mark.config_key("vocoder.aspiration")
@pytest.mark.parametrize("hertz", [100, 220])
def test_aspiration_makes_the_upper_harmonics_less_periodic_and_keeps_the_spectrum(hertz):
    audio, mel = AudioConfig(), np.full((160, 80), -20.0)
    plain, breathy = (new_vocoder(audio, hertz, aspiration=share)(mel) for share in (0, 0.5))
    rate = audio.sample_rate
    assert periodicity(plain, rate, hertz) > 0.85
    assert periodicity(breathy, rate, hertz) == pytest.approx(0.5, abs=0.1)

    def power(wave, lowest, highest):
        at = np.fft.rfftfreq(len(wave), 1 / rate)
        return (np.abs(np.fft.rfft(wave)[(lowest < at) & (at < highest)]) ** 2).sum()

    assert power(breathy, 2000, 4000) == pytest.approx(power(plain, 2000, 4000), rel=0.15)
    assert power(breathy - plain, 0, 1000) < 1e-3 * power(plain, 0, 1000)


def fitted_to(recording, mel, **keys):
    model, pair = (
        new_vocoder(AudioConfig(), 150).model,
        Pair(recording, mel, pitch.PitchRange(80, 300)),
    )
    fit(model, [pair], AudioConfig(), VocoderConfig(**keys))
    return model


@pytest.mark.parametrize("share", [0, 0.2, 0.45])
def test_aspiration_is_fitted_to_the_recordings(share):
    audio, mel = AudioConfig(), np.full((120, 80), -20.0, np.float32)
    recording = new_vocoder(audio, 150, aspiration=share)(mel)
    assert fitted_to(recording, mel).calibration.aspiration == pytest.approx(share, abs=0.04)


@pytest.mark.config_key("vocoder.pitch_range")
@pytest.mark.parametrize(("recorded", "fitted"), [(0.7, 1), (1.3, 1.3), (1.9, 1.5)])
def test_the_tune_is_widened_to_the_recordings_within_limits(recorded, fitted, monkeypatch):
    audio, mel = AudioConfig(), np.full((160, 80), -20.0, np.float32)
    tune = math.log(150) + 0.15 * torch.linspace(0, 4 * math.pi, len(mel)).sin()[None]
    monkeypatch.setattr(pitch_classes, "read", lambda _: tune)
    speaker = new_vocoder(audio, 150, pitch_range=recorded)
    recording = speaker.render(mel, speed=1, semitones=0)
    assert fitted_to(recording, mel).calibration.pitch_range == pytest.approx(fitted, abs=0.03)
    assert tracked(recording, audio.sample_rate) == pytest.approx(150, rel=0.03)
    np.testing.assert_array_equal(new_vocoder(audio, 150)(mel), speaker(mel))  # as for a copy


@pytest.mark.config_key("vocoder.equalizer")
def test_the_tone_is_fitted_to_the_recordings_unless_it_is_set():
    audio, mel = AudioConfig(), np.full((120, 80), -20.0, np.float32)
    speaker = new_vocoder(audio, 150, equalizer=(-2.0, 2.0))
    recording = speaker.render(mel, speed=1, semitones=0)
    decibels = fitted_to(recording, mel).calibration.equalizer
    assert np.diff(decibels).mean() == pytest.approx(4 / (len(decibels) - 1), rel=0.15)
    assert fitted_to(recording, mel, equalizer=(1.0,)).calibration.equalizer == (1.0,)
    np.testing.assert_array_equal(new_vocoder(audio, 150)(mel), speaker(mel))  # as for a copy


def test_one_doubtful_frame_does_not_jump_an_octave():
    log_pitch = torch.full((1, 9), math.log(120))
    chances = pitch_classes.targets(log_pitch)
    chances[0, 4] = 0.3 * chances[0, 4] + 0.7 * pitch_classes.targets(log_pitch + math.log(2))[0, 4]
    read = pitch_classes.read(chances.clamp(min=1e-12).log())
    torch.testing.assert_close(read, log_pitch, atol=0.005, rtol=0)


@pytest.mark.parametrize("has_praat", [True, False])
@pytest.mark.parametrize(("rate", "hertz"), [(16000, 65), (22050, 190), (48000, 420)])
def test_pitch_labels_follow_a_glide_in_the_speakers_own_range(rate, hertz, has_praat, monkeypatch):
    if not has_praat:
        monkeypatch.setattr(pitch, "TRACKER", "numpy")
    glide = hertz * np.geomspace(1, 1.3, rate)
    note = 0.3 * sawtooth(2 * np.pi * np.cumsum(glide) / rate)
    hiss = 0.05 * np.random.default_rng(0).normal(size=rate // 2)
    wave, hop = np.concatenate([note, hiss]).astype(np.float32), rate // 100
    within = pitch.range_of([wave], rate)
    assert within.lowest < hertz < 1.3 * hertz < within.highest <= 3 * hertz
    labels = pitch.contour(wave, rate, hop, within)
    assert labels.voiced[5:95].all() and not labels.voiced[105:].any()
    np.testing.assert_allclose(np.exp(labels.log_pitch[5:95]), glide[hop // 2 :: hop][5:95], 0.01)


def test_a_whisper_has_labels_too():
    hiss = 0.05 * np.random.default_rng(0).normal(size=1200).astype(np.float32)
    labels = pitch.contour(hiss, 22050, 256, pitch.range_of([hiss], 22050))
    assert np.isfinite(labels.log_pitch).all() and len(labels.voiced) == 4


def test_the_fast_magnitudes_have_the_right_gradient():
    frames = torch.randn(2, 3, 12, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(_Magnitudes.apply, frames)


def test_texture_tells_blur_from_another_take():
    torch.manual_seed(0)
    take, other = (Spectra(22050, 1.0)(torch.randn(1, 400_000))[0].log_bands[0] for _ in range(2))
    blurred = (other + other.roll(1, 0)) / 2
    assert texture_distance(grain(blurred), grain(take)) > 2 * texture_distance(
        grain(other), grain(take)
    )


def test_a_question_dips_at_its_accent_and_rises_to_its_end():
    mel, vocoder = np.full((120, 80), -40.0), new_vocoder(AudioConfig(), 110)
    wave = vocoder.render(mel, speed=1, semitones=0, accent=80)

    def semitones(frame):
        return 12 * math.log2(tracked(wave[(frame - 4) * 256 : (frame + 4) * 256], 22050) / 110)

    assert abs(semitones(40)) < 0.1 and semitones(80) < -0.7 and 5 < semitones(115) < 7
