"""A run's symbols, speakers, statistics and first weights, when a checkpoint has a say in them."""

import logging
from pathlib import Path
from typing import NamedTuple

from TTS.audio.normalization import Statistics, target_settings
from TTS.checkpoint.envelope import load_weights
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec
from TTS.checkpoint.transfer import transfer
from TTS.config.schema import Config
from TTS.data.corpus import Corpus
from TTS.data.joining import longest_text
from TTS.data.review import coverage_of
from TTS.errors import ConfigError, listing
from TTS.legacy.statistics import load_statistics
from TTS.model.tacotron2 import Tacotron2
from TTS.text.frontend import espeak_version, split_symbols
from TTS.text.symbols import SymbolTable
from TTS.training.resume import changed_keys
from TTS.training.task import Mode, Start

log = logging.getLogger(__name__)


class Source(NamedTuple):
    """The checkpoint that a run starts from, and how."""

    checkpoint: Checkpoint
    mode: Mode


def source_of(start: Start) -> Source | None:
    if start.checkpoint is None:
        return None
    return Source(Checkpoint.from_envelope(start.checkpoint, "The checkpoint"), start.mode)


def voice_spec(config: Config, corpus: Corpus, source: Source | None) -> VoiceSpec:
    """The description of the voice that this run trains."""
    old = source.checkpoint.spec if source else None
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
    coverage = coverage_of(corpus, config)
    # What the earlier voice has learned is taken to be still known.
    unlearned = [m for m in coverage.unlearned_marks if not old or m in old.unlearned_marks]
    return VoiceSpec(
        config=config,
        symbols=table.symbols,
        speakers=tuple(speakers) if embedded else (),
        speaker_dim=corpus.vectors.vectors.shape[1] if corpus.vectors else 0,
        statistics=_statistics(config, corpus, source),
        espeak_version=espeak_version(config.text),
        longest_text=longest_text(corpus.train, config),
        frames_per_token=sum(clip.mel.frames for clip in corpus.train) / tokens,
        unlearned_marks="".join(unlearned),
        questions=max(coverage.questions, old.questions if old else 0),
    )


def _statistics(config: Config, corpus: Corpus, source: Source | None) -> Statistics | None:
    audio = config.audio
    if source is not None:
        old = source.checkpoint.spec
        same_targets = target_settings(old.config.audio) == target_settings(audio)
        # An imported model's were found beside its checkpoint, whatever the path says now.
        inherited = source.mode != "finetune" or old.config.text.is_imported
        if same_targets and inherited and old.config.audio.stats_path == audio.stats_path:
            return old.statistics
    if audio.stats_path:
        return load_statistics(Path(audio.stats_path), audio)
    if audio.band_norm:
        return corpus.cache.statistics([clip.mel.key for clip in corpus.train])
    return None


def load_model(model: Tacotron2, spec: VoiceSpec, source: Source) -> bool:
    """Fill `model` from the checkpoint. Returns whether every weight was copied as it was."""
    old, continuing = source.checkpoint, source.mode == "continue"
    reinit = () if continuing else spec.config.training.reinit_layers
    weights = old.speaking_weights if source.mode == "finetune" else old.model
    result = transfer(weights, old.spec, model.state_dict(), spec, reinit)
    audio = changed_keys(target_settings(old.spec.config.audio), target_settings(spec.config.audio))
    if continuing:
        if refused := [*result.layer_changes, *(f"audio.{key} has changed" for key in audio)]:
            heading = "This run's model cannot change in place. Undo it, or use --restore_path:"
            raise ConfigError(listing(heading, refused))
    elif audio:
        log.warning("The weights learned other audio settings: %s.", ", ".join(audio))
    load_weights(model, result.weights)
    if changes := result.row_changes + result.layer_changes:
        log.info(listing("Weights that differ from the checkpoint:", changes))
    return not changes
