"""Going on from a checkpoint: what carries over, and saying what does not."""

import logging
from dataclasses import fields
from typing import Any

from TTS.config.root import RootConfig
from TTS.errors import listing
from TTS.training.state import TrainState
from TTS.training.task import Setting, Start, Task

log = logging.getLogger(__name__)

_HARMLESS_SECTIONS = ("run", "evaluation")  # they cannot change the weights


def changed_keys(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    """Keys that both have, with other values. An older checkpoint may lack some."""
    return [key for key in new if key in old and old[key] != new[key]]


def resume(start: Start, task: Task, setting: Setting, ranks: int) -> TrainState:
    """Load the checkpoint into the task, and return the state to go on from."""
    checkpoint = start.checkpoint
    if checkpoint is None:
        return TrainState()
    if start.mode == "finetune":
        task.take_over(start, TrainState())
        return TrainState()
    if not checkpoint.training:  # it was imported or exported
        state = TrainState(step=checkpoint.step, clock=checkpoint.step * ranks)
        task.take_over(start, state)
        log.warning("Step %d is kept. The optimiser, epoch and best score start anew.", state.step)
        return state

    state = TrainState.from_dict(checkpoint.training["position"])
    carried = task.take_over(start, state)
    before = Setting.from_dict(checkpoint.training["setting"])
    differences = _differences(start, before, setting)
    same_optimizer = start.earlier_config.optimizer.optimizer == start.config.optimizer.optimizer
    if carried.same_weights and same_optimizer:
        for learner, stored in task.updater.stored_learners(checkpoint):
            learner.load_training_state(stored)
    else:
        differences.append("the optimiser's state and the weight average start anew")
    other_clips = before.training_clips != setting.training_clips
    other_order = other_clips or before.order != setting.order or before.others["ranks"] != ranks
    if state.batch and (other_order or not carried.same_epoch):
        differences.append(f"epoch {state.epoch} starts again, in another order")
        state.batch, state.epoch_sums = 0, {}
    same_held_out_clips = before.held_out_clips == setting.held_out_clips
    scores_compare = carried.same_weights and carried.same_scores and same_held_out_clips
    if not scores_compare:
        differences.append("the best score is forgotten, since it cannot be compared")
        state.best_score, state.last_evaluation = None, {}
    if other_clips or not scores_compare:  # there is more to learn, even for a run that had ended
        state.stale_evaluations = 0
        if state.decay and state.decay.concluded and state.decay.cause != "steps":
            state.decay = None
    if differences:
        log.warning(
            listing(f"Step {state.step} is kept, but this is no exact resume:", differences)
        )
    return state


def _differences(start: Start, before: Setting, setting: Setting) -> list[str]:
    was, now = _keys_that_matter(start.earlier_config), _keys_that_matter(start.config)
    lines = [f"{key} was {was[key]}, and is {now[key]}" for key in changed_keys(was, now)]
    for name in changed_keys(before.others, setting.others):
        lines.append(f"{name}: {before.others[name]} before, {setting.others[name]} now")
    if before.training_clips != setting.training_clips:
        lines.append("the training clips differ")
    if before.held_out_clips != setting.held_out_clips:
        lines.append("the held-out clips differ")
    return lines


def _keys_that_matter(config: RootConfig) -> dict[str, Any]:
    names = [section.name for section in fields(config) if section.name not in _HARMLESS_SECTIONS]
    return {
        option.name: getattr(section, option.name)
        for section in (getattr(config, name) for name in names)
        for option in fields(section)
        if option.metadata["shapes_training"]
    }
