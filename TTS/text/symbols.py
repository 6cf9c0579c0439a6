"""The symbol table: Mozilla TTS's, so that old ids hold, plus whatever the data needs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from TTS.config.schema import Characters, TextConfig

EOS, BOS = 1, 2  # Row 0 is the padding.
BLANK = "<blank>"

_PHONEMES = (
    "abcdefhijklmnopqrstuvwxyzæçðøħŋœǀǁǂǃɐɑɒɓɔɕɖɗɘəɚɛɜɞɟɠɡɢɣɤɥɦɧɨɪɫɬɭɮɯɰɱɲɳɴɵɶɸɹɺɻɽɾ"
    "ʀʁʂʃʄʈʉʊʋʌʍʎʏʐʑʒʔʕʘʙʛʜʝʟʡʢˈˌːˑ˞βθχᵻⱱ"
)
_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!'(),-.:;? "


@dataclass(frozen=True)
class SymbolTable:
    """A model's symbols, in the order of their ids."""

    symbols: tuple[str, ...]
    add_marks: bool
    marks: int = 3  # rows at the start, for padding, end and start, which no text can write

    @classmethod
    def default(cls, config: TextConfig) -> "SymbolTable":
        given = config.characters or Characters()
        phonemes = sorted(_PHONEMES if given.phonemes is None else given.phonemes)
        if config.use_phonemes:
            body = [*phonemes, *given.punctuations]
        else:
            body = [*(given.characters or _CHARACTERS), *(f"@{p}" for p in phonemes)]
        blank = [BLANK] * config.add_blank
        marks = [mark for mark in (given.pad, given.eos, given.bos) if mark]
        return cls((*marks, *body, *blank), config.add_marks, len(marks))

    @cached_property
    def _ids(self) -> dict[str, int]:
        """Of duplicates the last wins. The marks cannot be written in a text."""
        return {symbol: i for i, symbol in enumerate(self.symbols) if i >= self.marks}

    def missing(self, symbols: Iterable[str]) -> list[str]:
        return sorted(set(symbols) - self._ids.keys())

    def extended(self, symbols: Iterable[str]) -> "SymbolTable":
        new = [symbol for symbol in self.missing(symbols) if symbol not in self.symbols]
        return SymbolTable((*self.symbols, *new), self.add_marks, self.marks)

    def encode(self, symbols: Sequence[str]) -> list[int]:
        """Leaves out what `missing` lists, which the caller reports."""
        known = self._ids
        ids = [known[symbol] for symbol in symbols if symbol in known]
        if BLANK in known:
            ids = [known[BLANK], *(token for i in ids for token in (i, known[BLANK]))]
        return [BOS, *ids, EOS] if self.add_marks else ids
