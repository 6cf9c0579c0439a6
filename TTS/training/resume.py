"""Starting from a checkpoint: what carries over, and saying what does not."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from TTS.audio.normalization import Statistics, target_settings
from TTS.checkpoint.format import Checkpoint, load_weights
from TTS.checkpoint.spec import VoiceSpec
from TTS.checkpoint.transfer import transfer
from TTS.config.schema import Config
from TTS.data.corpus import Corpus
from TTS.errors import ConfigError, listing
from TTS.legacy.statistics import load_statistics
from TTS.model.tacotron2 import Tacotron2
from TTS.text.frontend import espeak_version, split_symbols
from TTS.text.symbols import SymbolTable
from TTS.training.job import Start
from TTS.training.optim.optimizers import Optimizers
from TTS.training.schedule import stage_at
from TTS.training.state import Position

log = logging.getLogger(__name__)

# Keys that cannot change the weights that training arrives at.
_HARMLESS = {"epochs", "datasets", "num_loader_workers", "cache_path", "phoneme_cache_path"}
_HARMLESS |= {"reinit_layers", "distributed", "power", "griffin_lim_iters", "griffin_lim_momentum"}


def _changed(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [key for key in new if old[key] != new[key]]


def voice_spec(start: Start, corpus: Corpus) -> VoiceSpec:
    config, old = start.config, start.checkpoint and start.checkpoint.spec
    table = SymbolTable.default(config.text)
    if old and SymbolTable.default(old.config.text) == table:
        table = old.table
    needed = {symbol for clip in corpus.clips for symbol in split_symbols(clip.transcription)}
    if added := [s for s in table.missing(needed) if s not in table.symbols]:
        log.info("Added to the symbol table: %s", " ".join(map(repr, added)))
    table = table.extended(needed)
    if reserved := table.missing(needed):
        log.warning("%s are the table's own marks, and are left out of texts.", " ".join(reserved))

    speakers = sorted({clip.entry.speaker for clip in corpus.clips})
    if len(speakers) > 1 and not config.model.use_speaker_embedding:
        log.warning("%d speakers will blend into one: use_speaker_embedding is off.", len(speakers))
    embedded = config.model.use_speaker_embedding
    if embedded and len(speakers) == 1 and not (corpus.vectors or (old and old.speakers)):
        log.info("use_speaker_embedding has no effect: there is one speaker.")
        embedded = False
    tokens = sum(len(table.encode(split_symbols(clip.transcription))) for clip in corpus.train)
    return VoiceSpec(
        config=config,
        symbols=table.symbols,
        speakers=tuple(speakers) if embedded else (),
        speaker_dim=corpus.vectors.vectors.shape[1] if corpus.vectors else 0,
        statistics=_statistics(start, corpus),
        espeak_version=espeak_version(config.text),
        longest_text=int(np.percentile([len(clip.entry.text) for clip in corpus.train], 98)),
        frames_per_token=sum(clip.mel.frames for clip in corpus.train) / tokens,
    )


def _statistics(start: Start, corpus: Corpus) -> Statistics | None:
    audio, old = start.config.audio, start.checkpoint and start.checkpoint.spec
    if old and target_settings(old.config.audio) == target_settings(audio):
        # An imported model's were found beside its checkpoint, whatever the path says now.
        kept = start.mode != "finetune" or old.config.text.text_rules
        if kept and old.config.audio.stats_path == audio.stats_path:
            return old.statistics
    if audio.stats_path:
        return load_statistics(Path(audio.stats_path), audio)
    if audio.band_norm:
        return corpus.cache.statistics([clip.mel.key for clip in corpus.train])
    return None


def load_model(start: Start, spec: VoiceSpec, model: Tacotron2) -> list[str]:
    """Fill `model` from the checkpoint. Returns what could not be copied as it was."""
    if (old := start.checkpoint) is None:
        return []
    continuing = start.mode == "continue"
    reinit = () if continuing else spec.config.training.reinit_layers
    weights = old.speaking_weights if start.mode == "finetune" else old.model
    weights, changes = transfer(weights, old.spec, model.state_dict(), spec, reinit)
    audio = _changed(target_settings(old.spec.config.audio), target_settings(spec.config.audio))
    if continuing:
        refused = [c for c in changes if not c.startswith(("new s", "symbols", "speakers"))]
        if refused := [*refused, *(f"audio.{key} has changed" for key in audio)]:
            heading = "This run's model cannot change in place. Undo it, or use --restore_path:"
            raise ConfigError(listing(heading, refused))
    elif audio:
        log.warning("The weights learned other audio settings: %s.", ", ".join(audio))
    load_weights(model, weights)
    if changes:
        log.info(listing("Weights that differ from the checkpoint:", changes))
    return changes


def resume(
    start: Start, optimizers: Optimizers, setting: dict[str, Any], *, same_weights: bool
) -> Position:
    """`setting` holds what, besides the config, decides a run's course."""
    old, config = start.checkpoint, start.config
    if old is None or start.mode == "finetune":
        return Position()
    if not old.training:  # imported or exported
        log.warning("Step %d is kept. The optimiser, epoch and best score start anew.", old.step)
        return Position(step=old.step, clock=old.step * setting["ranks"])
    position = Position(**old.training["position"])
    differences = _differences(old, config, setting)
    if same_weights and old.spec.config.optimizer.optimizer == config.optimizer.optimizer:
        optimizers.load_state_dict(old.training["optimizers"])
        if optimizers.averaged is not None:
            load_weights(optimizers.averaged, old.speaking_weights)
    else:
        differences.append("the optimiser's state and the weight average start anew")
    before, stage = old.training["setting"], stage_at(config, position.clock)
    other_order = any(before[key] != setting[key] for key in ("ranks", "training clips", "order"))
    if position.batch and (other_order or stage != stage_at(old.spec.config, position.clock)):
        differences.append(f"epoch {position.epoch} starts again, in another order")
        position = replace(position, batch=0, epoch_sums={})
    elif position.r > config.model.r:
        position = replace(position, batch=0, epoch_sums={})
    if (
        not same_weights
        or before["held-out clips"] != setting["held-out clips"]
        or (
            old.spec.config.loss != config.loss
            or target_settings(old.spec.config.audio) != target_settings(config.audio)
        )
    ):
        differences.append("the best score is forgotten, since it cannot be compared")
        position = replace(position, best_score=None, last_evaluation={})
    if differences:
        log.warning(
            listing(f"Step {position.step} is kept, but this is no exact resume:", differences)
        )
    return position


def _differences(old: Checkpoint, config: Config, setting: dict[str, Any]) -> list[str]:
    def keys(c: Config) -> dict[str, Any]:
        sections = (c.data, c.audio, c.text, c.model, c.training, c.loss, c.optimizer)
        return {
            k: v for section in sections for k, v in vars(section).items() if k not in _HARMLESS
        }

    was, now, before = keys(old.spec.config), keys(config), old.training["setting"]
    lines = [f"{key} was {was[key]}, and is {now[key]}" for key in _changed(was, now)]
    for key in _changed(before, setting):
        if key.endswith("clips"):
            lines.append(f"the {key} differ")
        elif key != "order":
            lines.append(f"{key}: {before[key]} before, {setting[key]} now")
    return lines
