"""Read a config's data as training would, and list every problem."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from TTS.cli.flags import Parser
from TTS.files import refuse_existing

if TYPE_CHECKING:
    from TTS.config.schema import Config
    from TTS.data.corpus import Corpus

log = logging.getLogger(__name__)

_SUSPECTS_SHOWN = 20


def add_flags(parser: Parser) -> None:
    parser.flag("config_path", "the config to check", required=True)
    parser.flag("model_path", "a voice that speaks: rank the clips by how badly they fit it")
    parser.flag("plot", "also draw the lengths, into a new PNG", metavar="FILE")
    parser.flag("json", "print the clips and the problems as JSON", action="store_true")
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.config.load import load_config, parse_overrides
    from TTS.data import review
    from TTS.data.corpus import read_corpus, require_usable
    from TTS.data.doubts import doubts, grouped

    if args.plot:
        refuse_existing(Path(args.plot))
    overrides = parse_overrides(args.set)
    config, checkpoint = load_config(args.config_path, overrides), None
    if args.model_path:
        from TTS.checkpoint.opening import open_weights
        from TTS.evaluation.ranking import rank_clips
        from TTS.evaluation.teacher_forced import as_the_model_reads, teacher_force

        checkpoint = open_weights(Path(args.model_path), args.config_path, overrides, new_run=True)
        config = as_the_model_reads(config, checkpoint)
    corpus = read_corpus(config)
    review.describe(corpus, config, list_problems=False)
    unused = [*corpus.bad, *(problem for _, problem in corpus.filtered)]
    doubtful = doubts(corpus, config, thorough=True)
    clips = _clips(corpus, config)
    problems = [asdict(problem) for problem in unused + doubtful]
    result: dict[str, Any] = {"clips": clips, "problems": problems}
    if clips:
        result["coverage"] = _coverage(corpus, config)
    if checkpoint and clips:
        result["ranking"] = rank_clips(teacher_force(checkpoint, corpus))
    if args.plot and clips:
        review.draw_lengths(corpus, config, Path(args.plot))
    if args.json:
        print(json.dumps(result, indent=1))
    else:
        lines = review.histogram([clip["seconds"] for clip in clips], "seconds")
        lines += review.histogram([len(clip["text"]) for clip in clips], "characters")
        lines += _gaps(result["coverage"], config) if clips else []
        lines += [*map(str, unused), *grouped(doubtful), *_suspects(result.get("ranking", []))]
        lines.append(
            f"{len(corpus.bad)} bad and skipped, {len(corpus.filtered)} left out by limits, "
            f"{len(doubtful)} used but worth a look."
        )
        log.info("\n".join(lines))
    require_usable(corpus, config)
    if checkpoint is None:  # a voice brings its own statistics and vectors
        _open_other_files(corpus, config)


def _clips(corpus: "Corpus", config: "Config") -> list[dict[str, Any]]:
    from TTS.data.corpus import seconds

    return [
        {
            "audio": clip.entry.audio,
            "text": clip.entry.text,
            "phonemes": clip.transcription if config.text.use_phonemes else None,
            "seconds": round(seconds(clip.mel, config), 3),
            "speaker": clip.entry.speaker,
        }
        for clip in corpus.clips
    ]


def _coverage(corpus: "Corpus", config: "Config") -> dict[str, Any]:
    from TTS.data.review import coverage_of

    coverage = coverage_of(corpus, config)
    return {
        "rare_marks": coverage.rare_marks(config.text),
        "rare_sounds": coverage.rare_sounds(config.text),
        "yes_no_questions": coverage.questions,
    }


def _gaps(coverage: dict[str, Any], config: "Config") -> list[str]:
    from TTS.synthesis.tokenizer import questions_rise_by_rule
    from TTS.text.coverage import FEWEST_TO_LEARN

    sounds = "Sounds" if config.text.use_phonemes else "Letters"
    lines = [
        f"{kind} that the transcripts have under {FEWEST_TO_LEARN} times, too few to learn: "
        + " ".join(f"{symbol} ({count})" for symbol, count in rare.items())
        for kind, rare in (("Marks", coverage["rare_marks"]), (sounds, coverage["rare_sounds"]))
        if rare
    ]
    if lines:
        lines.append("Record some sentences that have them.")
    if questions_rise_by_rule(config, questions := coverage["yes_no_questions"]):
        lines.append(
            f"Yes/no questions in the transcripts: {questions}. They will rise by a rule, "
            "once the voice has its own vocoder."
        )
    return lines


def _open_other_files(corpus: "Corpus", config: "Config") -> None:
    """Every other file that the config names is read as training reads it, so both refuse alike."""
    from TTS.audio.processor import AudioProcessor
    from TTS.data.transcripts.sentence_file import read_sentences
    from TTS.legacy.statistics import load_statistics

    if config.audio.stats_path:
        load_statistics(Path(config.audio.stats_path), config.audio)
    if corpus.vectors:
        corpus.vectors.of([clip.entry for clip in corpus.clips])
    if config.evaluation.test_sentences_file:
        read_sentences(Path(config.evaluation.test_sentences_file), config.text.phoneme_language)
    style = config.evaluation.style_wav_for_test or config.model.gst.gst_style_input
    if config.model.use_gst and isinstance(style, str):
        AudioProcessor(config.audio).load(Path(style))


def _suspects(ranking: list[dict[str, Any]]) -> list[str]:
    lines = [
        "{file}:{line}: suspicion {suspicion:.1f} (loss {loss:.3f}, misalignment "
        "{misalignment:.2f}): {text}".format(**row)
        for row in ranking[:_SUSPECTS_SHOWN]
    ]
    return ["The clips that fit the model worst:", *lines] if lines else []
