"""How loud a voice is through Wyoming and in Piper, beside Piper's en_US-ljspeech-medium.

    python benchmarks/levels.py VOICE SENTENCES

VOICE and SENTENCES are as for `delivery.py`. Each sentence is one request, and so is each of
some short replies. The meter is the ebur128 filter of the `ffmpeg` command, which the product
does not use.
"""

import argparse
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
from common import tts
from delivery import Speaker, open_piper, piper_speaker, print_row
from huggingface_hub import hf_hub_download
from server_load import over_wyoming
from server_process import Server, running_server

from TTS import Voice
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.demo.piper import MODELS, REPOSITORY

REPLIES = ("Yes.", "No.", "Okay.", "Done.", "Sure.", "Stop.", "Thank you.", "The light is on.")
VOLUMES = ("x-soft", "soft", "loud", "x-loud")
SSML_SENTENCES = 8
SHORTEST_SECONDS = 0.5  # the meter needs a block of 0.4 s


class Reading(NamedTuple):
    lufs: float
    true_peak_db: float


def measure(speaker: Speaker, text: str) -> Reading:
    wave, rate = speaker.speak(text), speaker.sample_rate
    wave = np.pad(wave, (0, max(0, round(SHORTEST_SECONDS * rate) - len(wave))))
    source = ["-f", "f32le", "-ar", str(rate), "-ac", "1", "-i", "-"]
    command = ["ffmpeg", *source, "-af", "ebur128=peak=true", "-f", "null", "-"]
    done = subprocess.run(command, input=wave.tobytes(), capture_output=True, check=True)
    summary = done.stderr.decode().rpartition("Summary:")[2]
    return Reading(*map(float, re.findall(r"(?:I|Peak): +(\S+)", summary)))


def wyoming_speaker(server: Server, sample_rate: int) -> Speaker:
    def speak(text: str) -> np.ndarray:
        if (audio := over_wyoming(server, text)) is None:
            raise SystemExit(f"The server refused {text!r}.")
        return np.frombuffer(audio, "<i2").astype(np.float32) / 2**15

    return Speaker(speak, sample_rate)


def spread(values: list[float]) -> str:
    return f"{median(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def compare(speakers: list[Speaker], texts: list[str]) -> None:
    sentences = [[measure(speaker, text) for text in texts] for speaker in speakers]
    replies = [[measure(speaker, text) for text in REPLIES] for speaker in speakers]
    for name, columns in (("Sentences", sentences), ("Short replies", replies)):
        print_row(f"{name}, LUFS", [spread([each.lufs for each in column]) for column in columns])
    everything = [long + short for long, short in zip(sentences, replies, strict=True)]
    peaks = [max(each.true_peak_db for each in column) for column in everything]
    print_row("Highest true peak, dB", [f"{peak:.1f}" for peak in peaks])
    for volume in VOLUMES:
        opening = f'<speak><prosody volume="{volume}">'
        changes = [
            measure(speakers[0], f"{opening}{text}</prosody></speak>").lufs - plain.lufs
            for text, plain in zip(texts[:SSML_SENTENCES], sentences[0], strict=False)
        ]
        print_row(f"SSML's {volume}, LU", [spread(changes), "", ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voice")
    parser.add_argument("sentences", type=Path)
    args = parser.parse_args()
    pipers_own, _ = (hf_hub_download(REPOSITORY, MODELS["ljspeech"] + end) for end in ("", ".json"))
    with tempfile.TemporaryDirectory() as name:
        folder, for_piper = Path(name, "voice"), Path(name, "voice.onnx")
        for kind, path in (("onnx", folder), ("piper", for_piper)):
            tts("export", "--model_path", args.voice, "--format", kind, "--out_path", path)
        pipers = [piper_speaker(open_piper(path)) for path in (for_piper, Path(pipers_own))]
        print("Medians, with the lowest and the highest.")
        print_row("", ["Our ONNX export", "Our voice in Piper", "Piper's LJSpeech"])
        print("|---|---|---|---|")
        with running_server(folder) as server:
            ours = wyoming_speaker(server, Voice.load(folder).sample_rate)
            compare([ours, *pipers], read_sentences(args.sentences))


if __name__ == "__main__":
    main()
