"""What comes out of a voice: its edges, its level, its files and its subtitles."""

import copy
import io
import sys

import av
import numpy as np
import pytest
import soundfile

from TTS import Speech, TTSError
from TTS.synthesis.decode import Cancelled
from TTS.synthesis.options import SpeakOptions
from TTS.synthesis.subtitles import Caption, format_subtitles


@pytest.fixture(scope="module")
def voice(trained):
    return trained.voice()


def with_levels(voice, *levels):
    """A copy of the voice that gives each piece as a constant: the worst case for a join."""
    levels, changed = iter(levels), copy.copy(voice)
    changed.vocoder = lambda log_mel: np.full(4000, next(levels), np.float32)
    return changed


def tone(rate):
    return Speech(0.1 * np.sin(2 * np.pi * 440 * np.arange(rate) / rate, dtype="float32"), rate, ())


def test_speech_starts_after_a_lead_in_and_joins_without_clicks(voice):
    speech = with_levels(voice, 0.9, -0.9).speak("Hi. You.", pause=0)
    assert speech.pieces[0].start == pytest.approx(0.1) and not speech.wave[:2205].any()
    assert np.abs(np.diff(speech.wave, append=0)).max() < 0.01
    assert (speech.wave.max(), speech.wave.min()) == pytest.approx((0.9, -0.9))


def test_a_loud_piece_is_turned_down_silence_stays_and_nan_is_an_error(voice):
    assert with_levels(voice, 40).speak("Hi").wave.max() == 1
    assert not soundfile.read(io.BytesIO(with_levels(voice, 0).speak("Hi").wav_bytes()))[0].any()
    with pytest.raises(TTSError, match="not finite"):
        with_levels(voice, np.nan).speak("Hi")


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "ogg", "opus", "aiff"])
def test_a_file_says_that_it_is_synthetic(kind, tmp_path):
    tone(22050).save(path := tmp_path / f"a.{kind}")
    with av.open(path) as file:
        tags = file.metadata | file.streams.audio[0].metadata
    # A newer FFmpeg names an MP3's comment with its language, as "comment-eng".
    (comment,) = [text for key, text in tags.items() if key.lower().startswith("comment")]
    assert comment.startswith("Synthetic")
    assert kind != "wav" or path.read_bytes()[36:40] == b"data"  # the header has its usual size


def test_nothing_to_say_is_silence_in_a_stream_and_an_error_elsewhere(voice):
    (speech,) = voice.stream("?")
    assert 0 < len(speech.wave) < 11025 and not speech.wave.any()
    assert (speech.text, speech.words, speech.mel.size, speech.alignment.size) == ("", [], 0, 0)
    with pytest.raises(TTSError, match="nothing to say"):
        voice.speak("?")


def test_decoding_stops_at_the_step_at_which_it_is_cancelled(voice):
    answers = iter([False, False, True])
    with pytest.raises(Cancelled):
        next(voice.stream_clauses("Good morning.", SpeakOptions(), lambda: next(answers)))


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [
        ("a.mp3", "MPEG_LAYER_III", 22050),
        ("a.MP3", "MPEG_LAYER_III", 20000),
        ("a.opus", "OPUS", 22050),
        ("a.ogg", "VORBIS", 22050),
        ("a.flac", "PCM_16", 22050),
        ("a.tmp", "PCM_16", 22050),
    ],
)
def test_a_files_name_chooses_its_format(tmp_path, name, codec, rate):
    tone(rate).save(tmp_path / name)
    with (tmp_path / name).open("rb") as stored, soundfile.SoundFile(stored) as file:
        wave = file.read()
        assert (file.subtype, file.format == "WAV") == (codec, name == "a.tmp")
        hz = np.abs(np.fft.rfft(wave)).argmax() * file.samplerate / len(wave)
    assert hz == pytest.approx(440, abs=2) and 0.8 < np.abs(wave).max() <= 1


def test_speech_is_saved_to_an_open_file_and_never_under_a_false_name(tmp_path):
    speech, wav, mp3 = tone(22050), io.BytesIO(), io.BytesIO()
    speech.save(wav)
    speech.save(mp3, "mp3")
    assert wav.getvalue() == speech.wav_bytes() and wav.getvalue().startswith(b"RIFF")
    assert soundfile.info(io.BytesIO(mp3.getvalue())).format == "MP3"
    with pytest.raises(TTSError, match="cannot be saved as 'm4a'"):
        speech.save(tmp_path / "a.m4a")
    assert not list(tmp_path.iterdir())


def test_subtitles_hold_no_markup_or_control_characters():
    captions = [Caption("{\\an8}<i>Hi\x1b[2J\x00\n\n2 --> 3", 1, 3661.5)]
    assert format_subtitles(captions, "srt").splitlines() == [
        "1",
        "00:00:01,000 --> 01:01:01,500",
        "｛＼an8｝‹i›Hi [2J 2 --› 3",
    ]
    assert format_subtitles(captions, "vtt").endswith("\n{\\an8}&lt;i&gt;Hi [2J 2 --&gt; 3\n")


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--text", ""], "--text is empty"), (["--text", "caf\udce9"], "byte 0xe9"), ([], "limit")],
    ids=["empty", "latin-1", "long"],
)
def test_bad_text_is_an_error_before_a_voice_is_loaded(cli, monkeypatch, tmp_path, flags, message):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"A line that waits.\n")))
    monkeypatch.setattr("TTS.cli.synthesize.MAX_TEXT_BYTES", 10)
    command = ["synthesize", "--model_path", "none", "--out_path", tmp_path / "a.wav"]
    assert message in cli(*command, *flags, status=2).err
