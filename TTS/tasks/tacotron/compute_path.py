"""Choosing a run's compute path at start-up, and saying why. `Stepper` calls `choose_path`.

No path is used before it has matched the plain one on the run's own device. One that fails is
reported, and the next on the device's ladder is tried.
"""

import gc
import logging
from collections.abc import Sequence

import torch

from TTS.config.schema import Config
from TTS.errors import ConfigError
from TTS.model.paths import PLAIN, ComputePath, ladder, new_path, runs_on
from TTS.model.tacotron2 import Tacotron2
from TTS.model.trials import Trial, Trials
from TTS.model.tuned import parity
from TTS.training.task import Start

log = logging.getLogger(__name__)

MIN_GAIN = 1.03  # A path must be this much faster than the simpler ones below it.
_MOST_TIMED_CLIPS = 64


def choose_path(model: Tacotron2, config: Config, kept: str | None = None) -> ComputePath:
    """The path `kept` from earlier, else the one that the config names, else the fastest."""
    device, asked = model.embedding.weight.device, config.training.compute_path
    if asked != "auto" and not runs_on(asked, device):
        usable = ", ".join(f'"{name}"' for name in ladder(device))
        raise ConfigError(
            f'compute_path is "{asked}", which does not run on {device.type}. '
            f'Use "auto" or one of {usable}.'
        )
    if device.type == "mps":
        require_agreement_with_cpu(model, device)
    first = kept or (None if asked == "auto" else asked)
    reason = "as compute_path asks" if first == asked else "as in the run so far"
    if first == PLAIN.name:
        log.info("Compute path: plain, %s.", reason)
        return PLAIN

    trials, names = Trials(model, config.training.precision), ladder(device)
    if not model.decoder.has_tuned_loop:
        log.info("This attention has only the plain decoder loop, whatever the compute path.")
        names = tuple(name for name in names if name in ("onednn", "tuned", "plain"))
    if first and _passes(trials.run(first)):
        name = first
    else:
        names = names[names.index(first) + 1 :] if first in names else names
        # A timing could come out otherwise next time, and a CPU's runs are reproducible.
        if device.type == "cpu" or not model.decoder.has_tuned_loop:
            name = next(name for name in names if _passes(trials.run(name)))
            reason = "the first that passed its check"
        else:
            name = _fastest(trials, names, min(config.training.batch_size, _MOST_TIMED_CLIPS))
            reason = "the fastest that passed its check"
    del trials
    if device.type == "cuda":
        gc.collect()  # The trials' graphs would spoil a capture if they were freed in it.
    log.info("Compute path: %s, %s.", name, reason)
    return new_path(name, device)


def earlier_path(start: Start, device: torch.device) -> str | None:
    """The path that a resumed run should keep, so that it rounds as it would have unbroken."""
    if start.checkpoint is None or start.mode == "finetune":
        return None
    setting = start.checkpoint.training.get("setting", {})
    asked = start.config.training.compute_path
    if setting.get("device") != device.type or asked != start.earlier_config.training.compute_path:
        return None
    return setting.get("compute path")


def require_agreement_with_cpu(model: Tacotron2, device: torch.device) -> None:
    """On an untested kind of device, even the plain path may be wrong."""
    try:
        error = parity.error_against_cpu(model, device)
    except (RuntimeError, TypeError) as failure:  # torch lacks an operator or a type there.
        problem = str(failure).partition("\n")[0]
    else:
        if error <= parity.TOLERANCES["fp32"]:
            return
        problem = f"its results differ from the CPU's by {error:.2g}"
    raise ConfigError(f'The model does not work on {device.type}: {problem}. Set "device": "cpu".')


def _passes(trial: Trial) -> bool:
    if trial.problem:
        log.warning('The compute path "%s" is not used: %s', trial.name, trial.problem)
    return trial.problem is None


def _fastest(trials: Trials, names: Sequence[str], clips: int) -> str:
    log.info("Checking and timing the compute paths. Compiling may take a minute the first time.")
    passed = [trial for name in names if _passes(trial := trials.run(name, timed_clips=clips))]
    if not passed:  # Not even the plain path could be timed. The memory probe will say more.
        return PLAIN.name
    times = ", ".join(f"{trial.name} {1000 * trial.seconds:.0f} ms" for trial in passed)
    log.info("A trial batch took: %s.", times)
    while len(passed) > 1:
        rival = min(passed[1:], key=lambda trial: trial.seconds)
        if MIN_GAIN * passed[0].seconds <= rival.seconds:
            break
        skipped = passed.pop(0).name
        log.info(
            'The compute path "%s" is not used: it is no faster than "%s".', skipped, rival.name
        )
    return passed[0].name
