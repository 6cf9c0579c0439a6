"""Read a config's data as training would, and list every problem."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import Any

from TTS.cli.flags import Parser
from TTS.files import refuse_existing

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("config_path", "the config to check", required=True)
    parser.flag("model_path", "a voice that speaks: rank the clips by how badly they fit it")
    parser.flag("plot", "also draw the lengths, into a new PNG", metavar="FILE")
    parser.flag("json", "print the clips and the problems as JSON", action="store_true")
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.config.load import load_config, parse_overrides
    from TTS.data import review
    from TTS.data.corpus import read_corpus, require_usable, seconds

    refuse_existing(*([Path(args.plot)] if args.plot else []))
    config, checkpoint = load_config(args.config_path, overrides := parse_overrides(args.set)), None
    if args.model_path:
        from TTS.evaluation.ranking import rank_clips
        from TTS.legacy.open import open_weights
        from TTS.synthesis.teacher_forced import as_the_model_reads, teacher_force

        checkpoint = open_weights(Path(args.model_path), args.config_path, overrides, new_run=True)
        config = as_the_model_reads(config, checkpoint)
    corpus = read_corpus(config)
    review.describe(corpus, config, list_problems=False)
    doubts = review.doubts(corpus, config)
    problems = [*corpus.bad, *(problem for _, problem in corpus.filtered), *doubts]
    clips: list[dict[str, Any]] = [
        {
            "audio": clip.entry.audio,
            "text": clip.entry.text,
            "phonemes": clip.transcription if config.text.use_phonemes else None,
            "seconds": round(seconds(clip.mel, config), 3),
            "speaker": clip.entry.speaker,
        }
        for clip in corpus.clips
    ]
    result = {"clips": clips, "problems": [asdict(problem) for problem in problems]}
    if checkpoint and clips:
        result["ranking"] = rank_clips(teacher_force(checkpoint, corpus))
    if args.plot and clips:
        review.draw_lengths(corpus, config, Path(args.plot))
    if args.json:
        print(json.dumps(result, indent=1))
    else:
        lines = review.histogram([clip["seconds"] for clip in clips], "seconds")
        lines += review.histogram([len(clip["text"]) for clip in clips], "characters")
        lines += [*map(str, problems), *_suspects(result.get("ranking", []))]
        lines.append(
            f"{len(corpus.bad)} bad and skipped, {len(corpus.filtered)} left out by limits, "
            f"{len(doubts)} used but worth a look."
        )
        log.info("\n".join(lines))
    require_usable(corpus, config)


def _suspects(ranking: list[dict[str, Any]]) -> list[str]:
    return ["The clips that fit the model worst:"] * bool(ranking) + [
        "{file}:{line}: suspicion {suspicion:.1f} (loss {loss:.3f}, misalignment "
        "{misalignment:.2f}): {text}".format(**row)
        for row in ranking[:20]
    ]
