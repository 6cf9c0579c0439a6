"""The reader for every layout that has a list with a row for each clip.

It parses the lists, decides once what their columns hold, finds the audio, and flags the rows
that disagree. What a column holds is taken from the first of these that says: the config's
`columns`, a header, a corpus's fixed format, the rows themselves.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from TTS.audio.io import BadAudio, probe
from TTS.data.audio_files import AudioFinder, Missing, Wanted, files_under
from TTS.data.clips import DatasetSource, Entry, Notes, Problem
from TTS.data.transcripts.columns import Columns, Role
from TTS.data.transcripts.formats import HEADER_LINE, parse_table_or_json
from TTS.data.transcripts.headers import audio_headings, named_roles, speaker_headings
from TTS.data.transcripts.inference import AmbiguousColumn, Cells, infer_columns
from TTS.data.transcripts.table import Table, TableRow
from TTS.errors import DataError
from TTS.files import read_text

_MAX_HEADING_ROWS = 8
_ROWS_TRIED = 40  # to see which column names the audio
_MAX_AUDIO_COLUMN = 16
_SETTABLE = (Role.AUDIO, Role.TEXT, Role.NORMALIZED, Role.SPEAKER)


@dataclass(frozen=True)
class Layout:
    """One kind of list. Calling it reads a dataset."""

    lists: tuple[str, ...] = ("metadata.csv",)  # the usual names; the first that exists is read
    everywhere: bool = False  # read every list whose name ends so, in all folders
    parse: Callable[[str], Table] = parse_table_or_json
    fixed: str = ""  # the columns, if the corpus's format leaves no doubt
    usual: str = ""  # the columns, used only where the rows leave doubt
    folder: Callable[[str], str] = lambda _id: "wavs"  # where an id's audio lies
    speaker: Callable[[Path, DatasetSource, str], str | None] = lambda _list, _source, _id: None
    prefix: str = ""  # put before each speaker's name
    language: str | None = None  # if the layout itself says which code page its lists are in

    def __call__(self, source: DatasetSource) -> Iterator[Entry | Problem]:
        return _Reading(self, source).clips()

    def paths(self, root: Path, named: Sequence[str]) -> list[Path]:
        """The lists that are named, or else the usual ones that exist."""
        if named:
            return [root / name.replace("\\", "/") for name in named]
        if self.everywhere:
            return files_under(root, self.lists)
        return [root / name for name in self.lists if (root / name).is_file()][:1]


@dataclass
class _List:
    """One file, without its title and header."""

    path: Path
    homes: tuple[str, ...]  # the folders from which its ids may start
    rows: list[TableRow]
    delimiter: str
    header: TableRow | None = None
    columns: Columns | None = None


class _Reading:
    """One layout applied to one dataset."""

    def __init__(self, layout: Layout, source: DatasetSource) -> None:
        self.layout, self.source = layout, source
        self.finder = AudioFinder(source.root / (source.audio_folder or ""))

    def clips(self) -> Iterator[Entry | Problem]:
        root, others = self.source.root, self.source.other_lists
        own = [
            self._open(path, self.source.notes)
            for path in self.layout.paths(root, self.source.lists)
        ]
        if not own:
            raise DataError(
                f"{root} has no {' or '.join(self.layout.lists)}. Name the list in "
                "meta_file_train, or let `tts init` find the layout."
            )
        other_paths = [] if others is None else self.layout.paths(root, others)
        # Their notes are given when they are read themselves.
        lists = own + [self._open(path, Notes()) for path in other_paths]
        self._decide_columns(lists)
        decided = {str(item.columns): item for item in reversed(own)}
        for item in decided.values():
            if item.columns and not item.columns.is_plain and not self.source.columns:
                self.source.notes.remarks.append(f"{item.path}: column {item.columns}.")
        rows = [(item, row) for item in lists for row in item.rows]
        wanted = [self._wanted(item, self._id(item, row.cells)) for item, row in rows]
        own_count = sum(len(item.rows) for item in own)
        for (item, row), audio in zip(rows[:own_count], self.finder.find_all(wanted), strict=False):
            yield self._clip(item, row, audio)

    def _clip(self, item: _List, row: TableRow, audio: str | Missing) -> Entry | Problem:
        columns, file = item.columns, str(item.path)
        assert columns is not None
        if row.fault:
            return Problem(file, row.line, row.fault)
        if fault := columns.fault(row.cells, item.delimiter):
            return Problem(file, row.line, f"{fault} {self.source.key}.columns can name them all.")
        if isinstance(audio, Missing):
            return Problem(file, row.line, audio.message)
        if Role.SPEAKER in columns.roles:
            speaker: str | None = columns.cell(row.cells, Role.SPEAKER)
        else:
            speaker = self.layout.speaker(item.path, self.source, self._id(item, row.cells))
        speaker = self.layout.prefix + speaker if speaker else self.source.speaker
        return Entry(audio, columns.text(row.cells), speaker, file, row.line)

    @staticmethod
    def _id(item: _List, cells: Cells) -> str:
        return item.columns.cell(cells, Role.AUDIO) if item.columns else ""

    def _wanted(self, item: _List, name: str) -> Wanted:
        if self.source.audio_folder:
            return Wanted(name, (str(self.finder.root),))
        inner = self.layout.folder(name)
        folders = (folder for home in item.homes for folder in (f"{home}/{inner}", home))
        return Wanted(name, tuple(dict.fromkeys(folders)))

    def _open(self, path: Path, notes: Notes) -> _List:
        language = self.layout.language or self.source.language
        text = read_text(path, language=language, warn=notes.warnings.append)
        if self.source.max_rows and path.suffix != ".json":  # JSON may be one long value
            text = "\n".join(text.split("\n", self.source.max_rows)[: self.source.max_rows])
        beside = path.parent.parent if path.parent.name == "etc" else path.parent  # as in Festvox
        homes = (str(self.source.root), str(beside))
        table = self.layout.parse(text)
        nearest_first = homes[::-1] if self.layout.everywhere else homes
        item = _List(path, nearest_first, table.rows, table.delimiter)
        skipped = self._heading_rows(item)
        if skipped and (line := item.rows[skipped - 1].line) != HEADER_LINE:
            notes.remarks.append(f"{path}: skipped the heading, down to line {line}.")
        repeated = item.header and item.header.cells  # lists that were joined keep their headers
        item.rows = [row for row in item.rows[skipped:] if row.cells != repeated]
        return item

    def _heading_rows(self, item: _List) -> int:
        """How many rows at the top are a title or a header. A header is noted in `item`."""
        titles, top = 0, item.rows[:_MAX_HEADING_ROWS]
        for index, row in enumerate(top):
            cells = row.cells
            if row.line == HEADER_LINE:
                if not named_roles(cells):
                    raise DataError(f'{item.path}: its objects have no "text". Add it to each.')
                item.header = row
                return 1
            if any(self.finder.find(self._wanted(item, cell)) for cell in cells[:2]):
                break
            if self._is_header(item, cells):
                below = (other.cells for other in top[index + 1 : index + 2])
                if named_roles(cells) or not any(map(named_roles, below)):
                    item.header = row
                    return index + 1
            is_wide = sum(map(bool, cells)) > 1
            is_comment = cells[0].startswith("#")
            is_title = is_comment or (not is_wide and (" " in cells[0] or len(cells) == 1))
            titles += index == titles and is_title
        return titles if titles < len(top) else 0

    def _is_header(self, item: _List, cells: Cells) -> bool:
        if sum(map(bool, cells)) < 2:
            return False
        if audio_headings(cells):
            return True
        # A clip's text may end in a word such as "sentence", so the row must have no id.
        if not named_roles(cells) or any(character.isdigit() for character in cells[0]):
            return False
        return not self.finder.is_anywhere(self._wanted(item, cells[0]))

    def _decide_columns(self, lists: list[_List]) -> None:
        for item in lists:
            item.columns = self._stated_columns(item)
        stated = [item.columns for item in lists if item.columns]
        undecided = [item for item in lists if item.columns is None]
        if not undecided:
            return
        rows = [row.cells for item in undecided for row in item.rows if not row.fault]
        if stated and rows and all(len(cells) == len(stated[0].roles) for cells in rows):
            columns = stated[0]  # a list that was cut from one with a header
        else:
            columns = self._infer(undecided, rows)
        for item in undecided:
            item.columns = columns
            header, text = item.header, columns.roles.index(Role.TEXT)
            if header and text in speaker_headings(header.cells):
                raise DataError(f"{item.path}:{header.line}: no column is named text. Add one.")

    def _stated_columns(self, item: _List) -> Columns | None:
        """From the config, the header or the layout. None leaves it to the rows."""
        widths = sorted(len(row.cells) for row in item.rows) or [0]
        usual_width = widths[len(widths) // 2]
        if self.source.columns:
            return replace(Columns.named(self.source.columns), usual_width=usual_width)
        if item.header and (roles := named_roles(item.header.cells)):
            free = [index for index, role in enumerate(roles) if role is Role.IGNORE]
            likely = dict.fromkeys([*audio_headings(item.header.cells), *free])
            if not likely:
                raise DataError(f"{item.path}:{item.header.line}: no column names the audio.")
            roles[self._audio_column(item, list(likely))] = Role.AUDIO
            # Under a header of two names, rows may still have a normalised text.
            if roles != [Role.AUDIO, Role.TEXT]:
                return Columns(tuple(roles), usual_width=usual_width)
        elif self.layout.fixed:
            return replace(Columns.named(self.layout.fixed.split()), usual_width=usual_width)
        return None

    def _audio_column(self, item: _List, candidates: Sequence[int]) -> int:
        """The first candidate that names at least half as many files as any other does."""
        sample = item.rows[:: max(1, len(item.rows) // _ROWS_TRIED)]
        for exists in (self.finder.find, self.finder.is_anywhere):
            counts = []
            for index in candidates:
                names = {row.cells[index] for row in sample if index < len(row.cells)}
                counts.append(sum(bool(exists(self._wanted(item, name))) for name in names))
            if any(counts):
                pairs = zip(candidates, counts, strict=True)
                return next(index for index, count in pairs if 2 * count > max(counts))
        return candidates[0]

    def _infer(self, lists: list[_List], rows: list[list[str]]) -> Columns:
        longest = max(lists, key=lambda item: len(item.rows))
        width = min(_MAX_AUDIO_COLUMN, max(map(len, rows), default=1))
        is_named = any(item.header and named_roles(item.header.cells) for item in lists)
        audio = 0 if is_named else self._audio_column(longest, range(width))

        def seconds(cells: Cells) -> float | None:
            path = self.finder.find(self._wanted(longest, "".join(cells[audio : audio + 1])))
            try:
                return probe(Path(path)).seconds if path else None
            except BadAudio:
                return None

        usual = Columns.named(self.layout.usual.split()).roles
        try:
            return infer_columns(
                rows, audio, text=1 if is_named else None, usual=usual, seconds=seconds
            )
        except AmbiguousColumn as doubt:
            ids = (self._wanted(longest, cells[audio]) for cells in rows if audio < len(cells))
            if not any(self.finder.find(name) or self.finder.is_anywhere(name) for name in ids):
                # The audio is not there at all, which is the first thing to tell the user.
                return Columns.named(["audio", "text", *["ignore"] * width])
            names = [role.value if role in _SETTABLE else "ignore" for role in doubt.roles]
            example = json.dumps(names, separators=(",", ":"))
            raise AmbiguousColumn(
                f"{longest.path}: {doubt} Add a header, or name each column as audio, text, "
                f"normalized, speaker or ignore: --set '{self.source.key}.columns={example}'"
            ) from None
