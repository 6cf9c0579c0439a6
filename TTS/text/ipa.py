"""Phonemes that the writer gave: whole texts in IPA, and words in braces or slashes."""

import re
from collections.abc import Iterator

from TTS.text.reading import Span
from TTS.text.rules.rule import HIDDEN, table

# Letters that some alphabets share with IPA, such as ə, ɛ, ɔ, ŋ and ð, prove nothing.
_ONLY_IPA = re.compile("[ˈˌːɐɑɒɕɘɚɜɝɞɟɡɤɥɦɪɫɬɭɯɰɳɴɵɹɻɽɾʀʁʂʃʈʊʌʎʏʐʑʒʝᵻ]")
_NEVER_IPA = re.compile("[A-Z]")
BRACED = re.compile(r"\{([^{}]+)\}")  # symbols that a transcription in character mode names
_GIVEN = re.compile(r"\{([^{}]{1,500})\}|(?<!\w)/([^/\s][^/]{0,200})/(?!\w)")
_ARPABET = table(
    "AA=ɑː, AE=æ, AH=ʌ, AH0=ə, AO=ɔː, AW=aʊ, AY=aɪ, EH=ɛ, ER=ɜː, ER0=ɚ, EY=eɪ, IH=ɪ, IY=iː, "
    "IY0=i, OW=oʊ, OY=ɔɪ, UH=ʊ, UW=uː, B=b, CH=tʃ, D=d, DH=ð, F=f, G=ɡ, HH=h, JH=dʒ, K=k, L=l, "
    "M=m, N=n, NG=ŋ, P=p, R=ɹ, S=s, SH=ʃ, T=t, TH=θ, V=v, W=w, Y=j, Z=z, ZH=ʒ"
)
_STRESS = {"1": "ˈ", "2": "ˌ"}

# How dictionaries and keyboards write what espeak-ng writes otherwise. Tie bars and links go.
_SAME_SOUNDS = str.maketrans(
    table("g=ɡ, '=ˈ, ’=ˈ, ʧ=tʃ, ʤ=dʒ, ʦ=ts, ʣ=dz") | dict.fromkeys("\u035c\u0361\u032f‿()·")
)
_VOWELS = "aeiouyæøœɐɑɒɔɘəɚɛɜɝɞɤɨɪɯɵɶʉʊʌʏᵻ"
_STRESSED_ONSET = re.compile(rf"([ˈˌ])([^\W{_VOWELS}ˈˌ]{{1,6}})(?=[{_VOWELS}])")
_ENGLISH_SOUNDS = (
    ("r", "ɹ"),
    ("ɫ", "l"),
    ("ɝː?", "ɜː"),
    ("e(?![ɪəː])", "ɛ"),
    (f"(?<=[ˈˌ][iuɑ])(?![ː{_VOWELS}])", "ː"),
)


def looks_like_ipa(text: str) -> bool:
    """Whether half of the words have a symbol that only IPA has, and none has a capital."""
    if text.isascii() or _NEVER_IPA.search(text) or _GIVEN.search(text):
        return False
    words = [word for word in text.split() if any(map(str.isalpha, word))]
    return bool(words) and 2 * sum(bool(_ONLY_IPA.search(word)) for word in words) >= len(words)


def from_arpabet(names: list[str]) -> str | None:
    """IPA as espeak-ng writes it for American English, or None if these are not ARPAbet."""
    phonemes = []
    for name in names:
        phoneme = _ARPABET.get(name) or _ARPABET.get(re.sub("[012]$", "", name))
        if not phoneme:
            return None
        phonemes.append(_STRESS.get(name[-1], "") + phoneme)
    has_vowel = any(name[0] in "AEIOU" for name in names)
    return "".join(phonemes) if has_vowel else None


def as_espeak_writes(phonemes: str, language: str) -> str:
    """A dictionary's IPA in the symbols that a voice has learned.

    espeak-ng has no dots between syllables, and puts a stress mark just before its vowel.
    """
    phonemes = re.sub(f"(?<=[{_VOWELS}]):", "ː", phonemes.strip("/[] ").translate(_SAME_SOUNDS))
    phonemes = re.sub(r"\.(?=\w)", "", _STRESSED_ONSET.sub(r"\2\1", phonemes))
    for theirs, ours in _ENGLISH_SOUNDS if language.startswith("en") else ():
        phonemes = re.sub(theirs, ours, phonemes)
    return phonemes


def from_braces(braced: str) -> str | None:
    """The phonemes that stand between braces, in IPA or in ARPAbet, or None for other words."""
    parts = braced.split()
    if _ONLY_IPA.search(braced) or re.search("(?<!\\w)[əɛɔθðŋæ](?!\\w)", braced):
        # Either each sound stands alone, or each word does.
        are_sounds = all(len(part.lstrip("ˈˌ")) <= 2 for part in parts)
        return "".join(parts) if are_sounds else braced.strip()
    return from_arpabet(parts)


def find_phonemes(text: str, code: str) -> Iterator[tuple[int, Span]]:
    """`{L EH1 F T}`, `{h ə l oʊ}` and `/həˈloʊ/`. Other words in braces are just words."""
    if "{" not in text and "/" not in text:
        return
    for match in _GIVEN.finditer(text):
        braced, slashed = match.groups()
        if slashed:
            phonemes = slashed if _ONLY_IPA.search(slashed) else None
        else:
            phonemes = from_braces(braced)
        if phonemes and HIDDEN not in match[0]:
            yield match.start(), Span.of_phonemes(match[0], as_espeak_writes(phonemes, code))


def find_symbols(text: str, code: str) -> Iterator[tuple[int, Span]]:
    """In character mode, `{x y}` names symbols of the table, and stays as it is written."""
    if "{" in text:
        for match in re.finditer(rf"\{{[^{{}}{HIDDEN}]+\}}", text):
            yield match.start(), Span.of_phonemes(match[0], match[0])
