"""Finding the audio file that a transcript names."""

import os
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

EXTENSIONS = (".wav", ".flac", ".mp3", ".ogg", ".opus")


def candidates(folders: Sequence[str], name: str) -> Iterator[str]:
    """An id may have its folder, its extension, both or neither, and may contain dots.

    Clips are often converted or moved after a list was written, so other extensions come next,
    and last the bare name.
    """
    name = name.replace("\\", "/")
    stem, suffix = os.path.splitext(name)
    if suffix.lower() not in EXTENSIONS:
        stem, suffix = name, ".wav"
    forms = (stem, unicodedata.normalize("NFD", stem), os.path.basename(stem))
    for form in dict.fromkeys(forms):
        for extension in dict.fromkeys((suffix, *EXTENSIONS, ".WAV")):
            yield from dict.fromkeys(os.path.join(folder, form + extension) for folder in folders)


def find_audio(folders: Sequence[str], name: str) -> str | None:
    return next((path for path in candidates(folders, name) if os.path.isfile(path)), None)


def not_found(folders: Sequence[str], name: str) -> str:
    tried = ", ".join(list(candidates(folders, name))[: len(set(folders))])
    return (
        f"no audio for {name[:200]!r}; tried {tried[:600]} and other formats. Correct the id or "
        "the dataset's path."
    )


def files_under(root: Path, endings: tuple[str, ...]) -> list[Path]:
    """In a fixed order, through links but not in circles, and without hidden files."""
    found, visited = [], set()
    for folder, below, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        below[:] = [] if real in visited else sorted(b for b in below if not b.startswith("."))
        if real not in visited:
            wanted = (n for n in names if n.lower().endswith(endings) and not n.startswith("."))
            found += [Path(folder, name) for name in sorted(wanted)]
        visited.add(real)
    return found
