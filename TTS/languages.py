"""What each library calls a language, and what Windows saves it in.

The project names a language as espeak-ng does. A language without a row in `_LANGUAGES` has that
name everywhere. How a language says numbers is in `text/languages`.
"""

from typing import NamedTuple

_CHINESE_LOCALES = {"cmn": "zh_CN", "yue": "zh_HK"}


class LanguageCodes(NamedTuple):
    """An empty name is the same as espeak-ng's code. `codes_of` fills it in."""

    code_page: str = "cp1252"  # what Windows saves text in when it is not told to use Unicode
    whisper: str = ""
    cldr: str = ""
    num2words: str = ""
    aliases: str = ""  # the codes that people, Whisper or py3langid have for it
    accents: str = ""  # espeak-ng's regions for it
    usual_accent: str = ""  # taken when only the language is known


def _saved_in(code_page: str, codes: str) -> dict[str, LanguageCodes]:
    return dict.fromkeys(codes.split(), LanguageCodes(code_page))


_LANGUAGES = {
    "ca": LanguageCodes(accents="ba nw va"),
    "cmn": LanguageCodes("gb18030", whisper="zh", cldr="zh", aliases="zh"),
    "en": LanguageCodes(accents="gb us", usual_accent="en-us"),
    "fr": LanguageCodes(accents="be ch fr", usual_accent="fr-fr"),
    "gn": LanguageCodes(aliases="gug"),
    "hak": LanguageCodes("big5hkscs", cldr="zh"),
    "hyw": LanguageCodes(cldr="hy"),
    "jv": LanguageCodes(whisper="jw", aliases="jw"),
    "kk": LanguageCodes("cp1251", num2words="kz"),
    "kok": LanguageCodes(aliases="gom"),
    "nb": LanguageCodes(whisper="no", num2words="no", aliases="no nn"),
    "pt": LanguageCodes(accents="br", usual_accent="pt-br"),
    "ru": LanguageCodes("cp1251", accents="cl lv"),
    **_saved_in("cp1250", "bs cs hr hu pl ro sk sl sq"),
    **_saved_in("cp1251", "ba be bg ky mk sr tt uk"),
    **_saved_in("cp1253", "el"),
    **_saved_in("cp1254", "az tr"),
    **_saved_in("cp1255", "he"),
    **_saved_in("cp1256", "ar fa ur"),
    **_saved_in("cp1257", "et lt lv"),
    **_saved_in("cp1258", "vi"),
    **_saved_in("cp874", "th"),
    **_saved_in("cp932", "ja"),
    **_saved_in("cp949", "ko"),
    **_saved_in("big5hkscs", "yue"),
}
_CODE_OF_ALIAS = {alias: code for code, row in _LANGUAGES.items() for alias in row.aliases.split()}


def base_code(language: str) -> str:
    """The language without its accent: `en` for `en-us`."""
    return language.lower().split("-")[0]


def codes_of(language: str) -> LanguageCodes:
    code = base_code(language)
    row = _LANGUAGES.get(code, LanguageCodes())
    return row._replace(
        whisper=row.whisper or code,
        cldr=row.cldr or "_".join(language.split("-")[:2]),
        num2words=row.num2words or code,
        usual_accent=row.usual_accent or code,
    )


def whisper_code(language: str) -> str:
    return codes_of(language).whisper


def usual_accent(code: str) -> str:
    """espeak-ng's name for the language that a model has identified by this code."""
    return codes_of(_CODE_OF_ALIAS.get(code, code)).usual_accent


def espeak_name(language: str) -> str:
    """A language as people write it, such as `en`, `pt_BR` or `de-DE`, as espeak-ng names it."""
    name = language.strip().lower().replace("_", "-")
    code, _, region = name.partition("-")
    if region in codes_of(code).accents.split() or len(region) > 2:
        return name
    return code if code == "pt" else usual_accent(code)  # espeak-ng's `pt` is Portugal's


def locale_of(language: str) -> str:
    """As MaryTTS, Wyoming and Piper name one of espeak-ng's languages: `en_US` for `en-us`."""
    code, *rest = language.split("-")
    if code in _CHINESE_LOCALES:
        return _CHINESE_LOCALES[code]
    has_country = rest and len(rest[0]) == 2
    return f"{code}_{rest[0].upper()}" if has_country else code
