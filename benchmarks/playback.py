"""One voice's error rate as an ONNX export, in int8, and under other Griffin-Lim settings.

    python benchmarks/playback.py RUN VAL_CSV

Scores the lines of VAL_CSV, which must not be the test list, with 35 to 100 characters.
"""

import argparse
import tempfile
from pathlib import Path

from common import evaluate, set_flags, tts

from TTS.text.sentence_file import read_sentences

GRIFFIN_LIM = [
    {"audio.griffin_lim_iters": 8},
    {"audio.griffin_lim_iters": 60},
    {"audio.power": 1.5},
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("val_csv", type=Path)
    args = parser.parse_args()
    sentences = [text for text in read_sentences(args.val_csv) if 35 <= len(text) <= 100]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (listing := folder / "sentences.txt").write_text("\n".join(sentences), encoding="utf-8")
        tts("export", "--model_path", args.run, "--out_path", folder / "onnx")
        tts("export", "--model_path", args.run, "--out_path", folder / "int8", "--int8")
        cases = [("as trained", args.run, {}), *((k, folder / k, {}) for k in ("onnx", "int8"))]
        for label, model, keys in cases + [(str(keys), args.run, keys) for keys in GRIFFIN_LIM]:
            result = evaluate(model, "--text_file", listing, *set_flags(keys), threads=1)
            print(
                f"{label}: CER {result['cer']:.1%}, "
                f"stopped {result['stop_rate']:.0%} of {len(sentences)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
