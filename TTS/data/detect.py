"""Telling a folder's layout, and the language of its transcripts."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from TTS import console
from TTS.config.schema import DatasetConfig
from TTS.data.clips import Entry, Source
from TTS.data.readers import READERS
from TTS.errors import DataError

log = logging.getLogger(__name__)

_SAMPLE = 200  # rows
_BY_THEMSELVES = ("vctk", "libri_tts", "common_voice", "nancy")
_BY_LIST = ("ljspeech", "nvidia", "tweb", "mozilla", "mozilla_de", "brspeech", "common_voice")
_COMMON_WORDS = {
    "en-us": "the and of to was that with is he she it you",
    "de": "der die und das nicht ist ich ein zu mit sich auch",
    "fr-fr": "le les et des est pas une dans je pour vous du",
    "es": "el los y las del por una con es su muy pero",
    "it": "il di che non per è gli della sono più nel anche",
    "pt-br": "o os não uma com em do da ao você é foi",
}


def _candidates(root: Path) -> Iterator[DatasetConfig]:
    """Of those that read equally well, the first wins."""
    yield from (DatasetConfig(name=name) for name in _BY_THEMSELVES)
    if any(root.glob("**/by_book")) or "by_book" in root.parts:
        yield DatasetConfig(name="mailabs")
    yield DatasetConfig(name="ljspeech")
    places = (root, root / "filelists")
    lists = [p for f in places for p in sorted(f.glob("*")) if p.suffix in (".csv", ".txt", ".tsv")]
    lists.sort(key=lambda path: not re.search("train|metadata", path.name))
    for path in lists[:12]:
        name = path.relative_to(root).as_posix()
        held_out = (re.sub("train", word, name) for word in ("val", "dev", "valid"))
        val = next((n for n in held_out if n != name and (root / n).is_file()), None)
        for layout in _BY_LIST:
            yield DatasetConfig(name=layout, meta_file_train=name, meta_file_val=val)
    yield from (DatasetConfig(name=name) for name in ("audiofolder", "sidecar"))


def detect_layout(root: Path, language: str | None) -> DatasetConfig:
    if not root.is_dir():
        raise DataError(f"{root} is not a folder. Give the one that holds the recordings.")
    errors = []

    def readable(dataset: DatasetConfig) -> int:
        lists = (dataset.meta_file_train,) if isinstance(dataset.meta_file_train, str) else ()
        try:
            rows = list(
                islice(READERS[dataset.name](Source(root, lists, language=language)), _SAMPLE)
            )
        except DataError as error:
            errors.append(str(error))
            return 0
        return sum(isinstance(row, Entry) and any(map(str.isalpha, row.text)) for row in rows)

    with console.level(logging.ERROR):
        scored = [(readable(dataset), dataset) for dataset in _candidates(root)]
    count, best = max(scored, key=lambda pair: pair[0])
    if count == 0:
        raise DataError(
            next((error for error in errors if "Save it as" in error), None)
            or f"{root} has no transcripts whose audio can be found. Write metadata.csv with "
            "rows of id|text and put the audio in wavs/<id>.wav, or put a .txt beside each clip."
        )
    lists = {d.meta_file_train for n, d in scored if n and isinstance(d.meta_file_train, str)}
    used = {best.meta_file_train or "metadata.csv", best.meta_file_val}
    if best.name in _BY_LIST and best.name != "common_voice" and (others := sorted(lists - used)):
        log.warning(
            "These lists are not used: %s. meta_file_train takes several.", ", ".join(others)
        )
    return best


def guess_language(texts: Sequence[str]) -> str | None:
    """From the commonest words of six languages; None if no language stands out."""
    words = re.findall(r"\w+", " ".join(texts[:2000]).lower())
    shares = {
        language: sum(map(set(common.split()).__contains__, words)) / max(1, len(words))
        for language, common in _COMMON_WORDS.items()
    }
    (best, first), (_, second), *_ = sorted(shares.items(), key=lambda pair: -pair[1])
    return best if first > max(0.06, 1.5 * second) else None
