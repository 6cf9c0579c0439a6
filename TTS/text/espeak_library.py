"""Every call into espeak-ng. These run in a process of their own; use them through `espeak.py`."""

import base64
import ctypes
import logging
import os
import shutil
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from phonemizer.backend import EspeakBackend
from phonemizer.backend.espeak.wrapper import EspeakWrapper

from TTS.errors import ConfigError, SetupError

_QUIET = logging.Logger("phonemizer", logging.ERROR)  # it warns of every changed word count
_PROBE = "2 3 4"  # digits are read in the voice's own language, whatever its script
_LONGEST_WINDOWS_PATH = 32_768
_SYNCHRONOUS, _DO_NOT_EXIT, _UTF8 = 2, 0x8000, 1  # from espeak-ng's speak_lib.h
_Callback = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)


def _beside_program() -> list[Path]:
    program = shutil.which("espeak-ng")
    if program is None:
        return []
    folder = Path(program).resolve().parent
    patterns = ("libespeak-ng.*", "../lib*/libespeak-ng.*", "../lib/*/libespeak-ng.*")
    return [path for p in patterns for path in sorted(folder.glob(p)) if path.suffix != ".a"]


@cache
def locate() -> tuple[str, str | None]:
    """The library and, if it cannot find that itself, its data folder. The system's comes first."""
    if EspeakBackend.is_available():
        return str(EspeakWrapper.library()), os.environ.get("PHONEMIZER_ESPEAK_DATA_PATH")
    for library in _beside_program():
        EspeakWrapper.set_library(str(library))
        if EspeakBackend.is_available():
            return str(library), None
    try:
        import espeakng_loader
    except ImportError:
        raise SetupError(
            "Phonemes need espeak-ng, which was not found. Install it (`apt install espeak-ng`, "
            "`brew install espeak-ng`) or its bundled library (`pip install espeakng-loader`), "
            'or train on characters with "use_phonemes": false.'
        ) from None
    bundled, data = espeakng_loader.get_library_path(), espeakng_loader.get_data_path()
    EspeakWrapper.set_library(bundled)
    # A library that cannot find its data ends the process.
    if sys.platform == "win32" and not data.isascii():
        data = _ascii_path_on_windows(data)
        os.environ["ESPEAK_DATA_PATH"] = data  # `set_data_path` would restore the long name.
    else:
        EspeakWrapper.set_data_path(data)
    return bundled, data


def _ascii_path_on_windows(folder: str) -> str:
    """The folder's short name. espeak-ng misreads the UTF-8 in which phonemizer passes a path."""
    short = ctypes.create_unicode_buffer(_LONGEST_WINDOWS_PATH)
    if sys.platform == "win32":
        ctypes.windll.kernel32.GetShortPathNameW(folder, short, len(short))
    if not short.value or not short.value.isascii():
        raise SetupError(
            f"espeak-ng cannot open {folder}, as the path has letters beyond A to Z. Make the "
            "Python environment in a folder without them, such as C:\\tts."
        )
    return short.value


@cache
def version() -> str:
    locate()
    return ".".join(map(str, EspeakBackend.version()))


class _Phonemizer:
    """One copy of espeak-ng, whose reading of a text does not depend on the texts before it.

    Some characters, such as Cherokee letters or the football emoji in French, leave espeak-ng in
    another language's table of phonemes. Version 1.52 then garbles the rest of the clause, and
    1.51 all later calls too.
    """

    def __init__(self, backend: EspeakBackend) -> None:
        self._backend = backend
        # phonemizer has no public way to set the voice again quickly, so its version is bounded.
        self._wrapper = backend._espeak
        self._true_probe = self._wrapper.text_to_phonemes(_PROBE)
        # The probe's first word may be run together with the character before it.
        self._true_ending = self._true_probe.partition(" ")[2]
        self._derails: dict[str, bool] = {}

    def read(self, text: str) -> str:
        harmless = "".join(character for character in text if not self.derails(character))
        pieces = self._backend.phonemize([harmless], strip=True)
        self._recover()  # A sequence of characters may do what none of them does alone.
        return " ".join(" ".join(pieces).split())

    def derails(self, character: str) -> bool:
        if character.isascii():
            return False
        if character not in self._derails:
            reading = self._wrapper.text_to_phonemes(f"1 {character} {_PROBE}")
            self._derails[character] = self._recover() or not reading.endswith(self._true_ending)
        return self._derails[character]

    def _recover(self) -> bool:
        """Set the voice again if espeak-ng has been derailed, and say whether it had."""
        if self._wrapper.text_to_phonemes(_PROBE) == self._true_probe:
            return False
        # The wrapper's own `set_voice` lists all voices first, which takes 100 times as long.
        self._wrapper._espeak.set_voice_by_name(self._wrapper.voice.identifier.encode())
        return True


@cache
def _phonemizer(language: str, stress: bool, keep_flags: bool) -> _Phonemizer:
    locate()
    try:
        backend = EspeakBackend(
            language,
            preserve_punctuation=True,
            with_stress=stress,
            language_switch="keep-flags" if keep_flags else "remove-flags",
            logger=_QUIET,
        )
    except RuntimeError:
        like = [name for name in EspeakBackend.supported_languages() if name[:2] == language[:2]]
        raise ConfigError(
            f"phoneme_language: espeak-ng has no language {language!r}. "
            + (f"Use one of {', '.join(like)}." if like else "`espeak-ng --voices` lists them.")
        ) from None
    return _Phonemizer(backend)


def voice_name(language: str) -> str:
    _phonemizer(language, True, False)  # it refuses a language that espeak-ng lacks
    voices = EspeakWrapper().available_voices()
    identifier = next(voice.identifier for voice in voices if voice.language == language)
    return Path(identifier).name.lower()


def derails(character: str, language: str) -> bool:
    return _phonemizer(language, False, False).derails(character)


def phonemize(text: str, language: str, stress: bool, keep_flags: bool) -> str:
    return _phonemizer(language, stress, keep_flags).read(text)


@cache
def _synthesizer() -> tuple[ctypes.CDLL, int]:
    """The library and its sample rate. phonemizer gives no sound, so this does without it."""
    path, data = locate()
    library, folder = ctypes.CDLL(path), data.encode() if data else None
    rate = library.espeak_Initialize(_SYNCHRONOUS, 0, folder, _DO_NOT_EXIT)
    if rate <= 0:
        raise SetupError(f"{path} cannot find its data. Install espeak-ng again.")
    return library, rate


def sample_rate() -> int:
    return _synthesizer()[1]


def speak(text: str, voice: str) -> str:
    """16-bit samples, in Base64."""
    library, _ = _synthesizer()
    sound = bytearray()

    def collect(samples: int, count: int, _events: int) -> int:
        if count > 0:
            sound.extend(ctypes.string_at(samples, count * ctypes.sizeof(ctypes.c_short)))
        return 0

    callback, raw = _Callback(collect), text.encode()
    library.espeak_SetVoiceByName(voice.encode())
    library.espeak_SetSynthCallback(callback)
    library.espeak_Synth(raw, ctypes.c_size_t(len(raw) + 1), 0, 1, 0, _UTF8, None, None)
    return base64.b64encode(sound).decode()


CALLS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for function in (locate, version, voice_name, derails, phonemize, sample_rate, speak)
}
