"""The sentences to read, in an order that covers the most sounds soonest."""

import heapq
import logging
from collections import Counter
from collections.abc import Sequence
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

import regex

from TTS.config.schema import TextConfig
from TTS.documents.opening import open_document
from TTS.errors import DataError, counted
from TTS.text.espeak import UnreadableText
from TTS.text.frontend import transcribe
from TTS.text.markup import strip_markdown
from TTS.text.sentences import split_sentences

log = logging.getLogger(__name__)

LONGEST_SENTENCE = 120  # characters
_MOST_SENTENCES, _MOST_CANDIDATES = 300, 3000
_SOUNDS_IN_FIVE_MINUTES = 4000
_FEWEST_SOUNDS, _MOST_SOUNDS = 2, 110
_SHORT_REPLY_SOUNDS = 16
# Digits, signs and runs of capitals could be read in several ways, and brackets might be skipped.
_EASY_TO_READ = regex.compile(r"[\p{L}¿¡][\p{L}\p{M}\p{Terminal_Punctuation}¿¡'’\u200c\u200d -]*")
_ABBREVIATION = regex.compile(r"\p{Lu}{2}|\.\s*\p{L}")
_QUOTES = "\"“”„«»‘'‚‹›「」『』 "
_NO_SOUNDS = regex.compile(r"[\p{P}ˈˌː\s]")
# A voice needs statements most, and enough of the other kinds to learn their tunes.
_ROUND_OF_KINDS = "statement statement question statement exclamation statement reply".split()
_SOUND_WEIGHT = 8  # of a new sound, against a new pair of sounds
_WEIGHT_OF_A_REPEAT = 0.25  # each time that a sound or a pair has been read
_SOUNDS_OF_A_PAUSE = 12  # a sentence also costs the time between two takes


def english_script(language: str) -> list[str]:
    text = (files("TTS.studio") / "english_script.txt").read_text(encoding="utf-8")
    return in_reading_order(_with_sounds(text.splitlines(), language))


def script_from(path: Path, language: str) -> list[str]:
    """Picks the sentences of a text, Markdown or EPUB that are short and easy to read."""
    blocks = open_document(path, language).blocks
    paragraphs = (strip_markdown(block.text) for block in blocks if block.kind != "code")
    sentences = [
        " ".join(sentence.split()).strip(_QUOTES)
        for paragraph in paragraphs
        for sentence in split_sentences(paragraph, language)
    ]
    easy = list(dict.fromkeys(filter(_is_easy, sentences)))
    sounds = _with_sounds(easy[:: len(easy) // _MOST_CANDIDATES + 1], language)
    if not sounds:
        raise DataError(
            f"{path} has no sentence of up to {LONGEST_SENTENCE} characters without digits, signs "
            "or abbreviations. Give a plainer text, such as a story."
        )
    script = in_reading_order(sounds)
    log.info("Picked %s of the %d in %s.", counted(len(script), "sentence"), len(sentences), path)
    if sum(len(sounds[sentence]) for sentence in script) < _SOUNDS_IN_FIVE_MINUTES:
        log.warning("That is under five minutes of reading. A longer text would give more.")
    return script


def _is_easy(sentence: str) -> bool:
    is_plain = _EASY_TO_READ.fullmatch(sentence) and not _ABBREVIATION.search(sentence)
    return bool(is_plain) and len(sentence) <= LONGEST_SENTENCE


def _with_sounds(sentences: Sequence[str], language: str) -> dict[str, str]:
    config, sounds = TextConfig(phoneme_language=language, phoneme_format="piper"), {}
    for sentence in sentences:
        try:
            own = _NO_SOUNDS.sub("", transcribe(sentence, config))
        except UnreadableText:
            continue
        if _FEWEST_SOUNDS <= len(own) <= _MOST_SOUNDS:
            sounds[sentence] = own
    return sounds


def in_reading_order(sounds: dict[str, str]) -> list[str]:
    """Of each kind in turn, the sentence that adds the most for its length."""
    read = Counter[str]()

    def units(sentence: str) -> list[str]:
        return sorted({*sounds[sentence], *map("".join, pairwise(sounds[sentence]))})

    def gain(sentence: str) -> float:
        worth = sum(
            (_SOUND_WEIGHT if len(unit) == 1 else 1) * _WEIGHT_OF_A_REPEAT ** read[unit]
            for unit in units(sentence)
        )
        return worth / (len(sounds[sentence]) + _SOUNDS_OF_A_PAUSE)

    waiting: dict[str, list[tuple[float, str]]] = {kind: [] for kind in _ROUND_OF_KINDS}
    for sentence in sounds:
        heapq.heappush(waiting[_kind(sentence, sounds[sentence])], (-gain(sentence), sentence))
    script: list[str] = []
    while any(waiting.values()) and len(script) < _MOST_SENTENCES:
        for heap in filter(None, (waiting[kind] for kind in _ROUND_OF_KINDS)):
            # A gain only ever falls, so the best is found without working them all out again.
            while (now := -gain(heap[0][1])) != heap[0][0]:
                heapq.heapreplace(heap, (now, heap[0][1]))
            script.append(heapq.heappop(heap)[1])
            read.update(units(script[-1]))
    return script[:_MOST_SENTENCES]


def _kind(sentence: str, sounds: str) -> str:
    if len(sounds) <= _SHORT_REPLY_SOUNDS:
        return "reply"
    if sentence.endswith(("?", "？", "؟")):
        return "question"
    return "exclamation" if sentence.endswith(("!", "！")) else "statement"
