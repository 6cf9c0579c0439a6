"""What a cell of a list looks like: the same sentence again, a name, a remark or a measurement."""

import re
import unicodedata

import regex

# In scripts that are written without spaces, each letter counts as a word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[^\P{{L}}{_UNSPACED}]+")
_LONG_WORD = regex.compile(rf"[{_UNSPACED}]|....+")
_DIGIT_OR_SIGN = regex.compile(r"[\p{N}\p{S}%&#@§]")
# Of the short words: a unit after a number, an abbreviation with its dot, or one in capitals.
_MAY_BE_WRITTEN_OUT = regex.compile(r"\p{N}\W?[\p{L}/]+|\p{L}+\.|\p{Lu}{2,}")
_MARKS = regex.compile(r"\p{M}+")
_SENTENCE_END = regex.compile(r"[\p{Sentence_Terminal},;…][\p{Pf}\p{Pe}\"']*$")
_SHORT_FORM_AT_END = re.compile(r"\b([A-Z]|Jr|Sr)\.$")  # "Anna K.", "Ben Jr."
_MEASUREMENT = re.compile(r"-?\d+([.,:]\d+)+ ?(s|ms|sec)?|\d+ ?(s|ms|sec)|\d{4}-\d\d-\d\d.{0,15}")

_MAX_NAME_WORDS = 4
_MAX_NAME_LENGTH = 40
# What people write beside a transcript that names no speaker. Anything else may be a name.
_REMARKS = frozenset(
    """
    ok okay good fine great best bad poor clean clear noise noisy quiet loud soft fast slow
    clipped clipping echo cough breath click hum mumbled unclear retake redo rerecord again take
    check checked unchecked verified approved accepted rejected reviewed review done todo keep
    skip final draft fixed edited yes no true false none na nan null x
    neutral happy sad angry calm excited surprised surprise amused sleepy disgusted fear whisper
    train training test dev val valid validation eval male female
    gut schlecht laut leise rauschen ja nein goed slecht ruis nee bon mauvais bruit oui non
    bien bueno malo ruido buono rumore bom ruim
    en de fr es it nl pt pl ru zh jp ko
    """.split()
)


def _words(text: str) -> list[str]:
    """In lower case and without accents, which a normalised text may add to show stress."""
    bare = unicodedata.normalize("NFC", _MARKS.sub("", unicodedata.normalize("NFD", text)))
    return _WORD.findall(bare.casefold())


def has_short_forms(text: str) -> bool:
    """Whether it has a number, a sign or an abbreviation. A last word in small letters is none."""
    text = regex.sub(r"\b\p{Ll}+\.$", "", text)
    return bool(_DIGIT_OR_SIGN.search(text) or _MAY_BE_WRITTEN_OUT.search(text))


def is_written_out(text: str, other: str) -> bool | None:
    """Whether `other` is `text` with its numbers and abbreviations written out.

    None means that it cannot be told, as with "1984" or "Mr.", of which nothing need remain.
    """
    if text == other:
        return True
    words, other_words = _words(text), _words(other)
    letters = "".join(other_words)
    if words and "".join(words) == letters:
        return True
    if long_words := [word for word in words if _LONG_WORD.fullmatch(word)]:
        kept = sum(len(word) for word in long_words if word in letters)
        return 2 * kept >= sum(map(len, long_words))
    if plain_words := _words(_MAY_BE_WRITTEN_OUT.sub(" ", text)):
        return 2 * sum(word in other_words for word in plain_words) >= len(plain_words)
    if words and not _DIGIT_OR_SIGN.search(text):  # abbreviations alone
        return None if letters[:1] == words[0][0] else False
    return None if letters else False


def is_label(cell: str) -> bool:
    """A few words that are no sentence, or one long code such as a hash."""
    if _SENTENCE_END.search(cell) and not _SHORT_FORM_AT_END.search(cell):
        return False
    is_one_word = cell.isascii() and " " not in cell
    return is_one_word or (len(cell) <= _MAX_NAME_LENGTH and len(cell.split()) <= _MAX_NAME_WORDS)


def is_code(cell: str) -> bool:
    """A prompt's number or another id, such as `EN0042`."""
    return re.fullmatch(r"[\w./-]+", cell, re.ASCII) is not None and any(map(str.isdigit, cell))


def is_phrase(cell: str) -> bool:
    """Several words in lower case, which is not how names are written."""
    return " " in cell and cell.islower() and not any(map(str.isdigit, cell))


def is_remark(cell: str) -> bool:
    """A verdict on the take, an emotion, a split or a language code."""
    words = re.findall(r"[^\W\d_]+", cell.lower().replace("n/a", "na"))
    if cell.istitle() and len(words) > 1:  # "Anna De Vries"
        return all(word in _REMARKS for word in words)
    if is_phrase(cell):
        return any(word in _REMARKS and len(word) > 2 for word in words)
    is_numbered = any(map(str.isdigit, cell))  # "female_1" and "en_02" are speakers
    return bool(words) and not is_numbered and all(word in _REMARKS for word in words)


def is_measurement(cell: str) -> bool:
    """A length, a score, a clock time or a date."""
    return _MEASUREMENT.fullmatch(cell) is not None
