"""Run by test_release_builds.py with the code of 339bc71 on the path.

Arguments: the folder to write in, then the builds' `--set` keys as JSON. Each build is made in
`home/voice` from `home/data`, and `home` is then copied to a folder named for its state.
"""

import json
import shutil
import signal
import sys
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from TTS.build import policy

import TTS
from TTS.cli.main import main
from TTS.tasks import samples
from TTS.tasks.tacotron.task import TacotronTask
from TTS.tasks.vocoder.task import VocoderTask

TEXT = "Good morning."


def tts(*arguments):
    assert main(list(map(str, arguments))) == 0


@contextmanager
def ctrl_c_in_the_first_step_of(task):
    train_step = task.train_step

    def interrupted(*arguments, **keywords):
        signal.raise_signal(signal.SIGINT)
        return train_step(*arguments, **keywords)

    with patch.object(task, "train_step", interrupted):
        yield


def write_builds(folder, keys):
    home = folder / "home"
    command = ["build", home / "data", "--out_path", home / "voice", "--language", "en-us"]
    command += [f"--set={key}={json.dumps(value)}" for key, value in keys.items()]
    for state, task in (("half-acoustic", TacotronTask), ("half-vocoder", VocoderTask)):
        with ctrl_c_in_the_first_step_of(task):
            tts(*command, "--max_minutes", 60)
        shutil.copytree(home, folder / state)
    shutil.rmtree(home / "voice")
    tts(*command, "--max_minutes", 0.001)  # Each model makes one step.
    shutil.copytree(home, folder / "finished")


def write_exports(folder, voice):
    tts("export", "--model_path", voice, "--out_path", folder / "voice.safetensors")
    tts("export", "--model_path", voice, "--out_path", folder / "voice-onnx")
    tts("export", "--model_path", voice, "--out_path", folder / "piper.onnx", "--format", "piper")
    for name in ("finished/voice", "voice.safetensors", "voice-onnx"):
        speech = TTS.Voice.load(folder / name).speak(TEXT)
        np.savez(f"{folder / name}.npz", text=TEXT, wave=speech.wave)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    assert Path(TTS.__file__).is_relative_to(folder), "today's code is hiding the release's"
    # Training then stays in this process, and speaks no test sentence.
    policy.MOST_CPU_RANKS, samples.ENGLISH_SENTENCES = 1, ()
    write_builds(folder, json.loads(sys.argv[2]))
    write_exports(folder, folder / "home/voice")
    shutil.rmtree(folder / "home")
