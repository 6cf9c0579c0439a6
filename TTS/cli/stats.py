"""Measure each mel band's mean and deviation, for audio.stats_path."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("config_path", "the config whose training clips are measured", required=True)
    parser.flag("out_path", "a new .json file, or a folder (default: the config's stats_path)")
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.config.load import load_config, parse_overrides
    from TTS.data.corpus import read_corpus, require_usable
    from TTS.data.review import describe
    from TTS.errors import ConfigError
    from TTS.files import refuse_existing

    config = load_config(args.config_path, parse_overrides(args.set))
    path = Path(args.out_path or config.audio.stats_path or ".")
    if path.is_dir() or not path.suffix:
        path /= "scale_stats.json"
    if path.suffix == ".npy":
        raise ConfigError(f"{path}: statistics are stored as JSON. Name it {path.stem}.json.")
    refuse_existing(path)
    corpus = read_corpus(config)
    require_usable(corpus, config)
    describe(corpus, config)
    corpus.cache.statistics([clip.mel.key for clip in corpus.train]).save(path, config.audio)
    log.info("Wrote %s. Set audio.stats_path to it.", path)
