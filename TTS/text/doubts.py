"""What in a text would be lost, left unread or spoilt, so that none of it happens in silence."""

import re
import unicodedata
from functools import lru_cache

import regex

from TTS.config.schema import TextConfig
from TTS.languages import base_code
from TTS.text import espeak
from TTS.text.cleaners import CLEANERS, language_of, tidy
from TTS.text.frontend import is_ipa, read_transcript, transcribe, writes_out
from TTS.text.languages import get_language
from TTS.text.reading import Reading

_USE_IPA = 'give the text in IPA, with "phoneme_input": true'
# Languages of which espeak-ng 1.52 spoils some ordinary text: that text, the fault, and a way out.
_SPOILT = {
    "ja": (r"\p{Han}", 'reads each kanji as "Chinese letter"', "Write the text in kana"),
    "cmn": (
        r"\p{Letter}",
        "writes Mandarin's first and fourth tones alike",
        'Train on pinyin with tone numbers ("use_phonemes": false, with basic_cleaners)',
    ),
    "th": (r"\p{Thai}", "misreads Thai vowels and tones", 'Train with "use_phonemes": false'),
}
_MORE_SCRIPTS = {"Jpan": "Hira Kana Hani", "Kore": "Hang", "Hans": "Hani", "Hant": "Hani"}
_ORDINARY = re.compile(r"""[A-Za-z .,;:!?'"()\[\]-]*""")
_SPOKEN_PUNCTUATION = "#%&@/§‰"  # Unicode counts these as punctuation, but they stand for words


def doubts(text: str, config: TextConfig) -> list[str]:
    """One message for each kind of fault in a transcript, with the way out."""
    if is_ipa([text], config) and not config.phoneme_input:
        return ['The text is taken for IPA. If all of it is, set "phoneme_input": true.']
    return doubts_about(read_transcript(text, config), config)


def doubts_about(reading: Reading, config: TextConfig) -> list[str]:
    """The same for a text that has been written out. Given phonemes are never doubted."""
    spans = [span for span in reading.spans if span.kind != "phonemes"]
    text = "".join(span.spoken for span in spans)
    code = base_code(config.phoneme_language)
    if code not in _SPOILT and _ORDINARY.fullmatch(text):
        return []
    messages = []
    characters = sorted(set(text))
    lost = [character for character in characters if _is_lost(character, config)]
    if writes_out(config) and re.search(r"(?:^|\s)-\d", text):
        lost.append("-")
    if lost:
        messages.append(f"{_shown(lost)} would be lost. Write it out, or remove it.")
    if config.use_phonemes:
        return messages + _spoilt(text, characters, config)
    unread = [
        c for c in characters if unicodedata.category(c)[0] in "NS" or c in _SPOKEN_PUNCTUATION
    ]
    if writes_out(config) and (unread := [c for c in unread if c not in lost]):
        messages.append(f"{_shown(unread)} has no words in {language_of(config)}. Write it out.")
    return messages


def _shown(characters: list[str]) -> str:
    return " ".join(map(repr, characters[:12])) + " ..." * (len(characters) > 12)


def _spoilt(text: str, characters: list[str], config: TextConfig) -> list[str]:
    language = config.phoneme_language
    messages = []
    if fault := _SPOILT.get(base_code(language)):
        pattern, what, way_out = fault
        if regex.search(pattern, text):
            messages.append(f"espeak-ng {what}. {way_out}, or {_USE_IPA}.")
    if not CLEANERS[config.text_cleaner].ascii:
        foreign = [character for character in characters if _is_foreign(character, language)]
        if foreign:
            messages.append(
                f"espeak-ng spells {_shown(foreign)} out, or reads it in another language than "
                f"{language}. Correct phoneme_language, respell the word, or {_USE_IPA}."
            )
    if re.search("[А-я]\u0301|[А-я]\\+[А-я]", text):
        messages.append("A stress mark cannot be placed in the phonemes. Give that word in /IPA/.")
    return messages


@lru_cache(maxsize=20_000)
def _is_foreign(character: str, language: str) -> bool:
    """Whether this is a letter of neither the Latin script nor the language's own."""
    if not character.isalpha() or regex.match(r"[\p{Latin}\p{Common}]", character):
        return False
    script = get_language(language).cldr.script
    if script is None:
        return False
    scripts = [*_MORE_SCRIPTS.get(script, script).split(), *["Cyrl"] * (language == "sr")]
    return not any(regex.match(rf"\p{{Script_Extensions={name}}}", character) for name in scripts)


@lru_cache(maxsize=20_000)
def _is_lost(character: str, config: TextConfig) -> bool:
    """Whether a character that means something leaves no trace in the symbols."""
    category = unicodedata.category(character)
    is_joiner = character in "\u200c\u200d"  # part of the spelling in Persian and in India
    if is_joiner or (category[0] in "PZM" and character not in _SPOKEN_PUNCTUATION):
        return False
    if character.isascii() and character.isalpha():
        return False
    if config.is_imported:
        return transcribe(f"a {character} a", config) == transcribe("a a", config)
    tidied = tidy(character, config)
    if not tidied or not config.use_phonemes:
        return not tidied
    if category in ("Lm", "Lo") and not _is_foreign(character, config.phoneme_language):
        # Alone, a letter such as the long-vowel mark of Japanese has no sound, yet is not lost.
        return espeak.derails(tidied, config.phoneme_language)

    def phonemes(text: str) -> str:
        return espeak.phonemize(text, config.phoneme_language, stress=False).replace(" ", "")

    try:
        return phonemes(f"1 {tidied} 2") == phonemes("1 ( 2").replace("(", "")
    except espeak.UnreadableText:  # The user's own text has been read, and is not to be refused.
        return False
