"""The sentences that the demos train on, drawn from a small grammar."""

import random
import re
from importlib.resources import files


def demo_sentences(count: int, longest: int) -> list[str]:
    """Always the same ones, all different, of at most `longest` characters."""
    lines = files("TTS.demo").joinpath("grammar.txt").read_text(encoding="utf-8").splitlines()
    rules = dict(line.split(": ", 1) for line in lines if not line.startswith("#"))
    choices = {name: rule.split(" | ") for name, rule in rules.items()}
    generator = random.Random(0)

    def fill(text: str) -> str:
        return re.sub(r"<(\w+)>", lambda match: fill(generator.choice(choices[match[1]])), text)

    sentences: dict[str, None] = {}
    while len(sentences) < count:
        if len(text := fill("<sentence>")) <= longest:
            sentences[text[0].upper() + text[1:]] = None
    return list(sentences)
