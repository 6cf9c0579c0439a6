"""The symbols that Piper makes of a text, and which of the voice's symbols each one means."""

import string
import unicodedata
from dataclasses import dataclass

from TTS.checkpoint.spec import VoiceSpec
from TTS.config.schema import TextConfig
from TTS.errors import ConfigError
from TTS.text.cleaners import CLEANERS, tidy
from TTS.text.coverage import STAND_INS

# Piper pads between the symbols, and marks the start and the end, with ids that some of its
# runtimes take for granted. They mean nothing to the graph, which leaves them out.
_RESERVED = {"_": 0, "^": 1, "$": 2}
IGNORED = _RESERVED["_"]
FIRST_ID = len(_RESERVED)  # the id of the voice's first symbol

STRESS_MARKS = "ˈˌ"
# Piper's espeak-ng writes this glide between English vowels, where the released 1.52 writes none.
_GLIDE = "ʲ"
_TYPOGRAPHY = "‘’“”„«»–—…\u00a0"


@dataclass(frozen=True)
class Alphabet:
    """A voice's side of Piper's `phoneme_id_map`."""

    symbols: tuple[str, ...]  # the voice's own, and then the parts of its accented letters
    id_map: dict[str, list[int]]
    joins: list[
        tuple[int, int, int]
    ]  # places in `symbols`: a letter, an accent, and the two as one


def uses_espeak(text: TextConfig) -> bool:
    """Otherwise Piper is told to pass on the characters of the text."""
    return text.use_phonemes and not text.phoneme_input


def alphabet_of(spec: VoiceSpec) -> Alphabet:
    """Piper gives one decomposed (NFD) code point at a time."""
    text = spec.config.text
    if text.is_imported:
        raise ConfigError(
            f"This voice reads text as another trainer did (text_rules is {text.text_rules}), "
            "which Piper cannot. Export it as an ONNX folder, or train one without text_rules."
        )
    own = [symbol for symbol in spec.symbols[text.mark_count :] if len(symbol) == 1]
    is_decomposed = text.use_phonemes and text.phoneme_format == "piper"
    parts = {} if is_decomposed else _parts_of_accented(own)
    extra = sorted({part for pair in parts.values() for part in pair} - set(own))
    symbols = (*spec.symbols, *extra)
    places = {symbol: place for place, symbol in enumerate(symbols) if place >= text.mark_count}

    meanings = _espeak_meanings(own, text) if uses_espeak(text) else _text_meanings(own, text)
    meanings |= {part: part for part in extra}
    id_map = {
        given: [FIRST_ID + places[symbol] for symbol in meant] or [IGNORED]
        for given, meant in meanings.items()
        if all(symbol in places for symbol in meant)
    }
    id_map |= {mark: [number] for mark, number in _RESERVED.items()}
    joins = [(places[a], places[b], places[whole]) for whole, (a, b) in parts.items()]
    return Alphabet(symbols, id_map, joins)


def _parts_of_accented(symbols: list[str]) -> dict[str, tuple[str, str]]:
    decomposed = {symbol: unicodedata.normalize("NFD", symbol) for symbol in symbols}
    if too_many := [symbol for symbol, parts in decomposed.items() if len(parts) > 2]:
        raise ConfigError(
            f"Piper takes {' '.join(too_many[:10])} apart into three symbols or more, which the "
            "export cannot join again. Export it as an ONNX folder, or train on phonemes with "
            '"phoneme_format": "piper".'
        )
    return {symbol: (parts[0], parts[1]) for symbol, parts in decomposed.items() if len(parts) == 2}


def _espeak_meanings(own: list[str], text: TextConfig) -> dict[str, str]:
    meanings = {_GLIDE: ""} | {symbol: symbol for symbol in own}
    if not text.phoneme_stress:
        meanings |= dict.fromkeys(STRESS_MARKS, "")
    # A cleaner that writes out turns these into commas, so their rows were never trained.
    unlearned = ";:" if CLEANERS[text.text_cleaner].writes_out else ""
    return meanings | {
        mark: stand_in
        for mark, stand_in in STAND_INS.items()
        if mark in unlearned or mark not in own
    }


def _text_meanings(own: list[str], text: TextConfig) -> dict[str, str]:
    """What the voice's cleaner makes of each character, when that stands between two letters."""
    if text.use_phonemes:  # the text is IPA, which no cleaner touches
        return {symbol: symbol for symbol in own} | dict.fromkeys(string.whitespace, " ")
    letters = [*own, *(symbol.upper() for symbol in own if len(symbol.upper()) == 1)]
    characters = [*letters, *string.punctuation, *string.whitespace, *_TYPOGRAPHY]
    return {character: tidy(f"q{character}q", text)[1:-1] for character in characters}
