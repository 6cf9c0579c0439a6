"""How soon a voice speaks, beside Piper's en_US-ljspeech-medium, with both held to one core.

    python benchmarks/quickness.py VOICE [--rounds 7]

VOICE is anything that --model_path takes; an ONNX export is the quickest. Piper's first audio is
timed in this process, so only ours pays for HTTP. Needs the `serve` and `teacher` extras and
piper-tts.
"""

import argparse
import http.client
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlencode

import onnxruntime
import psutil
from common import TTS
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from server_process import HOST, running_server

from TTS.demo.piper import MODEL, REPOSITORY

SENTENCE = "The lighthouse keeper climbed the stairs before the storm came in."
PARAGRAPH = (
    f"{SENTENCE} He trimmed the wick, wound the clockwork, and looked out over the water. "
    "Two fishing boats were still beyond the reef. By midnight both had found the harbour."
)


class Timing(NamedTuple):
    wall: float  # seconds
    processor: float


def cold_command(command: list[str]) -> Timing:
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run(command, input=SENTENCE.encode(), check=True, capture_output=True)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return Timing(wall, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def our_first_audio(port: int, server: psutil.Process) -> Timing:
    def processor_seconds() -> float:
        """Linux counts each thread's time in nanoseconds here, and elsewhere only in ticks."""
        threads = Path(f"/proc/{server.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    connection = http.client.HTTPConnection(HOST, port)
    before, start = processor_seconds(), time.perf_counter()
    connection.request("GET", f"/api/tts?{urlencode({'text': PARAGRAPH})}")
    response = connection.getresponse()
    response.read(1000)
    timing = Timing(time.perf_counter() - start, processor_seconds() - before)
    if response.status != 200:
        raise SystemExit(f"The server answered {response.status}.")
    response.read()
    connection.close()
    return timing


def pipers_first_audio(piper: PiperVoice) -> Timing:
    before, start = time.process_time(), time.perf_counter()
    next(iter(piper.synthesize(PARAGRAPH)))
    return Timing(time.perf_counter() - start, time.process_time() - before)


def compare(name: str, ours: Callable[[], Timing], pipers: Callable[[], Timing], n: int) -> None:
    """The two take turns, after one round to warm the caches."""
    rounds = [(ours(), pipers()) for _ in range(n + 1)][1:]
    for clock in Timing._fields:
        our, their = (median(getattr(pair[side], clock) for pair in rounds) for side in (0, 1))
        print(f"{name}, {clock} time: {our:.3f} s, Piper {their:.3f} s ({our / their:.2f} of it)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    os.environ["OMP_NUM_THREADS"] = "1"
    model, _ = (hf_hub_download(REPOSITORY, MODEL + end) for end in ("", ".json"))
    with tempfile.TemporaryDirectory() as folder:
        # An installed package has its bytecode, so both get that, even in a checkout.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = folder
        wav = f"{folder}/speech.wav"
        ours = [*TTS, "synthesize", "--model_path", args.voice, "--out_path", wav, "--overwrite"]
        pipers = [sys.executable, "-m", "piper", "--model", model, "--output-file", wav]
        commands = partial(cold_command, ours), partial(cold_command, pipers)
        compare("A cold command", *commands, args.rounds)
        del os.environ["PYTHONPYCACHEPREFIX"]
    piper, options = PiperVoice.load(model), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # by default it would take every core, whatever our affinity
    piper.session = onnxruntime.InferenceSession(model, options)
    with running_server(args.voice) as server:
        firsts = partial(our_first_audio, server.port, server.process)
        compare("First audio", firsts, partial(pipers_first_audio, piper), args.rounds)


if __name__ == "__main__":
    main()
