"""Knowing function words and question words in the graph, which sees only their symbols.

Each word is summed up in one number. The listed words are transcribed and summed up when the voice
is exported, without their stress marks, which espeak-ng changes with the sentence.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.config.schema import TextConfig
from TTS.exporting.piper.alphabet import STRESS_MARKS, Alphabet
from TTS.languages import base_code
from TTS.text.cleaners import language_of
from TTS.text.frontend import transcribe
from TTS.text.function_words import function_words
from TTS.text.questions import LONGEST_ASIDE, lists_all_yes_no_openers, words_before_a_question_word

_LONGEST_WORD = 16  # symbols
_WORD_ENDS = " .,?!;:-'"
_NO_WORD = -1  # no word has this number, and it keeps a list from being empty
# A word's last sound may change with the first sound of the next, as in "the" and "what is".
_CONTEXTS = ("{}", "{} tin", "{} ink", "{} a tin")
_ENGLISH_CONTRACTIONS = ("'s", "'re", "'d", "'ll", "'ve")


class _Split(NamedTuple):
    """For each place in some symbols. The last two hold only where a word starts."""

    starts_a_word: Tensor
    number: Tensor
    end: Tensor  # the place after the word's last symbol


class Words:
    """The graph's coarser form of `text/phrasing.py` and `text/questions.py`."""

    def __init__(self, config: TextConfig, alphabet: Alphabet) -> None:
        self._config, symbols = config, alphabet.symbols
        self._ids = {symbol: place for place, symbol in enumerate(symbols)}
        self._ends_a_word = torch.tensor([symbol in _WORD_ENDS for symbol in symbols])
        self._is_comma = torch.tensor([symbol in ",;:" for symbol in symbols])
        self._is_stress = torch.tensor([symbol in STRESS_MARKS for symbol in symbols])
        self._factors = torch.from_numpy(
            np.random.RandomState(0).randint(1, 2**30, 1 + _LONGEST_WORD, np.int64)
        )
        language = language_of(config)
        words = function_words(language)
        endings = ("", *_ENGLISH_CONTRACTIONS) if base_code(language) == "en" else ("",)
        openers = words.conjunctions | words.subordinators | words.prepositions
        self._phrase_openers = self._numbers(openers)
        self._small_words = self._numbers(openers | words.leaning)
        self._passed_over = self._numbers(words_before_a_question_word(words))
        self._yes_no_openers = self._numbers(words.yes_no_openers)
        self._any_clause_is_an_aside = torch.tensor(lists_all_yes_no_openers(language))
        asking = [word + ending for word in words.question_words for ending in endings]
        pairs = (f"{one} {other}" for one in words.prepositions for other in words.question_words)
        self._question_words = self._numbers([*asking, *self._written_as_one(pairs)])

    def open_with_a_question_word(self, symbols: Tensor) -> Tensor:
        """It is the first word that counts, or follows an aside as in "Tell me, who"."""
        words = self._split(symbols)
        counts = words.starts_a_word & ~_is_among(words.number, self._passed_over)
        is_first = counts.long().cumsum(0) == 1
        after_a_comma = self._is_comma[symbols].long().cumsum(0) > 0
        is_first_after_it = after_a_comma & ((counts & after_a_comma).long().cumsum(0) == 1)
        is_short = (words.starts_a_word & ~after_a_comma).long().sum() <= LONGEST_ASIDE
        asks = (counts & is_first & _is_among(words.number, self._yes_no_openers)).long().sum() > 0
        is_aside = ~asks & (is_short | self._any_clause_is_an_aside)
        opens = counts & (is_first | (is_first_after_it & is_aside))
        return (opens & _is_among(words.number, self._question_words)).long().sum() > 0

    def around_spaces(self, symbols: Tensor) -> tuple[Tensor, Tensor]:
        """For each place: whether a function word ends just before it, and a phrase opens after."""
        words, places = self._split(symbols), torch.arange(symbols.shape[0])
        is_small = words.starts_a_word & _is_among(words.number, self._small_words)
        if self._config.use_phonemes and self._config.phoneme_stress:
            # espeak-ng writes "of the" as one word, which no list has. It leaves that unstressed.
            stresses = F.pad(self._is_stress[symbols].long().cumsum(0), (1, 0))
            is_small = is_small | (words.starts_a_word & (stresses[words.end] == stresses[places]))
        follows_one = _is_among(places, torch.where(is_small, words.end, _NO_WORD))
        opens = words.starts_a_word & _is_among(words.number, self._phrase_openers)
        return follows_one, F.pad(opens.long(), (0, 1))[1:] > 0

    def _split(self, symbols: Tensor) -> _Split:
        places, in_a_word = torch.arange(symbols.shape[0]), (~self._ends_a_word[symbols]).long()
        ahead = places[:, None] + torch.arange(_LONGEST_WORD)
        is_same_word = (1 - F.pad(in_a_word, (0, _LONGEST_WORD))[ahead]).cumsum(1) == 0
        following = F.pad(symbols, (0, _LONGEST_WORD))[ahead]
        is_sound = (is_same_word & ~self._is_stress[following]).long()
        number = (is_sound * following * self._factors[is_sound.cumsum(1)]).sum(1)
        starts = in_a_word > F.pad(in_a_word, (1, 0))[:-1]
        return _Split(starts, number, places + is_same_word.long().sum(1))

    def _written_as_one(self, pairs: Iterable[str]) -> list[str]:
        """espeak-ng joins some pairs of words, such as "in which"."""
        if self._config.phoneme_input:
            return []
        return [pair for pair in pairs if " " not in transcribe(pair, self._config)]

    def _numbers(self, words: Iterable[str]) -> Tensor:
        numbers = {_NO_WORD}
        for word in () if self._config.phoneme_input else words:
            for context in (*_CONTEXTS, word.capitalize()):
                spoken = transcribe(context.format(word), self._config)
                if ids := [self._ids[s] for s in spoken if s in self._ids]:
                    numbers.add(int(self._split(torch.tensor(ids)).number[0]))
        return torch.tensor(sorted(numbers))


def _is_among(values: Tensor, listed: Tensor) -> Tensor:
    return (values[:, None] == listed).long().sum(1) > 0
