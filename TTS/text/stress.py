"""Stress marks in Cyrillic text, which espeak-ng 1.52 ignores: `за́мок`, or `з+амок`."""

import re
from collections.abc import Callable, Iterator

from TTS.text.reading import Span

_VOWELS = "аеёиоуыэюяіїєъ"
_MARKED_WORD = re.compile(
    r"(?<![\w+\u0301])(?=[\w+]{0,40}?(?:\u0301|\+[А-яёЁіїє]))[А-яёЁіїєґў+\u0301]+"
)
_SOUND = re.compile("[ˈˌ]?[aɑʌɐoɔɵeɛiɪɨyuʊəɤ]")
# espeak-ng's Russian vowel for each letter, with the stress and without it.
_STRESSED = dict(zip("аеёиоуыэюя", "ɑeɵiouyɛuɑ", strict=True))
_REDUCED = dict(zip("аеёиоуыэюя", "aiiiʌuyɛua", strict=True))

LANGUAGES = ("ru", "uk", "be", "bg")


def find_stressed(
    text: str, code: str, phonemize: Callable[[str], str]
) -> Iterator[tuple[int, Span]]:
    """Each marked word, as phonemes with the stress where it is marked."""
    if "\u0301" not in text and "+" not in text:
        return
    for match in _MARKED_WORD.finditer(text):
        word = re.sub(f"\\+([{_VOWELS}])", "\\1\u0301", match[0].lower())
        vowels = _VOWELS if code == "bg" else _VOWELS.replace("ъ", "")
        letters = re.findall(f"[{vowels}]\u0301?", word)
        stressed = [index for index, letter in enumerate(letters) if len(letter) == 2]
        if stressed and "+" not in word:
            phonemes = phonemize(word.replace("\u0301", ""))
            if moved := _restressed(phonemes, letters, stressed[-1], reduces=code == "ru"):
                yield match.start(), Span.of_phonemes(match[0], moved)


def _restressed(phonemes: str, letters: list[str], stressed: int, *, reduces: bool) -> str | None:
    """None if the vowels that are heard cannot be paired with those that are written."""
    sounds = list(_SOUND.finditer(phonemes))
    if len(sounds) != len(letters):
        return None
    pieces, done = [], 0
    for index, (sound, letter) in enumerate(zip(sounds, letters, strict=True)):
        vowel, was_stressed = sound[0][-1], len(sound[0]) == 2
        if reduces and was_stressed != (index == stressed):
            vowel = (_REDUCED if was_stressed else _STRESSED).get(letter[0], vowel)
        pieces += [
            phonemes[done : sound.start()].replace("ˈ", ""),
            "ˈ" * (index == stressed),
            vowel,
        ]
        done = sound.end()
    return "".join([*pieces, phonemes[done:]])
