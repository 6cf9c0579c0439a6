"""Files as recorders, editors and pipes really write them are read whole."""

import hashlib
import struct
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from TTS.audio.io import BadAudio, probe, read_audio, read_blocks
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus

RATE = 22050


def tone(seconds, hertz=440):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * RATE) / RATE)).astype(np.float32)


def encode(path, codec, *tracks, layout="mono", default=0, options=None, quality=None):
    with av.open(str(path), "w", options=options or {}) as file:
        streams = [file.add_stream(codec, RATE, layout=layout) for _ in tracks]
        for number, stream in enumerate(streams):
            stream.disposition = av.stream.Disposition.default.value if number == default else 0
            stream.bit_rate = quality or 64_000
        for stream, wave in zip(streams, tracks, strict=True):
            frame = av.AudioFrame.from_ndarray(np.atleast_2d(wave), format="fltp", layout=layout)
            frame.sample_rate = RATE
            file.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


def seconds_of(path):
    return len(read_audio(path).wave) / RATE


@pytest.mark.parametrize("has_a_count", [True, False])
@pytest.mark.parametrize("rates", [(128_000, 16_000), (16_000, 128_000)])
def test_joined_mp3s_are_read_whole_whatever_their_start_suggests(tmp_path, has_a_count, rates):
    path, options = tmp_path / "a.mp3", {"write_xing": str(int(has_a_count))}
    parts = [encode(path, "mp3", tone(3), options=options, quality=rate) for rate in rates]
    path.write_bytes(b"".join(parts))
    assert seconds_of(path) == pytest.approx(6, abs=0.25)
    assert probe(path).seconds == pytest.approx(6, abs=0.25)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.aiff"])
def test_a_cut_file_is_still_known(tmp_path, name):
    path = tmp_path / name
    soundfile.write(path, tone(4), RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadAudio, match="truncated"):
        read_audio(path)


@pytest.mark.parametrize("declared", [0, 2**31 - 1, 2**32 - 1])
def test_a_streamed_wav_is_read(tmp_path, declared):
    soundfile.write(path := tmp_path / "a.wav", tone(2), RATE)
    content = path.read_bytes()
    path.write_bytes(content[:40] + struct.pack("<I", declared) + content[44:])
    assert seconds_of(path) == 2


def test_bad_bytes_cost_only_their_own_moment(tmp_path):
    content = bytearray(encode(path := tmp_path / "a.m4a", "aac", tone(6)))
    content[20_000:20_300] = b"\xff" * 300
    path.write_bytes(content)
    notes = []
    wave = np.concatenate(list(read_blocks(path, RATE, notes.append)))
    assert len(wave) / RATE == pytest.approx(6, abs=0.1) and wave[-RATE:].std() > 0.15
    assert len(notes) == 1 and "damaged" in notes[0]


def test_mono_that_turns_stereo(tmp_path):
    path = tmp_path / "a.aac"
    stereo = encode(path, "aac", np.stack([tone(2)] * 2), layout="stereo")
    path.write_bytes(encode(path, "aac", tone(2)) + stereo)
    audio = read_audio(path)
    assert len(audio.wave) / RATE == pytest.approx(4, abs=0.2) and "midway" in audio.notes[0]
    assert audio.wave[-RATE:].std() == pytest.approx(audio.wave[:RATE].std(), rel=0.1)


def test_the_default_track_is_read(tmp_path):
    encode(tmp_path / "a.mkv", "aac", 0 * tone(2), tone(2), default=1)
    audio = read_audio(tmp_path / "a.mkv")
    assert audio.wave.std() > 0.15 and "Track 2" in audio.notes[0]


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.stack([tone(1), -tone(1)], 1), RATE, "FLOAT")
    audio = read_audio(tmp_path / "a.wav")
    assert np.array_equal(audio.wave, tone(1)) and "opposite phase" in audio.notes[0]


@pytest.mark.parametrize("suffix", [".mp3", ".ogg", ".flac"])
def test_clips_that_an_earlier_release_held_out_stay_held_out(own_corpus, config, suffix):
    for path in list(own_corpus.glob("wavs/*")):
        soundfile.write(path.with_suffix(suffix), *soundfile.read(path))
        path.unlink()
    held_out = sorted(own_corpus.glob("wavs/*"))[3]
    with soundfile.SoundFile(held_out) as file:  # as it named them
        named = hashlib.sha256(file.read(dtype="float32").tobytes() + b"%d 1" % file.samplerate)
    corpus = read_corpus(load_config(config(own_corpus, held_out_clips=[named.hexdigest()[:10]])))
    assert [Path(clip.entry.audio) for clip in corpus.eval] == [held_out]
    assert len(corpus.train) == 13
