"""What does the text stage drop or leave unread, and how long does it take?

    python benchmarks/text_stage.py LANGUAGE LIST... [--against CHECKOUT]

Each LIST has lines of `id|text`. `--against` also times another checkout of this project on the
same texts, and counts the transcriptions that differ. Without a LIST, the time is measured on
hostile texts of growing length. Times are by the wall clock, as espeak-ng has its own process.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections import Counter
from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from TTS.config.schema import Config, TextConfig
from TTS.text.frontend import transcribe

ROOT = Path(__file__).resolve().parents[1]
HOSTILE = ("1", ".", "1,", "1.", "a", "a ", "A. ", "$1 ", "*a", "[", "1-", "a@", "{", " ", "妈")
HOSTILE_MARKUP = (
    "<think>a. ",
    "```a\n",
    "`a ",
    "<a b=",
    "<!--",
    "$a ",
    "$$a",
    "\\[",
    "a[1]",
    "😀 ",
)


def timed(texts: list[str], language: str, use_phonemes: bool) -> dict[str, Any]:
    """This is all that the other checkout runs, so it uses only what every version has."""
    config = TextConfig(phoneme_language=language, use_phonemes=use_phonemes)
    times = []
    for _ in range(3):  # the best of these leaves out what is loaded only once
        start = time.perf_counter()
        results = [transcribe(text, config) for text in texts]
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "results": results}


def timed_in(checkout: Path, texts: list[str], language: str, use_phonemes: bool) -> dict[str, Any]:
    output = subprocess.run(
        [sys.executable, __file__, language, "--worker"],
        input=json.dumps([texts, use_phonemes]),
        env=os.environ | {"PYTHONPATH": str(checkout)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return dict(json.loads(output.stdout))


def count_faults(texts: list[str], phonemes: list[str], language: str) -> None:
    from TTS.text.doubts import doubts
    from TTS.text.frontend import is_speakable, read_transcript
    from TTS.text.phrasing import lines_of
    from TTS.text.sentences import sentences_of

    config = TextConfig(phoneme_language=language)
    counts: Counter[str] = Counter()
    for text, symbols in zip(texts, phonemes, strict=True):
        reading = read_transcript(text, config)
        lines = [line for sentence in sentences_of(reading) for line in lines_of(sentence, 56)]
        faults = {
            "rewritten by a rule": any(span.kind == "rule" for span in reading.spans),
            "with a letter or digit dropped": _letters(reading.written) != _letters(text)
            or any(_letters(s.written) and not _letters(s.spoken) for s in reading.spans),
            "with a digit left unread": any(map(str.isdigit, reading.spoken)),
            "changed by splitting at 56": " ".join(line.spoken for line in lines).split()
            != reading.spoken.split(),
            "without phonemes": not is_speakable(symbols),
            "reported": bool(messages := doubts(text, config)),
        }
        counts.update({name: int(found) for name, found in faults.items()})
        for message in messages:
            print(f"  {text!r}: {message}")
    print(f"Of {len(texts):,} texts: " + ", ".join(f"{n} {name}" for name, n in counts.items()))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text))


def growth(language: str) -> None:
    """All stages, as synthesis runs them. Four times the text should take four times as long."""
    import logging

    from TTS.synthesis.tokenizer import Tokenizer
    from TTS.text.lexicon import Lexicon
    from TTS.text.symbols import SymbolTable

    logging.disable(logging.WARNING)
    config = TextConfig(phoneme_language=language)
    spec: Any = SimpleNamespace(
        config=Config(text=config),
        table=SymbolTable.default(config),
        longest_text=100,
        unlearned_marks="",
        questions=0,
    )
    tokenizer = Tokenizer(spec, Lexicon({"word": "ward"}))
    list(tokenizer.sentences("*Dr.* A, 1."))
    for unit in HOSTILE:
        seconds = []
        for length in (5_000, 20_000):
            start = time.perf_counter()
            list(tokenizer.sentences("So " + unit * (length // len(unit))))
            seconds.append(time.perf_counter() - start)
        print(f"{unit!r:7} 5,000 characters: {seconds[0]:.3f} s; 20,000: {seconds[1]:.3f} s")


def growth_of_asides(language: str) -> None:
    """The same for leaving out asides, from a whole text and from one that comes in pieces."""
    from TTS.text.arriving import ArrivingText
    from TTS.text.asides import without_asides

    def whole(text: str) -> None:
        without_asides(text, language, lambda _: False, verbatim=False)

    def in_pieces(text: str) -> None:
        arriving = ArrivingText(language, 2048, verbatim=False)
        for start in range(0, len(text), 16):
            arriving.add(text[start : start + 16])
            arriving.take_finished()

    whole("$1-1$ 😀")
    for unit in HOSTILE_MARKUP:
        figures = []
        for run, length in product((whole, in_pieces), (5_000, 20_000)):
            start = time.process_time()
            run(unit * (length // len(unit)))
            figures.append(f"{run.__name__} {length:,}: {time.process_time() - start:.3f} s")
        print(f"{unit!r:12} " + "; ".join(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("language")
    parser.add_argument("lists", type=Path, nargs="*")
    parser.add_argument("--against", type=Path)
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.worker:
        texts, use_phonemes = json.load(sys.stdin)
        print(json.dumps(timed(texts, args.language, use_phonemes)))
        return
    if not args.lists:
        growth(args.language)
        growth_of_asides(args.language)
        return
    rows = [line for path in args.lists for line in path.read_text("utf-8").splitlines()]
    texts = [row.split("|")[1] for row in rows]
    for mode, use_phonemes in (("Phonemes", True), ("Characters", False)):
        ours = timed_in(ROOT, texts, args.language, use_phonemes)
        if use_phonemes:
            count_faults(texts, ours["results"], args.language)
        print(f"{mode}: {ours['seconds']:.3f} seconds")
        if args.against:
            theirs = timed_in(args.against, texts, args.language, use_phonemes)
            differing = sum(a != b for a, b in zip(ours["results"], theirs["results"], strict=True))
            print(f"  {args.against}: {theirs['seconds']:.3f}; {differing} transcriptions differ")


if __name__ == "__main__":
    main()
