"""From Piper's ids to pieces that the model can speak in one go, as steps of the graph.

Piper gives a sentence whole, however long. `Tokenizer` would have cut it, and so do these steps.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from TTS.checkpoint.spec import VoiceSpec
from TTS.exporting.piper.alphabet import FIRST_ID, Alphabet, uses_espeak
from TTS.exporting.piper.wiring import Results
from TTS.synthesis.tokenizer import CLAUSE_PAUSE, longest_utterance
from TTS.text.frontend import is_speakable
from TTS.text.symbols import BLANK, BOS, EOS

# The voice knows its longest text in characters. With their marks of stress and length, English
# phonemes are a little more numerous.
_PHONEMES_PER_CHARACTER = 1.15
_SENTENCE_MARKS, _CLAUSE_MARKS = ".?!", ",;:"


def _any(flags: Tensor) -> Tensor:
    """Unlike the graph of `Tensor.any`, this is defined for no flags too."""
    return flags.long().sum() > 0


def _previous(values: Tensor, first: int = 0) -> Tensor:
    """At each place, the value of the place before."""
    return torch.cat([torch.tensor([first], dtype=values.dtype), values])[:-1]


class Pieces:
    """Cuts `rest`, the symbols that are still to be spoken, into `tokens`."""

    def __init__(self, spec: VoiceSpec, alphabet: Alphabet) -> None:
        self._table, self._alphabet = spec.table, alphabet
        ratio = _PHONEMES_PER_CHARACTER if uses_espeak(spec.config.text) else 1
        self._longest = round(ratio * longest_utterance(spec))
        self._is_space = self._flags(lambda symbol: symbol == " ")
        self._is_mark = self._flags(lambda symbol: symbol in _SENTENCE_MARKS + _CLAUSE_MARKS)
        self._ends_sentence = self._flags(lambda symbol: symbol in _SENTENCE_MARKS)
        self._is_spoken = self._flags(is_speakable)

    @property
    def most_tokens(self) -> int:
        """In one piece, with its closing mark, any blanks, and the marks of start and end."""
        return 2 * (self._longest + 1) + 3

    def start(self, input: Tensor, input_lengths: Tensor) -> Results:
        """The parameters bear the names of Piper's inputs."""
        ids = input[0, : input_lengths[0]]
        symbols = self._joined(ids[ids >= FIRST_ID] - FIRST_ID)
        symbols = symbols[symbols < len(self._table.symbols)]  # not an accent that was left alone
        is_space = self._is_space[symbols]
        return self._remaining(symbols[~(is_space & _previous(is_space))])

    def next_piece(self, rest: Tensor) -> Results:
        """Also gives the `pause` after the piece, as a share of that between sentences."""
        cut = self._cut(rest)
        piece, remaining = rest[:cut], self._remaining(rest[cut:])
        places = torch.arange(piece.shape[0])
        piece = piece[: (places * ~self._is_space[piece]).max() + 1]
        is_open, goes_on = ~self._is_mark[piece[-1]], remaining["has_more"]
        assert isinstance(goes_on, Tensor)
        is_clause = goes_on & ~self._ends_sentence[piece[-1]]
        for mark, is_needed in ((",", is_open & goes_on), (".", is_open & ~goes_on)):
            if mark in self._table.symbols:
                closed = torch.cat([piece, torch.tensor([self._table.symbols.index(mark)])])
                piece = closed[: piece.shape[0] + is_needed.long()]
        pause = torch.where(is_clause, CLAUSE_PAUSE, 1.0)
        return {"tokens": self._encoded(piece)[None], "pause": pause, **remaining}

    def _flags(self, test: Callable[[str], bool]) -> Tensor:
        return torch.tensor([test(symbol) for symbol in self._alphabet.symbols])

    def _joined(self, symbols: Tensor) -> Tensor:
        """Each letter and the accent after it as one symbol, where the voice has that symbol."""
        if not self._alphabet.joins:
            return symbols
        letters, accents, wholes = torch.tensor(self._alphabet.joins).unbind(1)
        matches = (_previous(symbols, -1)[:, None] == letters) & (symbols[:, None] == accents)
        is_accent = matches.long().sum(1) > 0
        is_its_letter = torch.cat([is_accent, torch.tensor([False])])[1:]
        return torch.where(is_accent, (matches.long() * wholes).sum(1), symbols)[~is_its_letter]

    def _remaining(self, symbols: Tensor) -> Results:
        """No piece opens with a space or a closing mark."""
        has_begun = (~self._is_space[symbols] & ~self._is_mark[symbols]).long().cumsum(0) > 0
        return {"rest": symbols[has_begun], "has_more": _any(self._is_spoken[symbols])}

    def _cut(self, rest: Tensor) -> Tensor:
        """Where a sentence ends, or else near an even share: after a mark, or between words."""
        length, longest = torch.ones_like(rest).sum(), self._longest
        ahead = rest[: longest + 1]
        places, is_space = torch.arange(ahead.shape[0]), self._is_space[ahead]
        follows_mark = _previous(self._is_mark[ahead])
        is_balanced = (places >= longest // 5) & (places <= length - longest // 8)
        drawbacks = 4 * (~is_space).long() + 2 * (~is_balanced).long() + (~follows_mark).long()
        even = length / (length / longest).ceil()
        best = (longest * drawbacks + (places - even).abs()).argmin()
        ends_sentence = is_space & _previous(self._ends_sentence[ahead])
        sentence_end = torch.where(ends_sentence, places, length).min()
        return torch.where(sentence_end <= longest, sentence_end, best)

    def _encoded(self, piece: Tensor) -> Tensor:
        """As `SymbolTable.encode` does."""
        if BLANK in self._table.symbols:
            blanks = torch.full_like(piece, self._table.symbols.index(BLANK))
            piece = torch.cat([blanks[:1], torch.stack([piece, blanks], 1).reshape(-1)])
        if self._table.add_marks:
            piece = torch.cat([torch.tensor([BOS]), piece, torch.tensor([EOS])])
        return piece
