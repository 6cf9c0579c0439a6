import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from helpers import files_limited_to

from TTS.audio.io import BadAudio, probe, read_audio, read_blocks, resample, write_wav
from TTS.errors import DataError

RATE = 48000


def tone(seconds=1.0):
    return (0.4 * np.sin(2 * np.pi * 440 * np.arange(int(RATE * seconds)) / RATE)).astype("float32")


def write_media(path, wave, codec, container=None, picture=False, **options):
    av = pytest.importorskip("av")
    with av.open(str(path), "w", format=container, options=options) as file:
        video = file.add_stream("mpeg4", rate=1, width=16, height=16) if picture else None
        if codec:
            sound = file.add_stream(codec, rate=RATE, layout="stereo")
            frame = av.AudioFrame.from_ndarray(np.stack([wave, wave]), "fltp", "stereo")
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*sound.encode(frame), *sound.encode()])
        if video:
            file.mux([*video.encode(av.VideoFrame(16, 16, "yuv420p")), *video.encode()])


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("a.m4a", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.aiff", "pcm_s16be", {}),
        ("video.mp4", "aac", {"picture": True}),
        ("from_a_browser.wav", "libopus", {"container": "webm", "live": "1"}),
    ],
)
def test_media_files_give_their_sound(tmp_path, name, codec, options):
    write_media(tmp_path / name, tone(), codec, **options)
    recording = read_audio(tmp_path / name)
    assert (recording.sample_rate, recording.channels) == (RATE, 2)
    np.testing.assert_allclose(recording.wave[5000:40000], tone()[5000:40000], atol=0.05)
    assert probe(tmp_path / name) == (pytest.approx(1, abs=0.05), RATE, 2)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    write_media(path := tmp_path / "a.m4a", tone(), "aac")
    assert b"SoundHandler" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"SoundHandler", b"SoundH\xe4ndler"))
    assert read_audio(path).sample_rate == RATE


def test_media_faults_are_named(tmp_path):
    write_media(tmp_path / "mute.mp4", None, None, picture=True)
    with pytest.raises(BadAudio, match="has no sound"):
        read_audio(tmp_path / "mute.mp4")
    write_media(path := tmp_path / "a.m4a", tone(3), "aac", movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadAudio, match=r"truncated|decoded"):
        read_audio(path)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3"])
def test_blocks_join_into_the_whole_file(tmp_path, name):
    soundfile.write(tmp_path / name, tone(12), RATE)
    whole = soundfile.read(tmp_path / name, dtype="float32")[0]
    blocks = list(read_blocks(tmp_path / name, 16000))
    assert len(blocks) > 2
    np.testing.assert_allclose(np.concatenate(blocks), resample(whole, RATE, 16000), atol=1e-5)


def test_only_clips_have_a_limit_on_length(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(601_000), 1000)
    assert sum(map(len, read_blocks(tmp_path / "a.wav", 1000))) == 601_000
    with pytest.raises(BadAudio, match="over 600 s"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize("declared", [2_000_000_000, 0x7FFFF000, 0xFFFFFFFF])
def test_a_streamed_wav_is_whole(tmp_path, declared):
    soundfile.write(path := tmp_path / "a.wav", tone(), RATE)
    content = bytearray(path.read_bytes())
    content[4:8] = content[40:44] = struct.pack("<I", declared)
    path.write_bytes(content)
    assert len(read_audio(path).wave) == RATE


@pytest.mark.parametrize("name", ["a.wav", "a.aiff", "a.mp3", "a.flac"])
def test_a_cut_file_is_caught(tmp_path, name):
    soundfile.write(path := tmp_path / name, tone(2), RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(BadAudio, match=r"truncated|decoded"):
        read_audio(path)


def test_the_level_can_be_kept(tmp_path):
    write_wav(tmp_path / "a.wav", tone(), RATE, keep_level=True)
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav").wave, tone(), atol=1e-4)


def test_a_full_disk_is_named_and_leaves_no_file(tmp_path):
    with files_limited_to(1000), pytest.raises(DataError, match=r"a\.wav: .* Free some space"):
        write_wav(tmp_path / "a.wav", tone(), RATE)
    assert not list(tmp_path.iterdir())


def test_audio_files_need_no_heavy_package():
    code = "import sys, TTS.audio.io; print({'torch', 'librosa', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
