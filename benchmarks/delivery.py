"""A finished voice where people use it, beside Piper's en_US-ljspeech-medium in the same run.

    python benchmarks/delivery.py VOICE SENTENCES [--rounds 5] [--requests 1000]

VOICE is a run folder with a trained vocoder and one English speaker. It is exported as an ONNX
folder and for Piper, and only the exports are measured. SENTENCES is a file of sentences or of
id|text rows. Timed parts are held to one core. Piper's first audio is timed in this process, so
only ours pays for HTTP. Needs Linux, piper-tts, and the `onnx`, `serve`, `teacher`, `evaluate` and
`naturalness` extras.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import quickness
import server_load
from common import TTS, tts
from huggingface_hub import hf_hub_download
from piper import PiperVoice
from server_process import running_server

from TTS import Voice
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.demo.piper import MODELS, REPOSITORY
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.naturalness import Judges
from TTS.recognition.recognizer import Recognizer

LANGUAGE = "en-us"
TIMED_SENTENCES = 8
DELIVERIES = (("speed", 0.75), ("speed", 1.5), ("pitch", -3), ("pitch", 3))


class Files(NamedTuple):
    onnx_folder: Path
    for_piper: Path
    pipers_own: Path


class Speaker(NamedTuple):
    speak: Callable[..., np.ndarray]  # a text to a wave; ours also takes `speed` and `pitch`
    sample_rate: int


def print_row(name: str, cells: Sequence[str]) -> None:
    """The cells are for our ONNX export, our voice in Piper, and Piper's own voice."""
    print(f"| {name} | {' | '.join(cells)} |", flush=True)


def open_piper(path: Path) -> PiperVoice:
    piper, options = PiperVoice.load(path), onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # by default it would take every core, whatever our affinity
    piper.session = onnxruntime.InferenceSession(path, options)
    return piper


def piper_speaker(piper: PiperVoice) -> Speaker:
    def speak(text: str) -> np.ndarray:
        return np.concatenate([chunk.audio_float_array for chunk in piper.synthesize(text)])

    return Speaker(speak, piper.config.sample_rate)


@contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    yield
    os.sched_setaffinity(0, cores)


def print_times(name: str, timings: list[quickness.Timing], form: Callable[[float], str]) -> None:
    """Processor time is the steadier of the two on a busy machine."""
    print_row(name, [f"{form(timing.wall)} ({form(timing.processor)})" for timing in timings])


def time_cold_commands(files: Files, scratch: Path, rounds: int) -> None:
    wav = str(scratch / "speech.wav")
    # An installed package has its bytecode, so all get that, even in a checkout.
    env = ["env", "-u", "PYTHONDONTWRITEBYTECODE", f"PYTHONPYCACHEPREFIX={scratch}"]
    ours = [*TTS, "synthesize", f"--model_path={files.onnx_folder}", "--overwrite", "--out_path"]
    pipers = [
        [sys.executable, "-m", "piper", f"--model={path}", "--output-file"]
        for path in (files.for_piper, files.pipers_own)
    ]
    timers = [partial(quickness.cold_command, [*env, *start, wav]) for start in (ours, *pipers)]
    print_times("A cold command", quickness.medians(timers, rounds), "{:.2f} s".format)


def time_speech(speakers: list[Speaker], texts: list[str], rounds: int) -> None:
    chosen = texts[:TIMED_SENTENCES]
    timers = [partial(quickness.second_of_speech, *speaker, chosen) for speaker in speakers]
    timings = quickness.medians(timers, rounds)
    print_times("Text to wave, times real time", timings, lambda seconds: f"{1 / seconds:.0f}")


def time_first_audio(folder: Path, pipers: list[PiperVoice], rounds: int) -> None:
    with running_server(folder) as server:
        timers = [partial(quickness.our_first_audio, server)]
        timers += [partial(quickness.pipers_first_audio, piper) for piper in pipers]
        timings = quickness.medians(timers, rounds)
    print_times("First audio of a paragraph", timings, lambda seconds: f"{1000 * seconds:.0f} ms")


def score_speech(speakers: list[Speaker], texts: list[str]) -> None:
    recognizer, judges = Recognizer(LANGUAGE), Judges()

    def cer(waves: list[np.ndarray], sample_rate: int) -> str:
        heard = [recognizer(wave, sample_rate) for wave in waves]
        return f"{error_rates(texts, heard, LANGUAGE).cer:.1%}"

    spoken = [([speak(text) for text in texts], rate) for speak, rate in speakers]
    scores = [judges.score(*speech) for speech in spoken]
    print_row("Predicted Distill-MOS", [f"{score.distill_mos:.2f}" for score in scores])
    print_row("Predicted DNSMOS P.808", [f"{score.dnsmos:.2f}" for score in scores])
    print_row("CER", [cer(*speech) for speech in spoken])
    ours = speakers[0]
    for option, value in DELIVERIES:
        waves = [ours.speak(text, **{option: value}) for text in texts]
        print_row(f"CER at {option} {value}", [cer(waves, ours.sample_rate), "", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice")
    parser.add_argument("sentences", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--requests", type=int, default=1000, help="of the load test; 0 skips it")
    args = parser.parse_args()
    texts = read_sentences(args.sentences)
    os.environ["OMP_NUM_THREADS"] = (
        "1"  # for our graphs and commands; torch has its threads already
    )
    pipers_own, _ = (hf_hub_download(REPOSITORY, MODELS["ljspeech"] + end) for end in ("", ".json"))
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        files = Files(scratch / "voice", scratch / "voice.onnx", Path(pipers_own))
        for kind, path in (("onnx", files.onnx_folder), ("piper", files.for_piper)):
            tts("export", "--model_path", args.voice, "--format", kind, "--out_path", path)
        voice = Voice.load(files.onnx_folder)
        pipers = [open_piper(files.for_piper), open_piper(files.pipers_own)]
        ours = Speaker(lambda text, **manner: voice.speak(text, **manner).wave, voice.sample_rate)
        speakers = [ours, *map(piper_speaker, pipers)]

        print(f"{len(texts)} sentences. Times are medians by the wall clock (and the processor's).")
        print_row("", ["Our ONNX export", "Our voice in Piper", "Piper's LJSpeech"])
        print("|---|---|---|---|")
        with one_core():
            time_speech(speakers, texts, args.rounds)
            time_cold_commands(files, scratch, args.rounds)
            time_first_audio(files.onnx_folder, pipers, args.rounds)
        score_speech(speakers, texts)
        if args.requests:
            print(f"\n{server_load.CLIENTS} clients, {args.requests} requests:")
            with running_server(files.onnx_folder) as server:
                if not server_load.load(server, args.requests, server_load.CLIENTS):
                    raise SystemExit("Some audio was wrong, or memory or descriptors grew.")
            print("No audio was wrong, and memory and descriptors stayed flat.")


if __name__ == "__main__":
    main()
