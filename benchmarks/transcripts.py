"""Does the trainer notice wrong transcripts, and tell two speakers apart?

    python benchmarks/transcripts.py CORPUS {swapped,shuffled,speakers} [--minutes 3]

swapped: trains on 600 clips of which 20 have the text of another of nearly the same length, then
ranks them with `tts check --model_path`. shuffled: every text is wrong; what is the verdict?
speakers: espeak-ng reads 300 more as a second speaker; are there two voices?
"""

import argparse
import json
from pathlib import Path

import librosa
import numpy as np
import soundfile
from common import ROOT, WORK, metrics, train_for, tts

from TTS import Voice
from TTS.demo.corpus import make_corpus
from TTS.demo.espeak_voice import EspeakVoice


def pitch(wave: np.ndarray, rate: int) -> float:
    """The median over the louder half of the frames."""
    level = librosa.feature.rms(y=wave)[0]
    return float(np.median(librosa.yin(wave, fmin=60, fmax=400, sr=rate)[level > np.median(level)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("task", choices=("swapped", "shuffled", "speakers"))
    parser.add_argument("--minutes", type=float, default=3)
    args = parser.parse_args()
    rows = [
        line.split("|") for line in (args.corpus / "metadata.csv").read_text("utf-8").splitlines()
    ]
    rows = sorted(
        [row for row in rows if 20 <= len(row[1]) <= 60][:600], key=lambda row: len(row[1])
    )
    step = {"swapped": 60, "shuffled": 2, "speakers": 0}[args.task]
    wrong = range(0, len(rows) - 1, step) if step else ()
    for index in wrong:
        rows[index][1], rows[index + 1][1] = rows[index + 1][1], rows[index][1]
    WORK.mkdir(exist_ok=True)
    (listing := WORK / f"{args.task}.csv").write_text("\n".join(map("|".join, rows)), "utf-8")
    datasets = [{"path": args.corpus, "meta_file_train": listing, "speaker": "teacher"}]
    if args.task == "speakers":
        if not (WORK / "robot").exists():
            make_corpus([text for _, text in rows[::2]], WORK / "robot", EspeakVoice(), 60)
        datasets.append({"path": WORK / "robot", "speaker": "robot"})
    keys = {"datasets": datasets, "use_speaker_embedding": len(datasets) > 1, "eval_split_size": 16}
    keys |= {"eval_every_epochs": 1000, "test_delay_epochs": 1000}
    run = train_for(args.task, ROOT / "benchmarks/synthetic_recipe.json", keys, args.minutes)
    last = metrics(run, "eval")[-1]
    print(f"{args.task}: step {last['step']}, focus {last['focus']:.0%}, {last['verdict']}")
    if args.task == "swapped":
        checked = json.loads(
            tts("check", "--config_path", run / "config.json", "--model_path", run, "--json")
        )
        lines = {index + offset for index in wrong for offset in (1, 2)}
        places = [place for place, row in enumerate(checked["ranking"], 1) if row["line"] in lines]
        print(f"The {len(lines)} swapped clips of {len(rows)} rank: {places}")
    elif args.task == "speakers":
        voice = Voice.load(run)
        for name, folder in (("teacher", args.corpus), ("robot", WORK / "robot")):
            real = [pitch(*soundfile.read(wav)) for wav in sorted(folder.glob("wavs/*"))[:5]]
            speech = voice.speak("We were away all morning, and nobody knew.", speaker=name)
            made = pitch(speech.wave, speech.sample_rate)
            print(f"{name}: median pitch {made:.0f} Hz; its recordings {np.median(real):.0f} Hz")


if __name__ == "__main__":
    main()
