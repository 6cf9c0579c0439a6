"""The vocoder as the trainer sees it."""

import logging
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from TTS.audio.normalization import mel_settings
from TTS.checkpoint.envelope import Envelope
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.opening import open_weights
from TTS.checkpoint.slim import load_slim_vocoder
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.data.corpus import Corpus, fingerprint, read_corpus, require_usable
from TTS.data.review import describe
from TTS.errors import ConfigError
from TTS.system.device import using_gpu
from TTS.tasks.vocoder.calibration import Pair, fit, spoken_pairs
from TTS.tasks.vocoder.crops import Cropper, Crops
from TTS.tasks.vocoder.discriminators import (
    DiscriminatorInput,
    Discriminators,
    adversarial_loss,
    discriminator_loss,
)
from TTS.tasks.vocoder.evaluator import VocoderEvaluator
from TTS.tasks.vocoder.examples import Examples
from TTS.tasks.vocoder.losses import distances, weighted_sum
from TTS.tasks.vocoder.spectra import Spectra, Spectrum
from TTS.training.job import Job
from TTS.training.learner import Learner, WeightGroup, trainable
from TTS.training.reporter import Reporter, only_a_warning
from TTS.training.state import TrainState
from TTS.training.task import CarryOver, Criterion, Epoch, Setting, Setup, Start, Task
from TTS.training.updater import Loss, Updater
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.speaking import require_same_mels

log = logging.getLogger(__name__)

_ADAM_BETAS = (0.8, 0.99)  # a short memory, as each side's opponent keeps changing
_CLIPS_FOR_THE_LEVEL = 256
_SECONDS_A_FIT_LASTS = 120  # for routine saves, which may come seconds apart
_VOICE_WEIGHTS = "the voice's weights"  # in the setting
_DISCRIMINATORS = "critics"  # their name in checkpoints
_WAVE_IN_MAGNITUDES = 0.05  # brings speech, at the level of `Spectra`, to about unit power
_LOST_GPU_REMEDY = (
    "Go on from the last checkpoint with --set precision=fp32, or in a build with "
    "--set vocoder.precision=fp32. If it fails again, use --set device=cpu"
)


class VocoderTask(Task):
    """Trains the vocoder on distances from the recordings, and soon against discriminators too."""

    config_type = VocoderRunConfig

    def __init__(self, setup: Setup) -> None:
        self.config: VocoderRunConfig = setup.start.config
        self.ranks, device = setup.ranks, setup.device
        config = self.config
        voice = _served_voice(config)
        self.corpus = corpus = _read_corpus(voice, config)
        setup.cleanup.enter_context(
            using_gpu(device, config.training.memory_limit_gb, _LOST_GPU_REMEDY)
        )
        self.examples = Examples(voice, corpus, config, device)
        self.examples.prepare(self.ranks)
        self.cropper = Cropper(self.examples, corpus.train, config.vocoder, device)

        torch.manual_seed(config.training.seed)  # filling the cache may have drawn numbers
        model = SourceFilter(config.audio, config.vocoder)
        model.band_mean.copy_(self._band_mean())
        self.spectra = Spectra(config.audio.sample_rate, model.typical_magnitude()).to(device)
        self._require_a_long_enough_crop()
        size = sum(weight.numel() for weight in model.parameters())
        log.info("Vocoder: %s, %s parameters.", config.vocoder.size, f"{size:,}")
        self.generator = Learner(
            model.to(device), config.optimizer, groups=self._groups(model), adam_betas=_ADAM_BETAS
        )
        discriminators = Discriminators(config.vocoder).to(device)
        self.discriminators = Learner(
            discriminators, replace(config.optimizer, ema_decay=0.0), adam_betas=_ADAM_BETAS
        )
        learners = {"vocoder": self.generator, _DISCRIMINATORS: self.discriminators}
        self.updater = Updater(learners, config.training, self.ranks, device)
        self.evaluator = VocoderEvaluator(
            self.generator.speaking_model, self.spectra, self.examples, config.vocoder.crop_frames
        )
        self._calibrated_step: int | None = None
        self._next_fit = time.monotonic() + _SECONDS_A_FIT_LASTS

    def plan(self, state: TrainState) -> Epoch:
        return Epoch(range(self.config.vocoder.epoch_steps))

    def batches(self, steps: Sequence[int], state: TrainState) -> Iterator[Crops]:
        training, epoch = self.config.training, state.epoch
        for step in steps:
            seeds = (training.seed, epoch, step, self.ranks.rank)
            yield self.cropper.draw(training.batch_size, seeds)

    def train_step(self, batch: Crops, state: TrainState) -> dict[str, float]:
        config, updater = self.config.vocoder, self.updater
        is_adversarial = state.step + 1 >= config.adversarial_from_step
        with updater.autocast():
            wave, analysis = self.generator.forward(batch.mel, batch.log_pitch)
        made, real = self.spectra(wave), self.spectra(batch.wave)
        made_input, real_input = (
            self._discriminator_input(wave, made),
            self._discriminator_input(batch.wave, real),
        )

        def of_discriminators() -> Loss:
            loss = discriminator_loss(self.discriminators.forward, real_input, made_input)
            return Loss(loss, {"critic_loss": loss})

        def of_vocoder() -> Loss:
            values = distances(made, real, analysis, batch)
            total = weighted_sum(values)
            if is_adversarial:
                with updater.frozen(_DISCRIMINATORS) as discriminators:
                    values["adversarial_loss"] = adversarial_loss(discriminators, made_input)
                total = total + config.adversarial_weight * values["adversarial_loss"]
            return Loss(total, values | {"loss": total})

        mean_over_ranks = 1 / self.ranks.size
        if is_adversarial:
            updater.update(_DISCRIMINATORS, of_discriminators, weight=mean_over_ranks)
        updater.update("vocoder", of_vocoder, weight=mean_over_ranks)
        return {"frames": batch.voiced.numel() * self.ranks.size}

    def files_of(self, batch: Crops) -> list[str]:
        return batch.files

    def evaluate(self, state: TrainState) -> dict[str, float]:
        return self.evaluator.losses() if self.ranks.is_main else {}

    def criterion(self, state: TrainState) -> Criterion:
        name = "texture_distance" if self.config.evaluation.run_eval else "mel_loss"
        return Criterion(name, scale=name)

    def settle(self, state: TrainState) -> None:
        self._calibrate(state.step)

    def show_samples(self, state: TrainState, epoch: int, reporter: Reporter) -> None:
        self.evaluator.show_samples(state.step, reporter)

    def describe(self, state: TrainState) -> dict[str, Any]:
        if time.monotonic() >= self._next_fit:
            self._calibrate(state.step)
        fitted = self.generator.speaking_model.calibration._asdict()
        return {"mels": mel_settings(self.config.audio), "fitted": fitted}

    def setting(self) -> Setting:
        return Setting(
            training_clips=fingerprint(self.corpus.train),
            order=[self.config.training.seed, self.config.vocoder.epoch_steps],
            held_out_clips=fingerprint(self.corpus.eval),
            others={_VOICE_WEIGHTS: self.examples.voice_fingerprint[:8]},
        )

    def take_over(self, start: Start, state: TrainState) -> CarryOver:
        assert start.checkpoint is not None
        mels, is_new_run = start.checkpoint.description["mels"], start.mode == "finetune"
        if not (is_new_run and mels["num_mels"] == self.config.audio.num_mels):
            require_same_mels(mels, self.config.audio, "the checkpoint")
        old, new = start.earlier_config.vocoder, self.config.vocoder
        if (old.size, old.has_waveform_critics) != (new.size, new.has_waveform_critics):
            raise ConfigError(
                "vocoder.size and vocoder.waveform_critics cannot change once a vocoder has begun. "
                "Train the other one in a new --out_path."
            )
        own_band_mean = self.generator.speaking_model.band_mean.clone()
        super().take_over(start, state)
        if is_new_run:  # What counts as faint depends on these recordings' level and microphone.
            for model in (self.generator.model, self.generator.speaking_model):
                model.get_buffer("band_mean").copy_(own_band_mean)
        before = start.checkpoint.training.get("setting", {}).get(_VOICE_WEIGHTS)
        return CarryOver(same_scores=before == self.setting().others[_VOICE_WEIGHTS])

    @classmethod
    def open_source(cls, path: Path, job: Job) -> Envelope:
        """The vocoder inside a safetensors export will do as well, to fine-tune."""
        if path.suffix != ".safetensors" or not (found := load_slim_vocoder(path)):
            return super().open_source(path, job)
        critics = {_DISCRIMINATORS: {"model": found.critics, "averaged_model": None}}
        return Envelope(
            kind=VocoderRunConfig.KIND,
            config={"vocoder": found.card["config"]},
            description={"mels": found.card["mels"]},
            model=found.weights,
            step=0,
            epoch=0,
            training={"parts": critics} if found.critics else {},
        )

    @cached_property
    def _pairs(self) -> list[Pair]:
        return spoken_pairs(self.evaluator.voice, self.examples)

    def _calibrate(self, step: int) -> None:
        """A fit that fails must not cost the checkpoint that it is for."""
        if step == self._calibrated_step:
            return
        self._calibrated_step, model = step, self.generator.speaking_model
        with only_a_warning("Fitting the vocoder to the recordings"):
            fit(model, self._pairs, self.config.audio, self.config.vocoder)
        self._next_fit = time.monotonic() + _SECONDS_A_FIT_LASTS

    def _band_mean(self) -> Tensor:
        clips = self.corpus.train
        spread_out = clips[:: max(1, len(clips) // _CLIPS_FOR_THE_LEVEL)]
        means = [self.examples.read(clip, None, slice(None)).mel.mean(0) for clip in spread_out]
        return torch.from_numpy(np.mean(means, 0))

    def _groups(self, model: SourceFilter) -> list[WeightGroup]:
        """Muon suits the hidden matrices, but not the head or the filters over time."""
        weights, clip = trainable(model), self.config.optimizer.grad_clip
        outer = {n: w for n, w in weights.items() if "head" in n or "depthwise" in n}
        hidden = {name: weight for name, weight in weights.items() if name not in outer}
        return [
            WeightGroup("grad_norm", hidden, clip),
            WeightGroup("grad_norm_outer", outer, clip, suits_muon=False),
        ]

    def _discriminator_input(self, wave: Tensor, spectra: list[Spectrum]) -> DiscriminatorInput:
        level = self.spectra.scale * _WAVE_IN_MAGNITUDES
        return DiscriminatorInput(wave * level, [spectrum.log_bands for spectrum in spectra])

    def _require_a_long_enough_crop(self) -> None:
        fewest = -(-self.spectra.shortest_wave // self.config.audio.hop_length)
        if self.config.vocoder.crop_frames < fewest:
            raise ConfigError(f"vocoder.crop_frames is too few at this hop. Set {fewest} or more.")


def _served_voice(config: VocoderRunConfig) -> Checkpoint:
    served = config.voice
    if not served.voice_path:
        raise ConfigError("voice_path is not set. Start a vocoder with `tts train-vocoder`.")
    voice = open_weights(Path(served.voice_path), served.voice_config_path, new_run=True)
    require_same_mels(mel_settings(config.audio), voice.spec.config.audio, "this run")
    return voice


def _read_corpus(voice: Checkpoint, config: VocoderRunConfig) -> Corpus:
    """The vocoder's datasets, read with the voice's text settings."""
    own = voice.spec.config
    evaluation = replace(own.evaluation, run_eval=config.evaluation.run_eval)
    reading = replace(own, data=config.data, audio=config.audio, evaluation=evaluation)
    corpus = read_corpus(reading)
    require_usable(corpus, reading)
    describe(corpus, reading)
    return corpus
