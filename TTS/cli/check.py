"""Read a config's data as training would, and list every problem."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict

from TTS.cli.flags import Parser

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("config_path", "the config to check", required=True)
    parser.flag("json", "print the clips and the problems as JSON", action="store_true")
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.config.load import load_config, parse_overrides
    from TTS.data.corpus import describe, read_corpus, require_usable, seconds

    config = load_config(args.config_path, parse_overrides(args.set))
    corpus = read_corpus(config)
    describe(corpus, config, list_bad=False)
    problems = [*corpus.bad, *(problem for _, problem in corpus.filtered)]
    if args.json:
        clips = [
            {
                "audio": clip.entry.audio,
                "text": clip.entry.text,
                "phonemes": clip.transcription if config.text.use_phonemes else None,
                "seconds": round(seconds(clip.mel, config), 3),
                "speaker": clip.entry.speaker,
            }
            for clip in corpus.clips
        ]
        print(json.dumps({"clips": clips, "problems": [asdict(p) for p in problems]}, indent=1))
    else:
        log.info("\n".join([*map(str, problems), f"{len(problems)} problem(s)."]))
    require_usable(corpus, config)
