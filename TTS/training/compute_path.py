"""The one place that chooses between the plain and the tuned code, and says why."""

import logging

from TTS.config.schema import Config
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import parity
from TTS.model.tuned.chunks import DIRECT, Runner, StaticRunner

log = logging.getLogger(__name__)


def choose_path(model: Tacotron2, config: Config) -> tuple[bool, Runner]:
    """Whether to use the tuned layers, and what runs the decoder's loops."""
    asked = config.training.compute_path
    if asked == "plain":
        log.info("Compute path: plain, as compute_path asks.")
        return False, DIRECT
    if not model.decoder.has_tuned_loop:
        log.info("Compute path: tuned, but for the decoder: this attention has only a plain loop.")
    elif asked == "graphs" and _graphs_work(model, config.model.r):
        kind = (
            "CUDA graphs"
            if model.embedding.weight.is_cuda
            else "static buffers (no GPU to capture)"
        )
        log.info("Compute path: tuned, with %s, which passed the parity check.", kind)
        return True, StaticRunner()
    else:
        log.info("Compute path: tuned.")
    return True, DIRECT


def _graphs_work(model: Tacotron2, r: int) -> bool:
    try:
        error = parity.largest_error(model, r, StaticRunner())
    except RuntimeError as failure:
        log.warning("Graphs are not used: capturing failed (%s).", str(failure).splitlines()[0])
        return False
    if not error < parity.TOLERANCE:
        log.warning("Graphs are not used: they differ from the plain loop by %.2g.", error)
    return error < parity.TOLERANCE
