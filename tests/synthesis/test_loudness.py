"""Loudness and peaks, as the meter of FFmpeg finds them. The product uses another."""

import copy
import io
import itertools
import re

import av
import numpy as np
import pytest
import soundfile
from scipy.signal import lfilter, resample_poly
from serving import decoded, serving

from TTS import TTSError
from TTS.cli.main import main
from TTS.synthesis.loudness import CEILING_DB, at_loudness
from TTS.synthesis.render import LEAD_IN

RATE = 22050
PIPERS_LUFS = -18.6
CEILING = 10 ** (CEILING_DB / 20)


def lufs(wave, rate=RATE):
    graph = av.filter.Graph()
    source = graph.add_abuffer(format="flt", sample_rate=rate, layout="mono")
    graph.link_nodes(source, graph.add("ebur128", "framelog=info"), graph.add("abuffersink"))
    graph.configure()
    padded = np.pad(wave, (0, rate // 2)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(padded[None], format="flt", layout="mono")
    frame.sample_rate = rate
    # Only the newest PyAV gives a frame's metadata, so the meter is read from its log.
    av.logging.set_level(av.logging.INFO)
    with av.logging.Capture() as log, pytest.raises(av.EOFError):
        graph.push(frame)
        graph.push(None)
        while True:
            graph.pull()
    av.logging.set_level(None)
    readings = re.findall(r"I: *(\S+) LUFS", "".join(message for _, _, message in log))
    return float(readings[-1])


def syllables(peak, seconds=1.5, rate=RATE):
    """A vowel that swells and fades. As in speech, its peaks lie some 17 dB over its loudness."""
    time = np.arange(int(seconds * rate)) / rate
    pulses = np.diff(np.floor(180 * time), prepend=0)
    radius = np.exp(-np.pi * 150 / rate)
    vowel = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * 600 / rate), radius**2], pulses)
    wave = vowel * np.sin(4 * np.pi * time) ** 2 * np.exp(-time % 0.75 * 2)
    return (peak * wave / np.abs(wave).max()).astype(np.float32)


def true_peak(wave):
    return np.abs(resample_poly(wave, 8, 1)).max()


def read(audio):
    return soundfile.read(io.BytesIO(audio), dtype="float32")[0]


@pytest.fixture
def uneven(trained):
    """A voice whose pieces are up to 26 dB apart."""
    voice, peaks = copy.copy(trained.voice()), itertools.cycle([0.9, 0.045, 0.3])
    voice.vocoder = lambda log_mel: syllables(next(peaks))
    return voice


@pytest.mark.parametrize("rate", [8000, 16000, 22050, 48000])
@pytest.mark.parametrize("seconds", [0.2, 3])
@pytest.mark.parametrize("wanted", [-40, PIPERS_LUFS])
def test_a_piece_gets_its_loudness_with_its_peaks_under_the_ceiling(rate, seconds, wanted):
    wave, shortfall = at_loudness(syllables(0.05, seconds, rate), rate, wanted)
    assert lufs(np.pad(wave, (rate // 10, 0)), rate) == pytest.approx(wanted, abs=0.5)
    assert shortfall < 0.5 and true_peak(wave) < CEILING * 1.02


def test_a_click_is_turned_down_and_the_rest_keeps_its_shape():
    plain = syllables(0.1, seconds=3)
    plain[RATE : RATE + 4] = [0.5, -0.5, 0.5, -0.5]
    wave, _ = at_loudness(plain, RATE, -23)
    assert lufs(wave) == pytest.approx(-23, abs=0.5) and np.abs(wave).max() <= CEILING * 1.001
    later = slice(RATE + RATE // 20, None)
    gain = wave[later].max() / plain[later].max()
    np.testing.assert_allclose(wave[later], gain * plain[later], atol=1e-5)


def test_silence_and_faint_noise_do_not_become_as_loud_as_speech():
    assert not at_loudness(np.zeros(RATE, np.float32), RATE, PIPERS_LUFS).wave.any()
    hiss = np.random.default_rng(0).normal(0, 3e-5, RATE).astype(np.float32)
    wave, shortfall = at_loudness(hiss, RATE, PIPERS_LUFS)
    assert lufs(wave) < -40 and shortfall > 20


def test_every_way_to_speak_takes_a_loudness(uneven):
    speeches = [
        uneven.speak("Hi. You. Yes.", loudness=-23),
        *uneven.speak_each(["Hi.", "You."], loudness=-23),
        *uneven.stream("Hi. You.", loudness=-23),
    ]
    assert [lufs(speech.wave) for speech in speeches] == pytest.approx([-23] * 5, abs=0.5)


@pytest.mark.parametrize("wanted", [0, -41, float("nan"), "loud"])
def test_a_loudness_out_of_range_is_refused(uneven, wanted):
    with pytest.raises(TTSError, match="loudness must be from -40 to -10 LUFS"):
        uneven.stream("Hi.", loudness=wanted)


@pytest.mark.parametrize("kind", ["wav", "mp3", "opus"])
def test_a_file_keeps_the_loudness(uneven, monkeypatch, tmp_path, kind):
    monkeypatch.setattr("TTS.cli.synthesize.load_voice", lambda args: uneven)
    out = tmp_path / f"speech.{kind}"
    flags = ["--model_path=any", "--text=Hi. You.", f"--out_path={out}", "--loudness", "-16"]
    assert main(["synthesize", *flags]) == 0
    _, wave = decoded(out.read_bytes(), RATE)
    assert lufs(wave) == pytest.approx(-16, abs=0.7) and np.abs(wave).max() < 1


@pytest.mark.parametrize(("flags", "wanted"), [([], PIPERS_LUFS), (["--loudness=-30"], -30)])
def test_each_sentence_of_a_pipe_is_equally_loud(uneven, monkeypatch, capsysbinary, flags, wanted):
    monkeypatch.setattr("TTS.cli.synthesize.load_voice", lambda args: uneven)
    command = ["synthesize", "--model_path=any", "--text=Hi. You. Yes.", "--out_path=-"]
    assert main([*command, "--pause=0", *flags]) == 0
    wave = read(capsysbinary.readouterr().out)
    sentences = np.split(wave[round(LEAD_IN * RATE) :], 3)
    found = [lufs(np.pad(sentence, (RATE // 10, 0))) for sentence in sentences]
    assert found == pytest.approx([wanted] * 3, abs=0.5)


def test_a_server_is_as_loud_as_piper_in_every_request(uneven):
    with serving({"uneven": uneven}) as server:
        answers = [server.tts(text="Hi.", format=kind) for kind in ("wav", "flac", "wav")]
    found = [lufs(read(answer.body)) for answer in answers]
    assert found == pytest.approx([PIPERS_LUFS] * 3, abs=0.5)


def at_volume(volume):
    return f'<speak><prosody volume="{volume}">Hi.</prosody></speak>'


def test_the_volume_of_ssml_counts_from_the_loudness(uneven):
    steps = {"x-soft": -12, "soft": -6, "medium": 0, "loud": 3, "x-loud": 6}
    for volume, decibels in steps.items():
        speech = uneven.speak(at_volume(volume), loudness=-21)
        assert lufs(speech.wave) == pytest.approx(-21 + decibels, abs=0.5)
        assert true_peak(speech.wave) < 1
    for volume in ("silent", "-5000dB"):
        assert not uneven.speak(at_volume(volume), loudness=-21).wave.any()


def test_a_volume_that_cannot_be_reached_is_reported(uneven):
    speech = uneven.speak(at_volume("+12dB"), loudness=-10)
    assert any("quieter than asked" in warning for warning in speech.warnings)
    assert true_peak(speech.wave) < 1


@pytest.mark.parametrize("peak", [0.1, 0.9])
def test_a_raised_volume_is_heard_without_a_loudness_too(uneven, peak):
    uneven.vocoder = lambda log_mel: syllables(peak)
    plain, loud = uneven.speak("Hi."), uneven.speak(at_volume("x-loud"))
    assert lufs(loud.wave) > lufs(plain.wave) + 3 and np.abs(loud.wave).max() <= 1
    assert lufs(read(loud.wav_bytes())) > lufs(read(plain.wav_bytes())) + 3
