"""Explaining a card that torch cannot use, and what `tts --version` gives a bug report."""

import os
import subprocess
import sys

import pytest
import torch
from helpers import ROOT

from TTS.cli.main import main
from TTS.system.device import warn_of_an_unusable_gpu, why_cuda_is_unusable
from TTS.text import espeak

CARD = "echo '550.54, NVIDIA GeForce RTX 3060'"


@pytest.fixture
def nvidia_smi(tmp_path, monkeypatch):
    """Gives a torch without CUDA an `nvidia-smi` that runs the given line of the shell."""
    if sys.platform == "win32":
        pytest.skip("the made-up nvidia-smi is a shell script")

    def install(line):
        (program := tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\n{line}\n")
        program.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    warn_of_an_unusable_gpu.cache_clear()
    return install


def test_a_card_with_a_cpu_wheel_is_explained_before_training(nvidia_smi, config, cli):
    nvidia_smi(CARD)
    command = ["train", "--config_path", config(), "--max_steps", 1, "--set"]
    assert "pip uninstall torch" in cli(*command, "device=cuda", status=2).err
    assert "RTX 3060" not in cli(*command, "device=cpu").err
    warning = cli(*command, "device=auto").err
    assert warning.count("RTX 3060") == 1 and "built without CUDA" in warning


def test_a_broken_driver_is_named_and_a_hidden_card_is_not(nvidia_smi, monkeypatch):
    nvidia_smi("echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18")
    assert "version mismatch). Restart" in why_cuda_is_unusable()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert why_cuda_is_unusable() is None


def test_the_version_gives_what_a_bug_report_needs(nvidia_smi, capsys):
    nvidia_smi(CARD)
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    output = capsys.readouterr().out
    assert f"torch {torch.__version__.split('+')[0]}" in output
    assert f"espeak-ng: {espeak.version()}" in output
    assert "NVIDIA driver: 550.54 (NVIDIA GeForce RTX 3060)" in output
    assert "Device: cpu. This machine has a GPU" in output


def test_the_version_needs_no_torch():
    code = "import sys; sys.modules['torch'] = None; from TTS.cli.main import main; main()"
    command = [sys.executable, "-c", code, "--version"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0 and "torch is not installed" in done.stdout, done.stderr
