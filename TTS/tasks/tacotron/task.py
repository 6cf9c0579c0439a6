"""Tacotron2 as the trainer sees it."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from TTS.audio.normalization import target_settings
from TTS.checkpoint.envelope import Envelope
from TTS.checkpoint.opening import open_weights
from TTS.config.schema import Config
from TTS.config.syntax import Document
from TTS.data.corpus import Corpus, fingerprint, read_corpus, require_usable
from TTS.data.joining import chains_of, with_joined_steps
from TTS.data.loader import Batch, Dataset, Loader
from TTS.data.review import describe
from TTS.data.sampler import Shards, own_shard, training_steps
from TTS.data.speaker_vectors import mean_vectors
from TTS.errors import DataError
from TTS.legacy.configs import config_after
from TTS.model.auxiliary_ctc import too_quick_to_follow
from TTS.model.tacotron2 import Tacotron2
from TTS.model.trials import LOST_GPU_REMEDY
from TTS.system.device import using_gpu, wants_pinned_memory
from TTS.tasks.tacotron import warm_start
from TTS.tasks.tacotron.batch_limits import frame_limits
from TTS.tasks.tacotron.compute_path import earlier_path
from TTS.tasks.tacotron.evaluator import Evaluator
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.stages import Stage, stage_at
from TTS.tasks.tacotron.step import Stepper
from TTS.training.job import Job
from TTS.training.reporter import Reporter
from TTS.training.state import TrainState
from TTS.training.task import CarryOver, Criterion, Epoch, Findings, Setting, Setup, Start, Task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StepBatch:
    """One step's work for one rank."""

    clips: Batch  # this rank's own
    shards: Shards  # the example numbers of every rank


class TacotronTask(Task):
    """Reads the corpus and builds the model. `Stepper` trains it, and `Evaluator` judges it."""

    config_type = Config

    def __init__(self, setup: Setup) -> None:
        self.config: Config = setup.start.config
        self.ranks = setup.ranks
        config, source = self.config, warm_start.source_of(setup.start)
        corpus = read_corpus(config)
        require_usable(corpus, config)
        describe(corpus, config)
        if config.evaluation.best_metric == "speech" and not config.evaluation.run_eval:
            log.warning("run_eval is off, so the training loss chooses the best model, not speech.")
        self.spec = spec = warm_start.voice_spec(config, corpus, source)
        self.train = Dataset(corpus.train, spec.table, spec.speakers, corpus.vectors)
        chains = chains_of(corpus.train, config)
        self.learned = self.train  # what the steps draw on: the clips, and any chains of them
        if chains:
            self.learned = Dataset(corpus.train, spec.table, spec.speakers, corpus.vectors, chains)
        self.held_out = Dataset(corpus.eval, spec.table, spec.speakers, corpus.vectors)
        self._require_the_same_clips_on_all_ranks()
        self._warn_of_clips_without_a_listener()
        workers, pin = config.data.num_loader_workers, wants_pinned_memory(setup.device)
        self.loader = Loader(workers, corpus.cache, spec.normalizer, pin=pin)
        setup.cleanup.callback(self.loader.close)

        model = spec.new_model()
        self._same_weights = source is None or warm_start.load_model(model, spec, source)
        self._set_speaker_means(model, corpus)
        size = sum(weight.numel() for weight in model.parameters())
        log.info("Model: %s, %s parameters.", config.model.model_size, f"{size:,}")
        limit_gb = config.training.memory_limit_gb
        setup.cleanup.enter_context(using_gpu(setup.device, limit_gb, LOST_GPU_REMEDY))
        kept_path = earlier_path(setup.start, setup.device)
        self.stepper = Stepper(model.to(setup.device), config, setup.ranks, setup.device, kept_path)
        self.updater = self.stepper.updater
        self.evaluator = Evaluator(spec, self.stepper, self.loader, self.train, self.held_out)
        self.frame_limits = frame_limits(self.stepper, self.train, config)

    def plan(self, state: TrainState) -> Epoch:
        stage = Stage(**state.stage) if state.batch else stage_at(self.config, state.clock)
        steps = training_steps(
            self.train.frames,
            seed=self.config.training.seed,
            epoch=state.epoch,
            batch_size=stage.batch_size,
            ranks=self.ranks.size,
            group_size=self.config.data.batch_group_size,
        )
        steps = with_joined_steps(
            steps,
            self.learned.frames,
            len(self.train.clips),
            seed=self.config.training.seed,
            epoch=state.epoch,
            batch_size=stage.batch_size,
        )
        headline = f"Number of output frames: {stage.r} (batch size {stage.batch_size})"
        return Epoch(steps, stage._asdict(), headline)

    def batches(self, steps: Sequence[Shards], state: TrainState) -> Iterator[StepBatch]:
        own = (own_shard(shards, self.ranks.rank) for shards in steps)
        return map(StepBatch, self.loader.batches(self.learned, own), steps)

    def train_step(self, batch: StepBatch, state: TrainState) -> dict[str, float]:
        stage, indices = Stage(**state.stage), np.concatenate(batch.shards)
        frames, tokens = self.learned.frames[indices], self.learned.token_lengths[indices]
        totals = Totals.of(frames, tokens, stage.r)
        clips_are_borrowed = len(batch.shards[self.ranks.rank]) == 0
        self.stepper.update(
            batch.clips,
            stage.r,
            totals,
            weight=0.0 if clips_are_borrowed else 1.0,
            frame_limit=self.frame_limits.get(stage),
        )
        return {"frames": totals.frames}

    def split_further(self, batch: StepBatch, state: TrainState) -> bool:
        stage = Stage(**state.stage)
        clips = self.stepper.clips_per_pass(batch.clips, self.frame_limits.get(stage))
        self.frame_limits[stage] = (clips // 2 or 1) * batch.clips.mels.shape[1]
        return clips > 1

    def files_of(self, batch: StepBatch) -> list[str]:
        examples = (self.learned.examples[index] for index in np.concatenate(batch.shards))
        return [clip.entry.audio for example in examples for clip in example]

    def evaluate(self, state: TrainState) -> dict[str, float]:
        r = self._r(state)
        limits = [limit for stage, limit in self.frame_limits.items() if stage.r == r]
        return self.evaluator.losses(r, frame_limit=min(limits, default=None))

    def judge(self, state: TrainState) -> Findings:
        return self.evaluator.free_running(self._r(state), state.step)

    def criterion(self, state: TrainState) -> Criterion:
        metric = self.config.evaluation.best_metric
        if metric == "loss" or not self.config.evaluation.run_eval:
            # A smaller r sees more true frames, so its loss is on another scale.
            return Criterion("postnet_loss", f"r{self._r(state)}")
        return Criterion({"cer": "cer", "speech": "speech_distance"}[metric], metric)

    def show_samples(self, state: TrainState, epoch: int, reporter: Reporter) -> None:
        self.evaluator.show_samples(self._r(state), state.step, epoch, reporter)

    def show_batch(self, batch: StepBatch, state: TrainState, reporter: Reporter) -> None:
        self.evaluator.show_example("Train", batch.clips, self._r(state), state.step, reporter)

    def describe(self, state: TrainState) -> dict[str, Any]:
        description = self.spec.to_dict() | {"r": self._r(state)}
        del description["config"]  # the trainer stores that itself
        return description

    def setting(self) -> Setting:
        others = {"compute path": self.stepper.path.name}
        joining = [length] if (length := self.config.data.joined_characters) else []
        return Setting(
            training_clips=fingerprint(self.train.clips),
            order=[self.config.training.seed, self.config.data.batch_group_size, *joining],
            held_out_clips=fingerprint(self.held_out.clips),
            others=others,
        )

    def take_over(self, start: Start, state: TrainState) -> CarryOver:
        """The constructor has loaded the weights, so this only compares the two configs."""
        old, new = start.earlier_config, self.config
        same_targets = target_settings(old.audio) == target_settings(new.audio)
        same_stage = stage_at(old, state.clock) == stage_at(new, state.clock)
        return CarryOver(
            same_weights=self._same_weights,
            same_scores=old.loss == new.loss and same_targets,
            same_epoch=same_stage and state.stage.get("r", 0) <= new.model.r,
        )

    @classmethod
    def open_source(cls, path: Path, job: Job) -> Envelope:
        """Exports and other trainers' checkpoints will do as well."""
        return open_weights(path, job.config_path, job.overrides, new_run=True).to_envelope()

    @classmethod
    def config_after(cls, earlier: Any, document: Document, overrides: Mapping[str, Any]) -> Config:
        return config_after(earlier, document, overrides)

    def _r(self, state: TrainState) -> int:
        """The r in use. Before the first step it is that of the first stage."""
        return min(state.stage.get("r", 0), self.config.model.r) or stage_at(self.config, 0).r

    def _require_the_same_clips_on_all_ranks(self) -> None:
        arrays = (self.train.frames, self.train.token_lengths, self.held_out.frames)
        lengths = [array.tolist() for array in arrays]
        if self.ranks.broadcast(lengths) != lengths:
            raise DataError(
                f"Rank {self.ranks.rank} has other clips than rank 0. Give every machine the "
                "same data."
            )

    def _warn_of_clips_without_a_listener(self) -> None:
        count = too_quick_to_follow(self.train.frames, self.train.token_lengths)
        if count and self.config.model.use_listener:
            log.warning(
                "%d clips have too many tokens for their frames, so they train without the "
                "listener's loss. Check their transcripts, add_blank and audio.hop_length.",
                count,
            )

    def _set_speaker_means(self, model: Tacotron2, corpus: Corpus) -> None:
        """With vectors from a file, synthesis speaks with the mean of each speaker's."""
        if corpus.vectors and model.speaker_embedding is not None:
            entries = [clip.entry for clip in corpus.clips]
            owners = [entry.speaker for entry in entries]
            means = mean_vectors(corpus.vectors.of(entries), owners, self.spec.speakers)
            model.speaker_embedding.weight.data.copy_(torch.from_numpy(means))
