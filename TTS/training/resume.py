"""Going on from a checkpoint: what carries over, and saying what does not."""

import logging
from dataclasses import fields
from typing import Any

from TTS.config.root import RootConfig
from TTS.errors import listing
from TTS.training.state import TrainState
from TTS.training.task import Start, Task

log = logging.getLogger(__name__)

# These sections and keys cannot change the weights that training arrives at. The datasets are
# compared by their content, in the setting.
_HARMLESS_SECTIONS = ("run", "evaluation")
_HARMLESS_KEYS = {
    *("epochs", "datasets", "num_loader_workers", "cache_path", "phoneme_cache_path"),
    *("reinit_layers", "distributed", "power", "griffin_lim_iters", "griffin_lim_momentum"),
    *("voice_path", "voice_config_path", "denoising"),
}


def changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Keys that both have, with other values. An older checkpoint may lack some."""
    return [key for key in new if key in old and old[key] != new[key]]


def resume(start: Start, task: Task, setting: dict[str, Any]) -> TrainState:
    """Load the checkpoint into the task, and return the state to go on from.

    `setting` holds what decides a run's course besides the config: ranks, threads, clips and so on.
    """
    checkpoint = start.checkpoint
    if checkpoint is None:
        return TrainState()
    if start.mode == "finetune":
        task.take_over(start, TrainState())
        return TrainState()
    if not checkpoint.training:  # it was imported or exported
        state = TrainState(step=checkpoint.step, clock=checkpoint.step * setting["ranks"])
        task.take_over(start, state)
        log.warning("Step %d is kept. The optimiser, epoch and best score start anew.", state.step)
        return state

    state = TrainState.from_dict(checkpoint.training["position"])
    carried = task.take_over(start, state)
    changed = changed_keys(checkpoint.training["setting"], setting)
    differences = _differences(start, setting)
    same_optimizer = start.earlier_config.optimizer.optimizer == start.config.optimizer.optimizer
    if carried.same_weights and same_optimizer:
        for part, stored in task.updater.stored_parts(checkpoint):
            part.load_training_state(stored)
    else:
        differences.append("the optimiser's state and the weight average start anew")
    other_order = any(key in changed for key in ("ranks", "training clips", "order"))
    if state.batch and (other_order or not carried.same_epoch):
        differences.append(f"epoch {state.epoch} starts again, in another order")
        state.batch, state.epoch_sums = 0, {}
    if not (carried.same_weights and carried.same_scores) or "held-out clips" in changed:
        differences.append("the best score is forgotten, since it cannot be compared")
        state.best_score, state.last_evaluation, state.stale_evaluations = None, {}, 0
    if differences:
        log.warning(
            listing(f"Step {state.step} is kept, but this is no exact resume:", differences)
        )
    return state


def _differences(start: Start, setting: dict[str, Any]) -> list[str]:
    assert start.checkpoint is not None
    was, now = _keys_that_matter(start.earlier_config), _keys_that_matter(start.config)
    lines = [f"{key} was {was[key]}, and is {now[key]}" for key in changed_keys(was, now)]
    before = start.checkpoint.training["setting"]
    for key in changed_keys(before, setting):
        if key in ("training clips", "held-out clips"):
            lines.append(f"the {key} differ")
        elif key != "order":  # the config keys behind it are listed above
            lines.append(f"{key}: {before[key]} before, {setting[key]} now")
    return lines


def _keys_that_matter(config: RootConfig) -> dict[str, Any]:
    names = [section.name for section in fields(config) if section.name not in _HARMLESS_SECTIONS]
    keys = {key: value for name in names for key, value in vars(getattr(config, name)).items()}
    return {key: value for key, value in keys.items() if key not in _HARMLESS_KEYS}
