"""How often `tts init` tells a language rightly, asks for it, or is wrong.

The texts are the subtitles of Debian's fillets-ng-data: short, colloquial lines in many languages.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from pathlib import Path

from TTS.data.language import LanguageGuesser
from TTS.languages import base_code

_ENGLISH = re.compile(r'dialogId\("[^"]*",\s*"[^"]*",\s*"([^"]+)"\)')
_TRANSLATED = re.compile(r'dialogStr\("([^"]+)"\)')
_FEWEST_LINES = 500
_DRAWS = 40


def subtitles(folder: Path) -> dict[str, list[str]]:
    lines: dict[str, list[str]] = defaultdict(list)
    for path in sorted(folder.glob("*/dialogs_??.lua")):
        code, script = path.stem[-2:], path.read_text("utf-8")
        english = _ENGLISH.findall(script)
        translated = [line for line in _TRANSLATED.findall(script) if line not in english]
        lines[code] += english if code == "en" else translated
    return {code: texts for code, texts in sorted(lines.items()) if len(texts) >= _FEWEST_LINES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scripts", type=Path, default=Path("/usr/share/games/fillets-ng/script"))
    languages, guesser = subtitles(parser.parse_args().scripts), LanguageGuesser()
    print("Languages:", *languages)
    draw = random.Random(0).sample
    for size in (3, 12, 100):
        outcomes: Counter[str] = Counter()
        for code, texts in languages.items():
            for _ in range(_DRAWS):
                guess = guesser.guess(draw(texts, size))
                if not guess.is_sure:
                    outcomes["asked"] += 1
                else:
                    outcomes["right" if base_code(guess.language) == code else "wrong"] += 1
        print(f"{size} lines: {dict(outcomes)}")
    flagged = sum(
        guesser.other_language(text, code) is not None
        for code, texts in languages.items()
        for text in texts
    )
    print(f"Taken for another language: {flagged} of {sum(map(len, languages.values()))} lines")
    dutch = languages.get("nl", [])
    noticed = sum(guesser.other_language(text, "en") is not None for text in dutch)
    print(f"Dutch lines noticed among English ones: {noticed} of {len(dutch)}")


if __name__ == "__main__":
    main()
