"""Run by test_release_dataset.py with the code of 339bc71 on the path.

It prepares `raw/` and `book.txt` of the given folder as `dataset/`, and corrects the first two
clips in both ways that a user can: one in corrections.json, and one in metadata.csv.
"""

import json
import sys
from pathlib import Path

import TTS
from TTS.cli.main import main

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    assert Path(TTS.__file__).is_relative_to(folder), "today's code is hiding the release's"
    command = "prepare raw --text_file book.txt --language en-us --out_path dataset".split()
    assert main(command) == 0
    metadata = folder / "dataset/metadata.csv"
    first, second, *others = metadata.read_text("utf-8").splitlines()
    corrections = {first.partition("|")[0]: {"kept": False}}
    (folder / "dataset/corrections.json").write_text(json.dumps(corrections))
    rows = [first, f"{second.partition('|')[0]}|My own words.", *others]
    metadata.write_text("".join(f"{row}\n" for row in rows), "utf-8")
    assert main(command) == 0
