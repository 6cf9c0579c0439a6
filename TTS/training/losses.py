"""The training objective.

Every loss is a sum over real positions, divided by their count in the whole step. Shares from
several ranks, or from parts of a batch, therefore add up to the loss of one large batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import LossConfig
from TTS.data.loader import Batch
from TTS.model.padding import Padding, steps_for
from TTS.model.tacotron2 import Prediction, Tacotron2

NAMES = ("decoder_loss", "postnet_loss", "stopnet_loss", "ga_loss", "loss", "align_error")
EXTRA_STEPS = 2  # past every clip's end, so that the model learns to stay stopped


@dataclass(frozen=True)
class Totals:
    """The denominators."""

    clips: int
    frames: int
    tokens: int
    steps: int
    cells: int  # of alignments
    longest: int  # frames

    @classmethod
    def of(cls, frames: np.ndarray, tokens: np.ndarray, r: int) -> "Totals":
        steps = -(-frames // r)
        sums = (frames.sum(), tokens.sum(), steps.sum(), (steps * tokens).sum(), frames.max())
        return cls(len(frames), *map(int, sums))


def stop_targets(frame_lengths: Tensor, r: int, size: int) -> tuple[Tensor, Tensor]:
    """Targets (B, S), 1 from the step that holds the last frame, and which steps count."""
    steps, position = steps_for(frame_lengths, r)[:, None], torch.arange(size)
    return (position >= steps - 1).float(), position < steps + EXTRA_STEPS


class Objective(nn.Module):
    """The model with its losses, so that DistributedDataParallel can wrap both."""

    def __init__(self, model: Tacotron2, config: LossConfig, *, tuned: bool) -> None:
        super().__init__()
        self.model, self.config, self.tuned = model, config, tuned

    def predict(self, batch: Batch, r: int) -> Prediction:
        return self.model(
            batch.tokens,
            batch.token_lengths,
            batch.mels,
            batch.frame_lengths,
            r,
            batch.speakers,
            extra_steps=EXTRA_STEPS,
            tuned=self.tuned,
        )

    def forward(self, batch: Batch, r: int, totals: Totals) -> tuple[Tensor, Tensor]:
        """This batch's share of what is minimised, and of each of `NAMES`."""
        config, seen = self.config, batch
        if not config.loss_masking:  # as if every clip were as long as the step's longest
            mels = F.pad(batch.mels, (0, 0, 0, totals.longest - batch.mels.shape[1]))
            lengths = torch.full_like(batch.frame_lengths, totals.longest)
            seen = Batch(batch.tokens, batch.token_lengths, mels, lengths, batch.speakers)
        prediction = self.predict(seen, r)
        with torch.autocast(batch.mels.device.type, enabled=False):
            full = Prediction(*(tensor.to(batch.mels.dtype) for tensor in prediction))
            decoder, postnet = self._frame_losses((full.decoder, full.postnet), seen, totals)
            guided, align_error = self._attention_losses(full.alignment, batch, r, totals)
            loss = (
                config.decoder_loss_alpha * decoder + config.postnet_loss_alpha * postnet + guided
            )
            stop = self._stop_loss(full.stop_logits, batch, r, totals)
            total = loss + config.stopnet_loss_alpha * stop
            shown = loss if self.model.config.separate_stopnet else total
            values = torch.stack([decoder, postnet, stop, guided, shown, align_error])
        return total, values.detach()

    def _frame_losses(
        self, outputs: Sequence[Tensor], batch: Batch, totals: Totals
    ) -> list[Tensor]:
        config = self.config
        padding = Padding(batch.frame_lengths, batch.mels.shape[1], batch.mels.device)
        per_clip = config.seq_len_norm or not config.loss_masking
        counts = batch.frame_lengths * totals.clips if per_clip else torch.tensor([totals.frames])
        divisor = padding.to_device(counts * batch.mels.shape[2])
        distance = F.l1_loss if config.frame_loss == "l1" else F.mse_loss
        target = padding.zero(batch.mels)  # the outputs are zero there too
        return [
            (distance(o, target, reduction="none").sum((1, 2)) / divisor).sum() for o in outputs
        ]

    def _stop_loss(self, logits: Tensor, batch: Batch, r: int, totals: Totals) -> Tensor:
        if not self.model.config.stopnet:
            return logits.new_zeros(())
        targets, counted = stop_targets(batch.frame_lengths, r, logits.shape[1])
        weights = counted * (1 + (self.config.stopnet_pos_weight - 1) * targets)
        targets, weights = (t.to(logits, non_blocking=True) for t in (targets, weights))
        total = F.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
        return total / (totals.steps + EXTRA_STEPS * totals.clips)

    def _attention_losses(
        self, alignment: Tensor, batch: Batch, r: int, totals: Totals
    ) -> tuple[Tensor, Tensor]:
        """Guided attention (Tachibana et al. 2018), and how far tokens are from full attention."""
        _, size, width = alignment.shape
        steps = Padding(steps_for(batch.frame_lengths, r), size, alignment.device)
        alignment = steps.zero(alignment)  # padding tokens already have no weight
        time = steps.to_device(torch.arange(size) / steps.lengths[:, None])
        place = steps.to_device(torch.arange(width) / batch.token_lengths[:, None])
        distance = (place[:, None] - time[..., None]).square()
        penalty = 1 - torch.exp(distance / (-2 * self.config.ga_sigma**2))
        guided = self.config.ga_alpha * (alignment * penalty).sum() / totals.cells
        unattended = int(batch.token_lengths.sum()) - alignment.detach().amax(1).sum()
        return guided, unattended / totals.tokens
