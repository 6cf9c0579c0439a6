"""Text as Mozilla TTS and Coqui cleaned it, faults included: their models expect nothing else."""

import re
import unicodedata

from num2words import num2words
from unidecode import unidecode

from TTS.config.schema import TextConfig
from TTS.text import espeak, ipa
from TTS.text.normalization import write_out

_SHORT_FORMS = {
    "en": "mrs=misess mr=mister dr=doctor st=saint co=company jr=junior maj=major gen=general "
    "drs=doctors rev=reverend lt=lieutenant hon=honorable sgt=sergeant capt=captain esq=esquire "
    "ltd=limited col=colonel ft=fort",
    "fr": "m=monsieur mme=madame mlle=mademoiselle dr=docteur pr=professeur av=avenue bd=boulevard",
}
_ABBREVIATIONS = {
    code: dict(pair.split("=") for pair in pairs.split()) for code, pairs in _SHORT_FORMS.items()
}
_MONEY = {
    "$": ("dollar", "dollars", "cent", "cents"),
    "£": ("pound sterling", "pounds sterling", "penny", "pence"),
    "¥": ("yen", "yen", "sen", "sen"),
}


def _cardinal(number: int, era: str) -> str:
    if abs(number) >= 10**30:
        return " ".join(num2words(int(digit)) for digit in str(abs(number)))
    century, rest = divmod(number, 100)
    if 1000 < number < 3000 and not 2000 <= number < 2010:
        if rest == 0:
            return f"{num2words(century)} hundred"
        if era != "mozilla_2020":
            return f"{num2words(century)} {'oh ' * (rest < 10)}{num2words(rest)}"
    words = num2words(number).replace(" and ", " ")
    return words.replace(",", "") if era == "mozilla_2020" else words


def _numbers(text: str, era: str) -> str:
    def money(match: re.Match[str]) -> str:
        one, many, small_one, small_many = _MONEY[match[1]]
        units, cents = int(match[2] or 0), int(match[3] or 0)
        parts = [f"{units} {one if units == 1 else many}"] * (units > 0 or cents == 0)
        parts += [f"{cents} {small_one if cents == 1 else small_many}"] * (cents > 0)
        return (", " if era == "mozilla_2020" else " ").join(parts)

    signs, minus = ("$", "") if era == "mozilla_2020" else ("$£¥", "-?")
    text = re.sub(r"(?<=[0-9]),(?=[0-9])", "", text)
    text = re.sub(rf"([{signs}])(?=\.?[0-9])([0-9]{{0,30}})(?:\.([0-9]{{1,30}}))?", money, text)
    text = re.sub(r"(?<=[0-9])\.(?=[0-9])", " point ", text)
    text = re.sub(r"([0-9]{1,30})(st|nd|rd|th)", lambda m: num2words(int(m[1]), to="ordinal"), text)
    return re.sub(rf"{minus}[0-9]{{1,99}}", lambda m: _cardinal(int(m[0]), era), text)


def _clock(match: re.Match[str]) -> str:
    hour, minute = int(match[1]), int(match[2])
    words = [
        num2words(hour % 12 or 12),
        *["oh"] * (0 < minute < 10),
        *[num2words(minute)] * (minute > 0),
    ]
    return " ".join([*words, *(match[3] or ("pm" if hour >= 12 else "am"))])


def _abbreviations(text: str, code: str) -> str:
    return re.sub(r"\b(\w+)\.", lambda m: _ABBREVIATIONS[code].get(m[1].lower(), m[0]), text)


def _symbols(text: str, era: str, ampersand: str) -> str:
    early = era == "mozilla_2020"
    marks = {";": ",", "-": " ", ":": " " if early else ",", "&": "and" if early else ampersand}
    return text.translate(str.maketrans(marks | dict.fromkeys('<>()[]"', "")))


def _english(text: str, config: TextConfig, era: str) -> str:
    keeps_accents = era.startswith("coqui")
    if config.text_cleaner == "english_cleaners":
        text = (text if keeps_accents else unidecode(text)).lower()
        if era != "mozilla_2020":
            text = re.sub(r"\b([01]?[0-9]|2[0-3]):([0-5][0-9])\s*(am|pm)?\b", _clock, text)
    elif era == "mozilla_2020":
        text = unidecode(text)
    text = _numbers(text, era)
    text = text if keeps_accents else unidecode(text)
    if era == "coqui":  # 0.28 leaves abbreviations and ampersands as they are
        return _symbols(text, era, "&")
    return _symbols(_abbreviations(text, "en"), era, " and ")


def clean_as_then(text: str, config: TextConfig) -> str:
    era, name = config.text_rules or "", config.text_cleaner.removesuffix("_cleaners")
    text = unicodedata.normalize("NFC", text)
    if era == "mozilla_2020" and config.use_phonemes:
        text = text.replace(":", "")
    if name in ("english", "phoneme"):
        text = _english(text, config, era)
    elif name == "french":
        text = _symbols(_abbreviations(text.lower(), "fr"), era, " et ")
    elif name == "portuguese":
        text = _symbols(text.lower(), era, " e ")
    elif name.startswith("multilingual"):
        if era.startswith("mozilla"):  # which had none; it stands in for german_phoneme_cleaners
            text = write_out(text, config.phoneme_language)
        text = _symbols(text.lower() if name == "multilingual" else text, era, "&")
    elif name == "transliteration" and not era.startswith("coqui"):
        text = unidecode(text).lower()
    elif name != "no":
        text = (text.replace("I", "ı") if name == "basic_turkish" else text).lower()
    return " ".join(text.split())


def transcribe_as_then(text: str, config: TextConfig) -> str:
    if config.use_phonemes:
        return _phonemize(clean_as_then(text, config), config)
    if config.has_coqui_rules:
        return clean_as_then(text, config)
    pieces = ipa.BRACED.split(text)
    for index, piece in enumerate(pieces):
        before, after = " " * piece[:1].isspace(), " " * piece[-1:].isspace()
        pieces[index] = (
            f"{{{piece}}}" if index % 2 else before + clean_as_then(piece, config) + after
        )
    return " ".join("".join(pieces).split())


def _phonemize(text: str, config: TextConfig) -> str:
    language, stress = config.phoneme_language, config.phoneme_stress
    if not config.has_coqui_rules:
        phonemes = espeak.phonemize(
            text, language, stress=stress, keep_flags=config.text_rules == "mozilla_2020"
        )
        return phonemes + " " * (bool(phonemes) and not re.search(r"[.!;:,?]", text))
    # Coqui cuts at every mark, even inside a number, and leaves brackets to espeak-ng.
    parts = re.split(r'(\s*[;:,.!?¡¿—…"«»“”]+\s*)', text)
    parts[::2] = [
        re.sub(
            r"[()\[\]{}]",
            "",
            espeak.phonemize(part, "en-us" if language == "en" else language, stress=stress),
        )
        for part in parts[::2]
    ]
    return "".join(parts)
