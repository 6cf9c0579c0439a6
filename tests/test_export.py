import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch

from TTS import TTSError, Voice
from TTS.checkpoint.folder import open_checkpoint
from TTS.checkpoint.format import save_checkpoint
from TTS.config.load import parse_config

TEXTS = ["Hi.", "This is a much longer sentence."]


def variant(trained, path, **keys):
    """The trained voice, with fresh weights for other options."""
    old = open_checkpoint(trained.path)
    config = parse_config(old.spec.config.to_dict(), keys)
    spec = replace(
        old.spec, config=config, speakers=("a", "b") * config.model.use_speaker_embedding
    )
    torch.manual_seed(0)
    weights = spec.new_model().state_dict()
    save_checkpoint(replace(old, spec=spec, model=weights, averaged_model=None), path)
    return path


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
    source = variant(trained, tmp_path / "a.pth.tar", double_decoder_consistency=True)
    command = ["export", "--model_path", source, "--out_path", slim := tmp_path / "a.safetensors"]
    cli(*command)
    assert_same_speech(source, slim, 0)
    assert b"coarse_decoder" not in slim.read_bytes() and b"pytest-" not in slim.read_bytes()
    assert "already exists" in cli(*command, status=2).err
    slim.write_bytes(slim.read_bytes()[:999])
    with pytest.raises(TTSError, match="tts export"):
        Voice.load(slim)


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


def test_extract_writes_matching_mels_durations_and_waves(trained, cli, tmp_path):
    command = ["extract", "--model_path", trained.path, "--out_path", out := tmp_path / "out"]
    cli(*command)
    rows = [json.loads(line) for line in (out / "metadata.jsonl").read_text().splitlines()]
    assert len(rows) == 14 and sum(row["held_out"] for row in rows) == 3
    assert json.loads((out / "audio.json").read_text())["hop_size"] == 512
    for row in rows:
        mel, frames = (np.load(out / kind / f"{row['id']}.npy") for kind in ("mels", "durations"))
        assert mel.shape == (20, frames.sum()) and len(frames) == len(row["tokens"])
        assert soundfile.info(out / "wavs" / f"{row['id']}.wav").frames == 512 * row["frames"]
    assert "already exists" in cli(*command, status=2).err
