import json
import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from exported_voices import difference, variant
from helpers import linux_only

from TTS import TTSError, Voice, base_voice
from TTS.vocoders.griffin_lim import GriffinLim
from TTS.vocoders.onnx import open_session

TEXTS = ["Hi.", "This is a much longer sentence."]


def assert_same_speech(first, second, tolerance, **manner):
    for a, b in zip(
        *(Voice.load(p).speak_each(TEXTS, **manner) for p in (first, second)), strict=True
    ):
        np.testing.assert_allclose(a.mel, b.mel, atol=tolerance, rtol=0)


def heavy_imports(voice, out, *flags):
    """Which of the packages that are slow to import a fresh `tts synthesize` brings in."""
    script = "import sys, TTS.cli.main as m; assert not m.main(); print(*sys.modules)"
    flags = ["synthesize", "--model_path", voice, "--text", "Hi, 2.", "--out_path", out, *flags]
    printed = subprocess.check_output([sys.executable, "-c", script, *flags], text=True)
    assert "onnxruntime" in printed.split()
    return {"torch", "librosa", "numba", "scipy"} & set(printed.split())


def test_safetensors_hold_only_what_speaks(trained, cli, tmp_path):
    training_only = {"double_decoder_consistency": True, "use_listener": True}
    source = variant(trained, tmp_path / "a.pth.tar", **training_only)
    command = ["export", "--model_path", source, "--out_path", slim := tmp_path / "a.safetensors"]
    cli(*command)
    assert_same_speech(source, slim, 0)
    assert b"coarse_decoder" not in slim.read_bytes() and b"pytest-" not in slim.read_bytes()
    assert b"listener." not in slim.read_bytes()
    assert "already exists" in cli(*command, status=2).err
    slim.write_bytes(slim.read_bytes()[:999])
    with pytest.raises(TTSError, match="tts export"):
        Voice.load(slim)


@linux_only
def test_onnx_keeps_to_the_cores_that_the_process_may_use(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        session = open_session(base_voice.for_speaking("cpu") / "vocoder.onnx")
    finally:
        os.sched_setaffinity(0, allowed)
    assert session.get_session_options().intra_op_num_threads == 1


def test_a_lexicon_travels_in_an_export_but_not_to_piper(trained, cli, tmp_path):
    def symbols(path, text, **options):
        return next(Voice.load(path, **options).tokenizer.sentences(text))[0].symbols

    (lexicon := tmp_path / "lexicon.txt").write_text("SQL = sequel\nxyz = zip")
    command = ["export", "--model_path", trained.path, "--lexicon", lexicon, "--out_path"]
    cli(*command, slim := tmp_path / "a.safetensors")
    refusal = cli(*command, tmp_path / "a.onnx", "--format", "piper", status=2).err
    assert "hold no lexicon" in refusal
    lexicon.unlink()
    cli("export", "--model_path", slim, "--out_path", folder := tmp_path / "onnx")
    assert symbols(folder, "SQL xyz") == symbols(trained.path, "sequel zip")
    assert symbols(slim, "SQL xyz", lexicon={"sql": "a"}) == symbols(trained.path, "a zip")
    assert "SQL -> sequel" in cli("text", "--model_path", folder, "--text", "SQL").out


@pytest.mark.parametrize(
    "keys",
    [
        {"prenet_dropout_at_inference": True, "windowing": True},
        {"use_speaker_embedding": True, "use_gst": True, "prenet_type": "bn", "postnet_layers": 0},
        {"use_forward_attn": True, "transition_agent": True, "forward_attn_mask": True},
        {"attention_type": "graves"},
        {"attention_type": "dynamic_convolution"},
    ],
)
def test_onnx_equals_torch_at_any_length(trained, cli, tmp_path, keys):
    source = variant(trained, tmp_path / "a.pth.tar", **keys)
    cli("export", "--model_path", source, "--out_path", tmp_path / "onnx")
    manner = {"speaker": "b", "style": {"1": 0.5}} if "use_gst" in keys else {}
    assert_same_speech(source, tmp_path / "onnx", 1e-3, guards=False, **manner)


def test_int8_is_close_and_speaks_without_torch(trained, cli, tmp_path):
    cli("export", "--model_path", trained.path, "--out_path", tmp_path / "v", "--int8")
    assert (tmp_path / "v/decoder.onnx").read_bytes().count(b"MatMulInteger") >= 4
    first, second = (
        Voice.load(p).speak("Hi", guards=False).mel[:6] for p in (trained.path, tmp_path / "v")
    )
    assert 0 < np.abs(first - second).max() < 0.05
    assert not heavy_imports(tmp_path / "v", tmp_path / "a.wav", "--pitch", "2")


@pytest.mark.slow
def test_an_onnx_folder_holds_the_vocoder(trained, tiny_vocoder, cli, tmp_path):
    out = tmp_path / "onnx"
    cli("export", "--model_path", trained.path, "--vocoder_path", tiny_vocoder, "--out_path", out)
    original, exported = Voice.load(trained.path, vocoder_path=tiny_vocoder), Voice.load(out)
    for manner in ({}, {"speed": 0.6, "pitch": 4}, {"speed": 4, "pitch": -12}):
        waves = (voice.speak("Go on.", **manner).wave for voice in (original, exported))
        assert difference(*waves) < 0.02
    one_frame = np.full((1, 20), -20, np.float32)
    assert difference(original.vocoder(one_frame), exported.vocoder(one_frame)) < 0.02
    assert not heavy_imports(out, tmp_path / "a.wav", "--speed", "1.5")

    mel, plain = np.full((20, 20), -20, np.float32), {"speed": 1, "semitones": 0}
    rising = [voice.vocoder.render(mel, **plain, accent=10) for voice in (original, exported)]
    level = exported.vocoder.render(mel, **plain)
    assert difference(*rising) < 0.02 < difference(rising[1], level)
    without_accent = {k: np.asarray(v, np.float32) for k, v in (plain | {"log_mel": mel}).items()}
    (wave,) = open_session(out / "vocoder.onnx").run(None, without_accent)
    np.testing.assert_array_equal(wave, level)

    (out / "vocoder.onnx").unlink()
    with pytest.raises(TTSError, match=r"vocoder\.onnx cannot be loaded"):
        Voice.load(out)
    assert isinstance(Voice.load(out, vocoder_path="griffin_lim").vocoder, GriffinLim)


@pytest.mark.slow
def test_an_export_takes_the_voices_own_vocoder_unless_told_not_to(
    trained, tiny_vocoder, cli, tmp_path
):
    slim = tmp_path / "own.safetensors"
    cli("export", "--model_path", trained.path, "--vocoder_path", tiny_vocoder, "--out_path", slim)
    command = ["export", "--model_path", slim, "--out_path"]
    assert "with its vocoder" in cli(*command, tmp_path / "own").out
    assert (tmp_path / "own/vocoder.onnx").exists()
    for out in (tmp_path / "plain", tmp_path / "plain.safetensors"):
        assert "with Griffin-Lim" in cli(*command, out, "--vocoder_path", "griffin_lim").out
        assert isinstance(Voice.load(out).vocoder, GriffinLim)
    refusal = cli(*command, tmp_path / "other", "--vocoder_path", slim.with_name("g"), status=2)
    assert "no vocoder of `tts train-vocoder`" in refusal.err


def test_extract_writes_matching_mels_durations_and_waves(trained, cli, tmp_path):
    command = ["extract", "--model_path", trained.path, "--out_path", out := tmp_path / "out"]
    cli(*command)
    rows = [json.loads(line) for line in (out / "metadata.jsonl").read_text().splitlines()]
    assert len(rows) == 14 and sum(row["held_out"] for row in rows) == 3
    for name, held_out in (("training.txt", False), ("validation.txt", True)):
        listed = [f"{row['id']}|{row['text']}" for row in rows if row["held_out"] == held_out]
        assert (out / name).read_text().splitlines() == listed
    assert json.loads((out / "audio.json").read_text("utf-8"))["hop_size"] == 512
    for row in rows:
        mel, frames = (np.load(out / kind / f"{row['id']}.npy") for kind in ("mels", "durations"))
        assert mel.shape == (20, frames.sum()) and len(frames) == len(row["tokens"])
        assert soundfile.info(out / "wavs" / f"{row['id']}.wav").frames == 512 * row["frames"]
    assert "already exists" in cli(*command, status=2).err
