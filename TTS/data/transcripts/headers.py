"""The names that people and corpora give to the columns of a list."""

import re
from collections.abc import Sequence

from unidecode import unidecode

from TTS.data.transcripts.columns import Role

# All patterns are matched against a name in lower-case ASCII, with `_` between its words.
_AUDIO = re.compile(
    r"((audio|wave?|clip|file|utt|utterance|recording|sound|sample)_?)?"
    r"(id|name|path|file|file_?name|file_?path)"
    r"|audio|wav|clip|recording|key|datei(name)?|fichier|archivo|arquivo|bestand(snaam)?|plik|fail"
)
_TEXT = re.compile(
    r"(\w+_)?(text|transcript|transcription|sentence)s?(_normali[sz]ed|_original)?"
    r"|(raw|normali[sz]ed)_?(text|transcript|transcription)|normali[sz]ed"
)
# These count only where no column has one of the names above.
_OTHER_TEXT = re.compile(
    r"prompt|phrase|utterance|script|content|caption|words|line"
    r"|texte|texto|testo|tekst|satz|transkript(ion)?|frase|zin|zdanie|transcripcion|transcricao"
)
_SPEAKER = re.compile(
    r"(speaker|client|spk|voice)_?(id|name)?|narrator|sprecher(in)?|locuteur|locutor|hablante"
    r"|parlante|spreker|mowca|diktor"
)
_MAX_NAME_LENGTH = 40


def _plain(cell: str) -> str:
    if len(cell) > _MAX_NAME_LENGTH or cell.endswith((".", "!", "?")):
        return ""
    without_unit = re.sub(r"\(.*\)", "", unidecode(cell).lower())
    return "_".join(re.findall(r"[a-z0-9]+", without_unit))


def _matching(pattern: re.Pattern[str], cells: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(cells) if pattern.fullmatch(_plain(cell))]


def audio_headings(cells: Sequence[str]) -> list[int]:
    """The columns that may name the audio, likeliest first: an `id` may be only a row number."""
    return sorted(_matching(_AUDIO, cells), key=lambda index: _plain(cells[index]) == "id")


def speaker_headings(cells: Sequence[str]) -> list[int]:
    return _matching(_SPEAKER, cells)


def named_roles(cells: Sequence[str]) -> list[Role] | None:
    """What a header says of each column but the audio's. None if it names no text."""
    texts = _matching(_TEXT, cells) or _matching(_OTHER_TEXT, cells)
    if not texts:
        return None
    normalized = [index for index in texts if "normali" in _plain(cells[index])]
    raw = [index for index in texts if index not in normalized]
    roles = [Role.OFFSET if _plain(cell) == "offset" else Role.IGNORE for cell in cells]
    for index in speaker_headings(cells)[:1]:
        roles[index] = Role.SPEAKER
    for index in normalized[-1:]:
        roles[index] = Role.NORMALIZED if raw else Role.TEXT
    if raw:  # the shortest name wins: `english_transcription` may well be a translation
        roles[min(raw, key=lambda index: len(cells[index]))] = Role.TEXT
    return roles
