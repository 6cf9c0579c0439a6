"""How each language says numbers, dates and abbreviations. Add a language to `_CLASSES`."""

from functools import cache
from importlib import import_module

from TTS.languages import base_code
from TTS.text.languages.base import Language
from TTS.text.languages.other import OtherLanguage

# The module of that name holds the class. Only the one that a text needs is imported.
_CLASSES = {
    "en": "English",
    "de": "German",
    "fr": "French",
    "es": "Spanish",
    "it": "Italian",
    "nl": "Dutch",
    "pt": "Portuguese",
    "pl": "Polish",
    "ru": "Russian",
}


@cache
def get_language(name: str, keep_digits: bool = False) -> Language:
    """By a name such as `en-us`. With `keep_digits`, one without rules leaves digits unread."""
    name = name.lower().replace("_", "-")
    code = base_code(name)
    if code not in _CLASSES:
        return OtherLanguage(name, keep_digits)
    language: Language = getattr(import_module(f"{__name__}.{code}"), _CLASSES[code])(name)
    return language
