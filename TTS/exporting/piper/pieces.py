"""From Piper's ids to pieces that the model can speak in one go, as steps of the graph.

Piper gives a sentence whole, however long. `Tokenizer` would have cut it, and so do these steps.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from TTS.checkpoint.spec import VoiceSpec
from TTS.exporting.piper.alphabet import FIRST_ID, Alphabet, uses_espeak
from TTS.exporting.piper.wiring import Results
from TTS.exporting.piper.words import Words
from TTS.synthesis.tokenizer import ACCENT, CLAUSE_PAUSE, longest_utterance, questions_rise_by_rule
from TTS.text.coverage import STAND_INS
from TTS.text.frontend import is_speakable
from TTS.text.symbols import BLANK, BOS, EOS

# The voice knows its longest text in characters. With their marks of stress and length, English
# phonemes are a little more numerous.
_PHONEMES_PER_CHARACTER = 1.15
_SENTENCE_MARKS, _CLAUSE_MARKS = ".?!", ",;:"
_OPENING = 60  # symbols of a sentence, among which its question word is looked for


def _any(flags: Tensor) -> Tensor:
    """It is defined for no flags too. Old runtimes, as in the C++ Piper, refuse an empty sum."""
    return torch.cat([flags.long(), torch.tensor([0])]).sum() > 0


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
        self._is_accent = self._flags(lambda symbol: symbol == ACCENT)
        rises = questions_rise_by_rule(spec.config, spec.questions)
        self._may_rise = self._flags(lambda symbol: rises and symbol == "?")
        self._words = Words(spec.config.text, alphabet)
        self._as_learned = torch.arange(len(alphabet.symbols))
        for mark in set(spec.unlearned_marks).intersection(spec.symbols):
            self._as_learned[spec.symbols.index(mark)] = spec.symbols.index(STAND_INS[mark])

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
        nothing_yet = symbols[:0]
        return {
            "opening": nothing_yet,
            **self._remaining(symbols[~(is_space & _previous(is_space))]),
        }

    def next_piece(self, rest: Tensor, opening: Tensor) -> Results:
        """Also gives the `pause` after the piece, as a share of that between sentences.

        `opening` holds the first symbols of a sentence that earlier pieces have begun.
        """
        cut = self._cut(rest)
        piece, remaining = rest[:cut], self._remaining(rest[cut:])
        places = torch.arange(piece.shape[0])
        piece = piece[: (places * ~self._is_space[piece]).max() + 1]
        is_open, goes_on = ~self._is_mark[piece[-1]], remaining["has_more"]
        assert isinstance(goes_on, Tensor)
        is_clause = goes_on & ~self._ends_sentence[piece[-1]]
        opening = torch.cat([opening, piece])[:_OPENING]
        rises = self._may_rise[piece[-1]] & ~self._words.open_with_a_question_word(opening)
        for mark, is_needed in ((",", is_open & goes_on), (".", is_open & ~goes_on)):
            if mark in self._table.symbols:
                closed = torch.cat([piece, torch.tensor([self._table.symbols.index(mark)])])
                piece = closed[: piece.shape[0] + is_needed.long()]
        pause = torch.where(is_clause, CLAUSE_PAUSE, 1.0)
        return {
            "tokens": self._encoded(self._as_learned[piece])[None],
            "pause": pause,
            "rises": rises,
            "accent_token": self._accent_token(piece),
            "opening": opening[: _OPENING * is_clause.long()],
            **remaining,
        }

    def _accent_token(self, piece: Tensor) -> Tensor:
        """As `Tokenizer.accent_token` finds it."""
        places, is_accent = torch.arange(piece.shape[0]), self._is_accent[piece]
        last_accent, last_space = (places * is_accent).max(), (places * self._is_space[piece]).max()
        stride = 2 if BLANK in self._table.symbols else 1
        symbol = torch.where(_any(is_accent), last_accent, last_space)
        return int(self._table.add_marks) + stride * symbol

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
        """Where a sentence ends, or else near an even share: after a mark, or before a phrase."""
        length, longest = torch.ones_like(rest).sum(), self._longest
        ahead = rest[: longest + 1]
        places, is_space = torch.arange(ahead.shape[0]), self._is_space[ahead]
        follows_mark = _previous(self._is_mark[ahead])
        is_balanced = (places >= longest // 5) & (places <= length - longest // 8)
        follows_a_small_word, opens_a_phrase = self._words.around_spaces(ahead)
        # Each drawback outweighs all of those after it together.
        flaws = (
            ~is_space,
            follows_a_small_word & ~follows_mark,
            ~is_balanced,
            ~follows_mark,
            ~(follows_mark | opens_a_phrase),
        )
        drawbacks = sum(2**rank * flaw.long() for rank, flaw in enumerate(reversed(flaws)))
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
