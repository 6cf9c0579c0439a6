"""Which columns of a table hold the audio's name, the text and the speaker."""

import re
from typing import NamedTuple

from TTS.data.transcripts.table import Row

AUDIO_HEADING = re.compile(
    r"(audio|wav|clip|file|utt(erance)?)?[ _-]?(id|name|path|file|file_?name)|audio|wav|clip"
)
_TEXT = re.compile(r"(\w+[ _-])?(text|transcript|transcription|sentence)([ _-]normali[sz]ed)?")
_SPEAKER = re.compile(r"(speaker|client)([ _-]?(id|name))?")


class Columns(NamedTuple):
    audio: int = 0
    texts: tuple[int, ...] = (1, 2)  # the last one that is not empty is used
    speaker: int | None = None
    width: int = 3


ID_AND_TEXTS = Columns()


def same_sentence(first: str, second: str) -> bool:
    a, b = (set(re.findall(r"\w+", text.lower())) for text in (first, second))
    return 2 * len(a & b) >= min(len(a), len(b))


def named_columns(cells: list[str]) -> Columns | None:
    """From a header. `audio` is -1 if it names only a text."""
    names = [cell.lower() for cell in cells]

    def named(pattern: re.Pattern[str]) -> list[int]:
        return [index for index, name in enumerate(names) if pattern.fullmatch(name)]

    if not (texts := named(_TEXT)):
        return None
    # Of several, the plainest name: `english_transcription` may well be a translation.
    plain = sorted((i for i in texts if "norm" not in names[i]), key=lambda i: len(names[i]))[:1]
    chosen = (*plain, *(index for index in texts if "norm" in names[index]))
    audio = min(named(AUDIO_HEADING), key=lambda index: names[index] == "id", default=-1)
    if (audio, chosen, len(cells)) == (0, (1,), 2):  # rows may still have a normalised text
        return ID_AND_TEXTS
    return Columns(audio, chosen, next(iter(named(_SPEAKER)), None), len(cells))


def with_speaker_column(rows: list[Row]) -> Columns:
    """Without a header, `id|text|speaker` and `id|speaker|text` show by their few, short names."""
    cells = [row.cells for row in rows if len(row.cells) == 3]
    if len(cells) < max(2, 0.9 * len(rows)) or 2 * sum(same_sentence(*c[1:]) for c in cells) > len(
        cells
    ):
        return ID_AND_TEXTS
    for speaker, text in ((2, 1), (1, 2)):
        names = {row[speaker] for row in cells}
        is_name = all(re.fullmatch(r"[\w-]+( [A-Z]\w+)?", name) for name in names)
        if (
            is_name
            and len(names) <= max(3, len(cells) / 2)
            and any(" " in row[text] for row in cells)
        ):
            return Columns(0, (text,), speaker)
    return ID_AND_TEXTS
