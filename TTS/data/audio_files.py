"""Finding the audio files that transcripts name."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from TTS.audio.decoding import EXTENSIONS


class Wanted(NamedTuple):
    """An id as a list gives it, and the folders in which that layout keeps it.

    An id may have its folder, its extension, both or neither, and may contain dots.
    """

    name: str
    folders: tuple[str, ...]

    @property
    def stem_and_extension(self) -> tuple[str, str]:
        name = self.name.replace("\\", "/")
        stem, extension = os.path.splitext(name)
        return (stem, extension) if extension.lower() in EXTENSIONS else (name, ".wav")


class Missing(NamedTuple):
    """Why an id has no file."""

    message: str


def _loosely(name: str) -> str:
    """Windows and macOS tell neither cases nor Unicode's forms apart, so their lists may not."""
    return unicodedata.normalize("NFC", name).casefold()


def _loose_parts(stem: str) -> list[str]:
    return [_loosely(part) for part in stem.split("/") if part not in ("", ".")]


def _shared_ending(first: Sequence[str], second: Sequence[str]) -> int:
    """How many parts two paths have in common at their ends."""
    count = 0
    while count < min(len(first), len(second)) and first[-1 - count] == second[-1 - count]:
        count += 1
    return count


def format_rank(path: str | Path, wanted: str = ".wav") -> int:
    """Of one clip in several formats, the one that was named comes first, and then WAV."""
    extension = os.path.splitext(path)[1].lower()
    return -1 if extension == wanted.lower() else EXTENSIONS.index(extension)


class AudioFinder:
    """Looks up the ids of one dataset. Each folder is listed once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[str, dict[str, list[str]]] = {}
        self._everywhere: dict[str, list[str]] | None = None

    def find_all(self, ids: Sequence[Wanted]) -> list[str | Missing]:
        """Each id's file. Other folders are searched only if no id is where its list says.

        So a list that was written elsewhere is read, and yet a clip that is missing from a sound
        dataset is never replaced by another of the same name.
        """
        found = [self.find(wanted) for wanted in ids]
        if any(found):
            return [path or self._missing(wanted) for path, wanted in zip(found, ids, strict=True)]
        return self._find_moved(ids)

    def find(self, wanted: Wanted) -> str | None:
        """The file that lies where the list says, perhaps converted to another format."""
        stem, extension = wanted.stem_and_extension
        inner, base = os.path.split(stem)
        key = _loosely(base)
        matches: list[tuple[tuple[bool, int, int], str]] = []  # each path after its rank
        for folder in wanted.folders:
            home = os.path.join(folder, inner)
            for name in self._listing(home).get(key, ()):
                is_inexact = os.path.splitext(name)[0] != base
                rank = (is_inexact, format_rank(name, extension), len(matches))
                matches.append((rank, os.path.join(home, name)))
        return min(matches)[1] if matches else None

    def is_anywhere(self, wanted: Wanted) -> bool:
        return bool(self._namesakes(wanted))

    def _listing(self, folder: str) -> dict[str, list[str]]:
        """The names of its audio files, by their stems."""
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            with suppress(OSError, ValueError), os.scandir(folder) as entries:
                for entry in sorted(entries, key=lambda entry: entry.name):
                    stem, extension = os.path.splitext(entry.name)
                    if extension.lower() in EXTENSIONS and entry.is_file():
                        listing[_loosely(stem)].append(entry.name)
        return self._listings[folder]

    def _namesakes(self, wanted: Wanted) -> list[str]:
        """The files of this name in any folder of the dataset."""
        if self._everywhere is None:
            self._everywhere = defaultdict(list)
            for path in files_under(self.root, EXTENSIONS):
                self._everywhere[_loosely(path.stem)].append(str(path))
        return self._everywhere.get(_loosely(os.path.basename(wanted.stem_and_extension[0])), [])

    def _best_namesakes(self, wanted: Wanted) -> tuple[int, list[str]]:
        """How many parts at the end of the id's path match a file's, and the files that do."""
        stem, extension = wanted.stem_and_extension
        parts, by_depth = _loose_parts(stem), defaultdict(list)
        for path in sorted(self._namesakes(wanted), key=lambda path: format_rank(path, extension)):
            own = _loose_parts(os.path.splitext(path)[0].replace(os.sep, "/"))
            by_depth[_shared_ending(parts, own)].append(path)
        depth = max(by_depth, default=0)
        by_folder: dict[str, str] = {}
        for path in by_depth[depth]:
            by_folder.setdefault(os.path.dirname(path), path)
        usual = [by_folder[folder] for folder in wanted.folders if folder in by_folder]
        return depth, usual[:1] or list(by_folder.values())

    def _find_moved(self, ids: Sequence[Wanted]) -> list[str | Missing]:
        searched = {wanted: self._best_namesakes(wanted) for wanted in ids}
        depths = Counter(depth for depth, paths in searched.values() if paths)
        # Where most ids match with their folder, one that matches by name alone is another clip.
        least_depth = min(2, max(depths, key=lambda depth: (depths[depth], depth), default=0))
        claims = defaultdict(set)
        for wanted, (depth, paths) in searched.items():
            for path in paths if depth >= least_depth else ():
                claims[path].add(wanted.stem_and_extension[0])

        def result(wanted: Wanted) -> str | Missing:
            depth, paths = searched[wanted]
            if not paths or depth < least_depth or self._has_its_folder(wanted):
                return self._missing(wanted)
            if len(paths) > 1:
                return Missing(
                    f"{wanted.name!r} could be {paths[0]} or {paths[1]}. Give the id its folder, "
                    "or set the dataset's audio_folder."
                )
            if len(rivals := sorted(claims[paths[0]])) > 1:
                return Missing(
                    f"{paths[0]} could be {rivals[0]!r} or {rivals[1]!r}. Put the audio in the "
                    "folders that the list names."
                )
            return paths[0]

        return [result(wanted) for wanted in ids]

    def _has_its_folder(self, wanted: Wanted) -> bool:
        """Then the list has not moved: this file is missing from a folder that has others."""
        inner = os.path.dirname(wanted.stem_and_extension[0])
        return bool(inner) and any(self._listing(os.path.join(f, inner)) for f in wanted.folders)

    def _missing(self, wanted: Wanted) -> Missing:
        stem, extension = wanted.stem_and_extension
        tried = dict.fromkeys(os.path.join(folder, stem + extension) for folder in wanted.folders)
        message = (
            f"no audio for {wanted.name[:200]!r}; tried {', '.join(list(tried)[:2])[:600]} and "
            "other formats. Correct the id or the dataset's path."
        )
        padded = (stem.zfill(digits) for digits in range(2, 9) if stem.isdecimal())
        if found := next(filter(None, (self.find(Wanted(p, wanted.folders)) for p in padded)), ""):
            message += f" Did a spreadsheet drop the leading zeros of {found}?"
        return Missing(message)


def one_of_each(paths: Iterable[Path]) -> list[Path]:
    """A clip that was converted in place counts once, in its best format."""
    best: dict[Path, Path] = {}
    for path in paths:
        clip = path.with_suffix("")
        best[clip] = min(best.get(clip, path), path, key=format_rank)
    return list(best.values())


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
