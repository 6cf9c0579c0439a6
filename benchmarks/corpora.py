"""Makes dataset folders of the real speech that Debian packages.

    apt install asterisk-core-sounds-en asterisk-core-sounds-en-g722
    apt install fillets-ng-data fillets-ng-data-nl
    python benchmarks/corpora.py asterisk dutch dutch-low [--out_path FOLDER]

`asterisk` is the English telephone prompts at 16 kHz, read by Allison Smith (CC BY-SA 3.0).
`dutch` is the two main characters' lines in the Dutch dubbing of the game Fish Fillets NG (GPL-2),
and `dutch-low` is the lower of those voices alone. Each folder has the `ljspeech` layout, with
`metadata.csv` to train on and `val.csv` held out.
"""

import argparse
import gzip
import re
import shutil
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile
from common import WORK

ASTERISK_TRANSCRIPTS = Path("/usr/share/doc/asterisk-core-sounds-en/core-sounds-en.txt.gz")
ASTERISK_SOUNDS = Path("/usr/share/asterisk/sounds/en_US_f_Allison")
FILLETS = Path("/usr/share/games/fillets-ng")
# A line's name has "-m-" for the small fish, and "-v-" for the big one.
FILLETS_SPEAKERS = {"m": "high", "v": "low"}


class Row(NamedTuple):
    name: str
    text: str
    speaker: str | None = None


def write_lists(folder: Path, rows: Sequence[Row], *, hold_out_one_in: int) -> None:
    """Holds out sentences of 25 to 80 characters by their words, so a repeat is on one side."""
    training, held_out = [], []
    for row in rows:
        words = " ".join(re.findall(r"\w+", row.text.lower()))
        line = "|".join(cell for cell in row if cell) + "\n"
        if 25 <= len(words) <= 80 and zlib.crc32(words.encode()) % hold_out_one_in == 0:
            held_out.append(line)
        else:
            training.append(line)
    (folder / "val.csv").write_text("".join(held_out), encoding="utf-8")
    (folder / "metadata.csv").write_text("".join(training), encoding="utf-8")
    print(f"{folder}: {len(training)} clips to train on, and {len(held_out)} held out")


def make_asterisk(folder: Path) -> None:
    (folder / "wavs").mkdir(parents=True, exist_ok=True)
    listing = gzip.decompress(ASTERISK_TRANSCRIPTS.read_bytes()).decode()
    rows = []
    for name, text in re.findall(r"^([\w/-]+): (.+)$", listing, re.MULTILINE):
        source = ASTERISK_SOUNDS / f"{name}.g722"
        describes_a_sound = re.search(r"[\[<(*#]", text)
        if source.exists() and not describes_a_sound:
            row = Row(name.replace("/", "-"), " ".join(text.replace("...", " ").split()))
            with av.open(source, format="g722") as file:
                wave = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
            soundfile.write(folder / "wavs" / f"{row.name}.wav", wave, 16000)
            rows.append(row)
    write_lists(folder, rows, hold_out_one_in=5)


def _fillets_lines() -> Iterator[tuple[Path, str]]:
    """Each Dutch recording with its subtitle. Names are unique only within a level of the game."""
    subtitle = re.compile(r'dialogId\("([^"]+)".*\)\s*dialogStr\("(.*)"\)')
    for script in sorted(FILLETS.glob("script/*/*dialogs_nl.lua")):
        sounds = (FILLETS / "sound" / script.parent.name).glob("**/nl/*.ogg")
        recordings = {path.stem: path for path in sounds}
        for name, text in subtitle.findall(script.read_text(encoding="utf-8")):
            if name in recordings:
                yield recordings[name], re.sub(r"\\(.)", r"\1", text).strip()


def make_dutch(folder: Path, speakers: Sequence[str] = ("high", "low")) -> None:
    """The Ogg files are copied as they are, in stereo, as a user would bring them."""
    (folder / "wavs").mkdir(parents=True, exist_ok=True)
    rows = {}
    for source, text in _fillets_lines():
        fish = re.search(r"\b([mv])-", source.stem)
        if fish and text and (speaker := FILLETS_SPEAKERS[fish[1]]) in speakers:
            name = f"{source.parents[1].name}-{source.stem}"
            shutil.copyfile(source, folder / "wavs" / f"{name}.ogg")
            rows[name] = Row(name, text, speaker if len(speakers) > 1 else None)
    if not rows:
        raise SystemExit(f"{FILLETS} has no Dutch lines. Install the packages named in --help.")
    write_lists(folder, list(rows.values()), hold_out_one_in=15)


CORPORA: dict[str, Callable[[Path], None]] = {
    "asterisk": make_asterisk,
    "dutch": make_dutch,
    "dutch-low": partial(make_dutch, speakers=("low",)),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="+", choices=CORPORA)
    parser.add_argument("--out_path", type=Path, default=WORK)
    args = parser.parse_args()
    for name in args.names:
        CORPORA[name](args.out_path / name)


if __name__ == "__main__":
    main()
