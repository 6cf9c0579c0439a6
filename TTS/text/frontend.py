"""Text to the symbols that the model reads."""

import re
from collections.abc import Sequence

from TTS.config.schema import TextConfig
from TTS.text.cleaners import clean
from TTS.text.legacy_cleaners import clean_as_then, phonemize_as_then

VERSION = 1  # part of the phoneme cache's key: raise it when a cleaner's output changes

_BRACED = re.compile(r"\{([^{}]+)\}")


def espeak_version(config: TextConfig) -> str | None:
    if not config.use_phonemes:
        return None
    from TTS.text import espeak

    return espeak.version()


def transcribe(text: str, config: TextConfig) -> str:
    """Phonemes, or in character mode the cleaned text, in which `{x y}` stays as written."""
    era = config.text_rules or ""
    tidy = clean_as_then if era else clean
    if config.use_phonemes:
        from TTS.text import espeak

        if era:
            return phonemize_as_then(tidy(text, config), config, espeak.phonemize)
        return espeak.phonemize(
            tidy(text, config), config.phoneme_language, stress=config.phoneme_stress
        )
    if era == "coqui":
        return tidy(text, config)
    pieces = _BRACED.split(text)
    for index, piece in enumerate(pieces):
        before, after = " " * piece[:1].isspace(), " " * piece[-1:].isspace()
        pieces[index] = f"{{{piece}}}" if index % 2 else before + tidy(piece, config) + after
    return " ".join("".join(pieces).split())


def split_symbols(transcription: str) -> Sequence[str]:
    if "{" not in transcription:
        return transcription
    return [
        symbol
        for index, piece in enumerate(_BRACED.split(transcription))
        for symbol in ([f"@{name}" for name in piece.split()] if index % 2 else piece)
    ]


def is_speakable(transcription: str) -> bool:
    return any(character.isalnum() for character in transcription)
