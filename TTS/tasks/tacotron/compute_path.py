"""The one place that chooses between the plain and the tuned code, and says why."""

import logging

import torch

from TTS.config.schema import Config
from TTS.errors import ConfigError
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import parity
from TTS.model.tuned.chunks import DIRECT, Runner, StaticRunner

log = logging.getLogger(__name__)

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}


def choose_path(model: Tacotron2, config: Config) -> tuple[bool, Runner]:
    """Whether to use the tuned layers, and what runs the decoder's loops."""
    asked = config.training.compute_path
    if asked == "plain":
        log.info("Compute path: plain, as compute_path asks.")
        return False, DIRECT
    if not model.decoder.has_tuned_loop:
        log.info("Compute path: tuned, but for the decoder: this attention has only a plain loop.")
    elif asked == "graphs" and _graphs_work(model, config, runner := StaticRunner()):
        kind = (
            "CUDA graphs"
            if model.embedding.weight.is_cuda
            else "static buffers (no GPU to capture)"
        )
        log.info("Compute path: tuned, with %s, which passed the parity check.", kind)
        return True, runner
    else:
        log.info("Compute path: tuned.")
    return True, DIRECT


def _graphs_work(model: Tacotron2, config: Config, runner: Runner) -> bool:
    r, half = config.model.r, HALF_TYPES.get(config.training.precision)
    try:
        error = parity.largest_error(model, r, runner)
        if half:  # those are other graphs, and round too coarsely for the plain loop to judge
            with torch.autocast(model.embedding.weight.device.type, half):
                error = max(error, parity.largest_error(model, r, runner, DIRECT) / 10)
    except RuntimeError as failure:  # the device may be left capturing, so there is no way on
        raise ConfigError(
            f"Capturing a graph failed ({str(failure).splitlines()[0]}). Unset compute_path."
        ) from None
    if not error < parity.TOLERANCE:
        log.warning("Graphs are not used: they differ from the plain loop by %.2g.", error)
    return error < parity.TOLERANCE
