"""Telling the language of transcripts, with py3langid's model of 139 languages."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from TTS.languages import base_code, usual_accent

# Varieties that espeak-ng lacks, and that draw votes away from a close and far likelier language.
_LEFT_OUT = frozenset("pcm wuu ary arz gcf gcr ext lij vec uzs sdh hbo".split())
# A text in one of these is often taken for another of its group, so that is no cause for alarm.
_ALIKE = ("bs hr sr", "id ms", "da nb", "cmn yue hak", "af nl", "es gl an", "pt gl", "el grc")
_NO_LANGUAGE = "zxx"

_SAMPLE_TEXTS = 600
_PASSAGE_LENGTH = 300  # characters
_AGREEMENT = 0.8  # This share of the passages must be in one language.
_SURE = 0.85
# Few short sentences say little. English is accepted on less, if it leads by this factor.
_ENGLISH_LEAD = 3.0
_FOREIGN_CLIP_LENGTH = 30
_FOREIGN_ODDS = 5000


class Guess(NamedTuple):
    """The likeliest language, by espeak-ng's name for it."""

    language: str
    is_sure: bool


def _are_alike(first: str, second: str) -> bool:
    codes = {base_code(first), base_code(second)}
    return len(codes) == 1 or any(codes <= set(group.split()) for group in _ALIKE)


class LanguageGuesser:
    """Holds the model, which takes most of a second to load."""

    def __init__(self) -> None:
        from py3langid.langid import MODEL_FILE, LanguageIdentifier

        self._model = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
        self._model.set_languages(sorted(set(self._model.nb_classes) - _LEFT_OUT))

    def _chances(self, text: str) -> Counter[str]:
        chances: dict[str, float] = {}
        for code, chance in self._model.rank(text):
            name = usual_accent(code)
            chances[name] = chances.get(name, 0) + chance
        return Counter(chances)

    def knows(self, language: str) -> bool:
        is_transliterated = "latn" in language or "shaw" in language
        names = (usual_accent(code) for code in self._model.nb_classes)
        return not is_transliterated and base_code(language) in map(base_code, names)

    def guess(self, texts: Sequence[str]) -> Guess:
        """It is sure only if the whole is plainly in one language, and so are most of its parts."""
        distinct = list(dict.fromkeys(texts))
        passages = _passages(distinct[:: max(1, len(distinct) // _SAMPLE_TEXTS)])
        whole = " ".join(passages)
        (language, chance), (_, next_chance) = self._chances(whole).most_common(2)
        winners = [self._chances(passage).most_common(1)[0][0] for passage in passages]
        parts_agree = winners.count(language) >= _AGREEMENT * len(passages)
        english_leads = language == "en-us" and chance > _ENGLISH_LEAD * next_chance
        is_clear = (chance >= _SURE or english_leads) and language != _NO_LANGUAGE
        return Guess(language, is_clear and parts_agree)

    def other_language_of_all(self, texts: Sequence[str], expected: str) -> str | None:
        """The language of a corpus, if it is plainly not the expected one."""
        language, is_sure = self.guess(texts)
        differs = is_sure and self.knows(expected) and not _are_alike(language, expected)
        return language if differs else None

    def other_language(self, text: str, expected: str) -> str | None:
        """The language of one transcript, if it is far likelier than the expected one."""
        if len(text) < _FOREIGN_CLIP_LENGTH:
            return None
        chances = self._chances(text)
        ((language, chance),) = chances.most_common(1)
        own = sum(value for name, value in chances.items() if _are_alike(name, expected))
        is_plain = chance > _SURE and chance > _FOREIGN_ODDS * own
        return language if is_plain and language != _NO_LANGUAGE else None


def _passages(texts: Sequence[str]) -> list[str]:
    """Neighbouring texts joined until each passage is long enough to judge."""
    passages, current = [], ""
    for text in texts:
        current += f" {text}"
        if len(current) >= _PASSAGE_LENGTH:
            passages.append(current)
            current = ""
    return [*passages[:-1], "".join(passages[-1:]) + current]
