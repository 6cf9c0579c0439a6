"""One voice's error rate as an ONNX export, in int8, and under other Griffin-Lim settings.

    python benchmarks/playback.py RUN VAL_CSV

Scores the lines of VAL_CSV, which must not be the test list, with 35 to 100 characters.
"""

import argparse
import tempfile
from pathlib import Path

from common import evaluate, tts

from TTS.data.transcripts.sentence_file import read_sentences

GRIFFIN_LIM = ["audio.griffin_lim_iters=8", "audio.griffin_lim_iters=60", "audio.power=1.5"]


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
        cases: dict[str, tuple[Path, list[str]]] = {"as trained": (args.run, [])}
        cases |= {kind: (folder / kind, []) for kind in ("onnx", "int8")}
        cases |= {setting: (args.run, ["--set", setting]) for setting in GRIFFIN_LIM}
        for label, (model, flags) in cases.items():
            result = evaluate(model, "--text_file", listing, *flags, threads=1)
            print(
                f"{label}: CER {result['cer']:.1%}, "
                f"stopped {result['stop_rate']:.0%} of {len(sentences)}",
                flush=True,
            )


if __name__ == "__main__":
    main()
