"""What a voice cannot learn from its transcripts, since they hardly have it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from TTS.config.schema import TextConfig
from TTS.languages import base_code
from TTS.text.cleaners import language_of
from TTS.text.frontend import is_speakable, split_symbols, transcribe
from TTS.text.questions import is_yes_no_question

FEWEST_TO_LEARN = 10  # times that a mark or a sound must occur
STAND_INS = {";": ",", ":": ",", "?": ".", "!": "."}  # for a mark that a voice has not learned
_MARKS = ".,?!;:"
# espeak-ng reads numbers in every language, and their names have most of its common sounds.
_NUMBERS = " ".join(map(str, [*range(21), *range(30, 101, 10), 1000]))
_WORDS_WITH_RARE_SOUNDS = {
    "en": "measure judge church boy house book bird sing thin this shy yes button hair roses",
    "de": "schön zwölf müde Glück Käse euch auch Pferd Garage Ding ja Paar",
    "fr": "agneau jeune deux lune un bon pain blanc huit oui chat gare parking",
    "es": "año calle perro chico jota zapato agua nada",
    "it": "gnocchi figlio scena zero pizza giorno cena bene cosa",
    "nl": "huis neus goed schip ring garage chef beeld oud",
    "pt": "filho ninho pão põe chave janela carro avó avô",
    "pl": "źle ćma dźwig dżem żaba czas koń łąka ręka chleb",
    "ru": "жук щука цех чай хор юг эхо рыба ёж фея",
}


@dataclass(frozen=True)
class Coverage:
    """How often the transcripts have each symbol, and how many of them are yes/no questions."""

    counts: Counter[str]
    questions: int

    @classmethod
    def of(
        cls, texts: Iterable[str], transcriptions: Iterable[str], config: TextConfig
    ) -> "Coverage":
        counts: Counter[str] = Counter()
        for transcription in transcriptions:
            counts.update(split_symbols(transcription))
        language = language_of(config)
        return cls(counts, sum(is_yes_no_question(text, language) for text in texts))

    @property
    def unlearned_marks(self) -> str:
        """The marks that are too rare to learn, and whose stand-ins are not."""
        rare = self._rare(_MARKS)
        return "".join(mark for mark in STAND_INS if mark in rare and STAND_INS[mark] not in rare)

    def rare_marks(self, config: TextConfig) -> dict[str, int]:
        """A mark that the cleaner turns into another is never needed, so it is not missed."""
        needed = [mark for mark in _MARKS if mark in transcribe(f"a{mark} a", config)]
        return self._rare(needed)

    def rare_sounds(self, config: TextConfig) -> dict[str, int]:
        """Among the transcripts' own symbols, and those that the language is known to need."""
        needed = set(self.counts)
        if config.use_phonemes and not config.phoneme_input:
            words = _WORDS_WITH_RARE_SOUNDS.get(base_code(config.phoneme_language), "")
            needed.update(split_symbols(transcribe(f"{_NUMBERS} {words}", config)))
        return self._rare(sorted(filter(is_speakable, needed)))

    def _rare(self, symbols: Sequence[str]) -> dict[str, int]:
        counts = {symbol: self.counts[symbol] for symbol in symbols}
        return {symbol: count for symbol, count in counts.items() if count < FEWEST_TO_LEARN}
