"""Names and signs of program code inside a sentence, as in `print(x[0])` or `os.path.join`."""

import re

from TTS.text.languages.base import Language
from TTS.text.rules.rule import Match, Place, Rule, any_of

# In "friend(s)", "colo(u)r" and "walk[ed]" the brackets hold part of the word.
_OPTIONAL_ENDING = re.compile(r"(?:e?[dns]|[ao]s?|[lnt]?e|e?r|ies|in|innen|ing|ly)[)\]]")
_OPTIONAL_LETTERS = re.compile(r"[^\W\d_]{1,3}[)\]][^\W\d_]")
_NAME = "[A-Za-z_]{1,40}"
_FILE_TYPES = "js ts md yml yaml toml xml css sh exe zip png jpg wav cpp docx xlsx log ini".split()


def program_text_rules(language: Language) -> list[Rule]:
    """The cleaners drop brackets, which would join the words on their two sides."""
    rules = [
        Rule(r"(?<=[A-Za-z)\]])[(\[{]", _bracket),
        Rule(r"(?<=[A-Za-z])<(?=[A-Za-z][\w, ]{0,40}>)", lambda *_: " "),
    ]
    if not language.has_grammar:
        return rules

    def dotted(match: Match, place: Place) -> str | None:
        """Two words with a dot between them may also be two sentences that lack their space."""
        names = match[0].split(".")
        is_path = len(names) > 2 and match[0].islower() and min(map(len, names)) > 1
        is_called = re.match(r"\((?:\)|\w+[,)=(\[.]|[\"'])", place.after) and len(names[-1]) > 1
        if not (is_path or is_called or "_" in match[0] or names[-1] in _FILE_TYPES):
            return None
        return f" {language.signs['.']} ".join(names).replace("_", " ").strip()

    def sign(match: Match, place: Place) -> str | None:
        return language.operators.get(match[0]) or language.signs.get(match[0][0])

    return [
        Rule(rf"(?<![\w.]){_NAME}(?:\.{_NAME}){{1,8}}(?!\w)", dotted),
        *rules,
        Rule(r"(?<=\w)::(?=\w)", lambda *_: " "),
        Rule(rf"(?<![=<>!])(?:===?|{any_of(language.operators)})(?![=<>])", sign),
        Rule(r"(?<=\b[a-z])[<>](?=[a-z]\b)", sign),
    ]


def _bracket(match: Match, place: Place) -> str | None:
    is_ending = re.search(r"[^\W\d_]{3}$", place.before) and _OPTIONAL_ENDING.match(place.after)
    if is_ending or _OPTIONAL_LETTERS.match(place.after):
        return None
    return " " if re.match(r"""[(\[{"']*\w""", place.after) else None
