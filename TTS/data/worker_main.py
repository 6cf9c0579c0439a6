"""A loader worker: reads requests on standard input and answers with padded mels.

It imports numpy but not torch, keeps nothing between requests, and ends when its input closes,
which is also what happens if the trainer is killed. Both ends of the pipes are this package.
"""

import pickle
import signal
import sys
from typing import NamedTuple

import numpy as np

from TTS.audio.normalization import Normalizer


class Request(NamedTuple):
    files: list[str]
    frames: list[int]
    num_mels: int
    normalizer: Normalizer


def load_mels(request: Request) -> np.ndarray:  # (B, T, M)
    mels = np.zeros((len(request.files), max(request.frames), request.num_mels), np.float32)
    for row, file, frames in zip(mels, request.files, request.frames, strict=True):
        mel = np.memmap(file, np.float32, "r", shape=(frames, request.num_mels))
        row[:frames] = request.normalizer.normalize(mel)
    return mels


def serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the trainer still needs us while it saves
    with open(sys.stdout.fileno(), "wb", closefd=False) as output:
        while True:
            try:
                request = pickle.load(sys.stdin.buffer)
            except (EOFError, pickle.UnpicklingError):
                return
            answer: np.ndarray | Exception
            try:
                answer = load_mels(request)
            except (OSError, ValueError) as error:
                answer = error
            pickle.dump(answer, output, protocol=5)
            output.flush()
