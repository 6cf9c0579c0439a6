"""Run by test_release_runs.py with the code of a919e4a on the path, to store what its users have.

Arguments: the folder to write in, then the configs of a one-rank and a two-rank run.
"""

import shutil
import sys
from pathlib import Path

import numpy as np

import TTS
from TTS.cli.main import main

TEXT = "Good morning, my friend. Is it late?"
STOP_STEP = 4  # within the second epoch, and before r changes


def tts(*arguments):
    assert main(list(map(str, arguments))) == 0


def stop_and_continue(config, nproc, folder):
    """Leaves the run as it was when stopped, and as it ended when the release continued it."""
    run = TTS.train(config, nproc=nproc, max_steps=STOP_STEP).path
    shutil.copytree(run, folder / f"stopped-{nproc}")
    TTS.train(continue_path=run, nproc=nproc)
    run.rename(folder / f"finished-{nproc}")


def record_speech(voice_path):
    voice = TTS.Voice.load(voice_path)
    for guards in (False, True):
        speech = voice.speak(TEXT, guards=guards)
        np.savez(
            f"{voice_path}-guards-{guards}.npz",
            text=TEXT,
            wave=speech.wave,
            mel=speech.mel,
            alignment=speech.alignment,
            seconds=[(piece.start, piece.end) for piece in speech.pieces],
        )


if __name__ == "__main__":
    folder, one_rank, two_ranks, misread = map(Path, sys.argv[1:])
    assert Path(TTS.__file__).is_relative_to(folder), "today's code is hiding the release's"
    tts("stats", "--config_path", one_rank)
    stop_and_continue(one_rank, 1, folder)
    stop_and_continue(two_ranks, 2, folder)
    TTS.train(misread, max_steps=STOP_STEP).path.rename(folder / "misread")
    for source, export in (("stopped-2", "voice.safetensors"), ("stopped-1", "voice-onnx")):
        tts("export", "--model_path", folder / source, "--out_path", folder / export)
    for name in ("stopped-1", "stopped-2", "voice.safetensors", "voice-onnx"):
        record_speech(folder / name)
