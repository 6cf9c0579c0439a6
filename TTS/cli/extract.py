"""Write teacher-forced mels and durations, to train a vocoder or another model on."""

from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser


def add_flags(parser: Parser) -> None:
    parser.flag("model_path", "a checkpoint, or a run folder for its newest", required=True)
    parser.flag("config_path", "whose datasets are read (default: the checkpoint's)")
    parser.flag("out_path", "a new folder", required=True)
    parser.device()
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.checkpoint.opening import open_weights
    from TTS.config.load import parse_config, parse_overrides
    from TTS.data.corpus import read_corpus, require_usable
    from TTS.data.review import describe
    from TTS.evaluation.teacher_forced import as_the_model_reads
    from TTS.exporting.extract import extract
    from TTS.legacy.configs import config_after

    overrides = parse_overrides(args.set)
    checkpoint = open_weights(Path(args.model_path), args.config_path, overrides, new_run=True)
    if args.config_path:
        config = config_after(checkpoint.spec.config, Path(args.config_path), overrides)
    else:
        config = parse_config(checkpoint.spec.config.to_dict(), overrides)
    corpus = read_corpus(config := as_the_model_reads(config, checkpoint))
    require_usable(corpus, config)
    describe(corpus, config)
    extract(checkpoint, corpus, Path(args.out_path), args.device)
