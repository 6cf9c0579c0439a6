"""Real speech: Debian's English Asterisk prompts, from scratch or from a trained voice.

    apt install ffmpeg asterisk-core-sounds-en asterisk-core-sounds-en-g722
    python benchmarks/asterisk.py [--finetune_path RUN] [--minutes 4]

The prompts are read by Allison Smith, and licensed CC BY-SA 3.0.
"""

import argparse
import gzip
import re
import subprocess
import zlib
from pathlib import Path

from common import ROOT, WORK, evaluate, report, train_for

TRANSCRIPTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
SOUNDS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
CORPUS = WORK / "asterisk"


def prepare() -> None:
    """Holds out one in five of the prompts with 25 to 80 characters, chosen by their text."""
    (CORPUS / "wavs").mkdir(parents=True, exist_ok=True)
    lists: dict[bool, list[str]] = {False: [], True: []}
    pairs, listing = [], gzip.decompress(TRANSCRIPTS.read_bytes()).decode()
    for name, text in re.findall(r"^([\w/-]+): (.+)$", listing, re.MULTILINE):
        text = " ".join(text.replace("...", " ").split())
        if (source := SOUNDS / f"{name}.g722").exists() and not re.search(r"[\[<(*#]", text):
            target = CORPUS / "wavs" / f"{name.replace('/', '-')}.wav"
            pairs.append((source, target))
            words = " ".join(re.findall(r"\w+", text.lower()))
            held_out = 25 <= len(words) <= 80 and zlib.crc32(words.encode()) % 5 == 0
            lists[held_out].append(f"{target.stem}|{text}\n")
    for start in range(0, len(pairs), 100):  # ffmpeg takes longer to start than to decode one
        group = pairs[start : start + 100]
        inputs = [word for source, _ in group for word in ("-f", "g722", "-i", str(source))]
        outputs = [word for i, (_, wav) in enumerate(group) for word in ("-map", str(i), str(wav))]
        subprocess.run(["ffmpeg", "-nostdin", "-y", "-v", "error", *inputs, *outputs], check=True)
    (CORPUS / "val.csv").write_text("".join(lists[True]), encoding="utf-8")
    (CORPUS / "metadata.csv").write_text("".join(lists[False]), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--finetune_path", default="")
    parser.add_argument("--minutes", type=float, default=4)
    args = parser.parse_args()
    if not (CORPUS / "metadata.csv").exists():
        prepare()
    name = "asterisk-finetuned" if args.finetune_path else "asterisk-scratch"
    keys = {"datasets.0.path": CORPUS, "datasets.0.meta_file_val": "val.csv"}
    config, start = (
        ROOT / "recipes/small_dataset/config.json",
        f"--finetune_path={args.finetune_path}",
    )
    run = train_for(name, config, keys, args.minutes, start)
    report(name, run, evaluate(run, "--floor", threads=1))


if __name__ == "__main__":
    main()
