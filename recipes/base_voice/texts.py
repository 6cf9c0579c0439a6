"""What the teachers read. Every draw is seeded, so a stopped recipe goes on with the same texts."""

import random
import re
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from pathlib import Path

import wordfreq

_OWN_LINES = Path(__file__).with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
_VOCABULARY = 20_000  # the commonest words of a language
_FLATTENING = 0.75  # a power of the words' frequencies, which brings in more of the rare sounds
_JOINTS = (", and ", ", but ", ", so ", " because ", ", while ", "; ", ": ", ", ", " and then ")
# A text that is cut at a comma must end there too, so some examples do.
_ENDINGS = "......,,?!"
_WORD_LISTS = {"en-us": "en", "en-gb": "en", "fr-fr": "fr", "pt-br": "pt", "hr": "sh"}


def english(wordnet: Path, seed: str) -> Iterator[str]:
    """Everyday sentences of all lengths, with questions, replies and single words among them."""
    draw, examples = random.Random(seed), _wordnet_examples(wordnet)
    while True:
        kind = draw.choices(("own", "word", "example", "joined", "words"), (14, 8, 34, 38, 6))[0]
        if kind == "own":
            yield draw.choice(_OWN_LINES)
        elif kind == "word":
            yield _sentence(" ".join(_words("en", draw, draw.randint(1, 2))), draw)
        elif kind == "words":
            yield _sentence(" ".join(_words("en", draw, draw.randint(6, 12))), draw)
        else:
            text = draw.choice(examples)
            for _ in range(draw.choice((1, 1, 1, 2)) if kind == "joined" else 0):
                text = text.rstrip("?!") + draw.choice(_JOINTS) + draw.choice(examples)
            yield _sentence(text, draw)


def word_strings(language: str, seed: str) -> Iterator[str]:
    """They mean nothing, but have the language's sounds in their usual company."""
    draw = random.Random(seed)
    while True:
        clauses = [
            " ".join(_words(_WORD_LISTS.get(language, language), draw, draw.randint(4, 9)))
            for _ in range(draw.choice((1, 2, 2)))
        ]
        yield _sentence(", ".join(clauses), draw)


def _sentence(text: str, draw: random.Random) -> str:
    ending = "" if text[-1] in "?!" else draw.choice(_ENDINGS)
    return text[0].upper() + text[1:] + ending


def _words(language: str, draw: random.Random, count: int) -> list[str]:
    words, weights = _vocabulary(language)
    return draw.choices(words, cum_weights=weights, k=count)


@cache
def _vocabulary(language: str) -> tuple[list[str], list[float]]:
    frequencies = wordfreq.get_frequency_dict(language, "small")
    common = list(frequencies)[:_VOCABULARY]
    words = [word for word in common if len(word) > 1 and not re.search(r"[\d.]", word)]
    return words, list(accumulate(frequencies[word] ** _FLATTENING for word in words))


@cache
def _wordnet_examples(folder: Path) -> list[str]:
    """The usage examples that are plain words, and long enough to be a clause."""
    glosses = "".join(
        (folder / f"data.{part}").read_text(encoding="utf-8") for part in ("verb", "adv", "adj")
    )
    examples = re.findall(r'; "([A-Za-z][a-zA-Z\', ]{24,80}[a-z][?!]?)"', glosses)
    return [example[0].lower() + example[1:] for example in dict.fromkeys(examples)]
