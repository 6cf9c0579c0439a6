"""What the tests of the exports share."""

from dataclasses import replace

import numpy as np
import torch

from TTS.checkpoint.folder import open_checkpoint
from TTS.checkpoint.format import save_checkpoint
from TTS.config.load import parse_config
from TTS.text.symbols import SymbolTable


def variant(trained, path, *, more_symbols="", described=None, **keys):
    """The trained voice, with fresh weights for other options."""
    old = open_checkpoint(trained.path)
    config = parse_config(old.spec.config.to_dict(), keys)
    spec = replace(
        old.spec,
        config=config,
        symbols=SymbolTable.default(config.text).extended(more_symbols).symbols,
        speakers=("a", "b") * config.model.use_speaker_embedding,
    )
    spec = replace(spec, **described or {})
    torch.manual_seed(0)
    weights = spec.new_model().state_dict()
    save_checkpoint(replace(old, spec=spec, model=weights, averaged_model=None), path)
    return path


def difference(first, second):
    """Between two waves of one length, as a share of the first."""
    assert first.shape == second.shape
    return np.linalg.norm(first - second) / np.linalg.norm(first)
