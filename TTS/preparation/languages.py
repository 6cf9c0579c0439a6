"""Telling which language a recording is in, from Whisper's probabilities."""

from typing import NamedTuple

from babel import Locale

from TTS.languages import espeak_name, whisper_code

IDENTIFIER = "openai/whisper-base"  # names the language where the recogniser cannot

# Whisper takes each of these for another of its group too often to contradict a user.
_KIN = (
    "af nl|as bn|az tr tk|ba kk tt|be ru uk|bg mk|bs hr sl sr|ca es gl oc pt|cs sk|da nn no sv|"
    "de lb yi|fa ps tg|fo is|fr ht br|hi mr ne pa sa sd ur|id jw ms su|it la|lo th|yue zh"
)
_SURE = 0.7
_RULED_OUT = 0.03


class HeardLanguage(NamedTuple):
    """The likeliest language of a recording."""

    language: str  # espeak-ng's code
    probability: float

    def __str__(self) -> str:
        return language_name(self.language)


def language_name(language: str) -> str:
    name = Locale("en").languages.get(whisper_code(language))
    return f"{name} ({language})" if name else language


def likeliest(probabilities: dict[str, float]) -> HeardLanguage:
    code = max(probabilities, key=probabilities.__getitem__)
    return HeardLanguage(espeak_name(code), probabilities[code])


def other_language(probabilities: dict[str, float], language: str) -> HeardLanguage | None:
    """The language that was heard, if it is clearly not `language`."""
    code = whisper_code(language)
    if code not in probabilities:
        return None
    kin = next((group.split() for group in _KIN.split("|") if code in group.split()), [code])
    guess = likeliest(probabilities)
    is_ruled_out = sum(probabilities.get(each, 0) for each in kin) < _RULED_OUT
    return guess if is_ruled_out and guess.probability > _SURE else None
