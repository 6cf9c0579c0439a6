"""A loader worker: reads requests on standard input and answers with padded mels.

It imports numpy but not torch, keeps nothing between requests, and ends when its input closes,
which is also what happens if the trainer is killed. Both ends of the pipes are this package.
"""

import pickle
import signal
import sys
from contextlib import suppress

from TTS.data.mel_files import load_mels


def serve() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)  # the trainer still needs us while it saves
    trainer_is_gone = suppress(EOFError, pickle.UnpicklingError, BrokenPipeError)
    with trainer_is_gone, open(sys.stdout.fileno(), "wb", closefd=False) as output:
        while True:
            request = pickle.load(sys.stdin.buffer)
            pickle.dump(load_mels(request), output, protocol=5)
            output.flush()


if __name__ == "__main__":
    serve()
