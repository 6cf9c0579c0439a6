"""Phonemes and speech from espeak-ng. Some texts crash it, so it runs in a process of its own."""

import base64
from functools import cache
from typing import Any

from TTS.errors import DataError
from TTS.text.espeak_process import EspeakProcess, NoAnswer

PROCESS = EspeakProcess()
_LONGEST_QUOTE = 300  # characters


class UnreadableText(DataError):
    """espeak-ng crashes or hangs on a text. Other texts can still be read."""


def start(language: str, *, stress: bool) -> None:
    """Load a language while the caller does other work. Any fault shows when it is first used."""
    PROCESS.start("phonemize", "", language, stress, False)


@cache
def locate() -> tuple[str, str | None]:
    """The library and, if it cannot find that itself, its data folder. The system's comes first."""
    library, data = PROCESS.call("locate")
    return library, data


@cache
def version() -> str:
    return PROCESS.call("version")


def voice_name(language: str) -> str:
    """The name of the language's voice file, such as `en` for en-gb. Piper selects by that."""
    return PROCESS.call("voice_name", language)


def derails(character: str, language: str) -> bool:
    """Whether the character would make espeak-ng garble what follows it."""
    return _call_with_text("derails", character, language)


def phonemize(text: str, language: str, *, stress: bool, keep_flags: bool = False) -> str:
    """Characters that derail espeak-ng are left out."""
    return _call_with_text("phonemize", text, language, stress, keep_flags)


def sample_rate() -> int:
    return PROCESS.call("sample_rate")


def speak(text: str, voice: str) -> bytes:
    """espeak-ng's own voice, as 16-bit samples."""
    return base64.b64decode(_call_with_text("speak", text, voice))


def _call_with_text(name: str, text: str, *settings: object) -> Any:
    try:
        return PROCESS.call(name, text, *settings)
    except NoAnswer:
        PROCESS.call(name, "a", *settings)  # If this fails too, the text is not to blame.
        quote = repr(text[:_LONGEST_QUOTE]) + "..." * (len(text) > _LONGEST_QUOTE)
        raise UnreadableText(
            f"espeak-ng crashes or hangs on {quote}. Respell its unusual words, or remove its "
            "unusual signs."
        ) from None
