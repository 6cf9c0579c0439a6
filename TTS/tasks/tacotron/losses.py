"""The training objective.

Every loss is a sum over real positions, divided by their count in the whole step. Shares from
several ranks, or from parts of a batch, therefore add up to the loss of one large batch.
"""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import LossConfig
from TTS.data.loader import Batch
from TTS.model.padding import Padding, steps_for
from TTS.model.tacotron2 import Prediction, Tacotron2
from TTS.model.tuned.chunks import DIRECT, Runner
from TTS.system.device import send
from TTS.tasks.tacotron.distances import dissimilarity, of_changes, of_envelopes, pointwise

NAMES = ("decoder_loss", "postnet_loss", "stopnet_loss", "ga_loss", "loss", "align_error")
EXTRA_STEPS = 2  # past every clip's end, so that the model learns to stay stopped
_LISTENER_WEIGHT = 0.1  # of its own loss; it only keeps its gradient from ruling the clipping


@dataclass(frozen=True)
class Totals:
    """The counts over all clips of a step, on every rank, by which each loss is divided."""

    clips: int
    frames: int
    tokens: int
    steps: int  # of the decoder
    cells: int  # of the alignments: decoder steps times tokens
    longest: int  # the frames of the longest clip

    @classmethod
    def of(cls, frames: np.ndarray, tokens: np.ndarray, r: int) -> "Totals":
        steps = np.ceil(frames / r).astype(np.int64)
        return cls(
            clips=len(frames),
            frames=int(frames.sum()),
            tokens=int(tokens.sum()),
            steps=int(steps.sum()),
            cells=int((steps * tokens).sum()),
            longest=int(frames.max()),
        )


def stop_targets(frame_lengths: Tensor, r: int, size: int) -> tuple[Tensor, Tensor]:
    """Targets (B, S), 1 from the step that holds the last frame, and which steps count."""
    steps, position = steps_for(frame_lengths, r)[:, None], torch.arange(size)
    return (position >= steps - 1).float(), position < steps + EXTRA_STEPS


class Objective(nn.Module):
    """The model with its losses, so that DistributedDataParallel can wrap both."""

    def __init__(
        self, model: Tacotron2, config: LossConfig, *, tuned: bool, runner: Runner = DIRECT
    ) -> None:
        super().__init__()
        self.model, self.config, self.tuned, self.runner = model, config, tuned, runner
        both_ways, coarse = (
            model.config.bidirectional_decoder,
            model.config.double_decoder_consistency,
        )
        optional = {
            "decoder_diff_spec_loss": config.decoder_diff_spec_alpha,
            "postnet_diff_spec_loss": config.postnet_diff_spec_alpha,
            "decoder_envelope_loss": config.decoder_envelope_alpha,
            "decoder_ssim_loss": config.decoder_ssim_alpha,
            "postnet_ssim_loss": config.postnet_ssim_alpha,
            "decoder_b_loss": float(both_ways),
            "decoder_c_loss": float(both_ways),
            "decoder_coarse_loss": coarse * config.decoder_loss_alpha,
            "decoder_ddc_loss": coarse * config.decoder_loss_alpha,
            "listener_loss": model.config.use_listener * _LISTENER_WEIGHT,
            "decoder_listener_loss": model.config.use_listener * config.decoder_listener_alpha,
        }
        self.extras = {name: weight for name, weight in optional.items() if weight}
        self.names = (*NAMES, *self.extras)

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
            runner=self.runner if self.training else DIRECT,
        )

    def forward(self, batch: Batch, r: int, totals: Totals) -> tuple[Tensor, Tensor]:
        """This batch's share of what is minimised, and of each of `names`."""
        config, seen = self.config, batch
        if not config.loss_masking:  # as if every clip were as long as the step's longest
            mels = F.pad(batch.mels, (0, 0, 0, totals.longest - batch.mels.shape[1]))
            lengths = torch.full_like(batch.frame_lengths, totals.longest)
            seen = Batch(batch.tokens, batch.token_lengths, mels, lengths, batch.speakers)
        prediction, full = self.predict(seen, r), batch.mels.dtype
        values = self._listener_losses(prediction, batch, totals)
        with torch.autocast(batch.mels.device.type, enabled=False):
            values |= self._frame_losses(prediction, seen, totals)
            alignment = prediction.alignment.to(full)
            values["ga_loss"], values["align_error"] = self._attention_losses(
                alignment, batch, r, totals
            )
            if prediction.coarse is not None:
                coarse = prediction.coarse.alignment.to(full)
                values["decoder_ddc_loss"] = self._disagreement(alignment, coarse, batch, r, totals)
            weights = {
                "decoder_loss": config.decoder_loss_alpha,
                "postnet_loss": config.postnet_loss_alpha,
                "ga_loss": 1.0,
            }
            loss = torch.stack([w * values[n] for n, w in (weights | self.extras).items()]).sum()
            values["stopnet_loss"] = self._stop_loss(
                prediction.stop_logits.to(full), batch, r, totals
            )
            total = loss + config.stopnet_loss_alpha * values["stopnet_loss"]
            values["loss"] = loss if self.model.config.separate_stopnet else total
            return total, torch.stack([values[name] for name in self.names]).detach()

    def _frame_losses(
        self, prediction: Prediction, batch: Batch, totals: Totals
    ) -> dict[str, Tensor]:
        config, kind = self.config, self.config.frame_loss
        padding = Padding(batch.frame_lengths, batch.mels.shape[1], batch.mels.device)
        target, sums = padding.zero(batch.mels), {}
        for part in ("decoder", "postnet"):
            output = getattr(prediction, part).to(target.dtype)
            sums[f"{part}_loss"] = pointwise(kind, output, target)
            if (name := f"{part}_diff_spec_loss") in self.extras:
                sums[name] = of_changes(kind, output, target, padding)
            if (name := f"{part}_envelope_loss") in self.extras:
                sums[name] = of_envelopes(kind, output, target)
            if (name := f"{part}_ssim_loss") in self.extras:
                sums[name] = dissimilarity(output, target, padding)
        if prediction.backward is not None:
            backward = prediction.backward.to(target.dtype)
            sums["decoder_b_loss"] = pointwise(kind, backward, target)
            sums["decoder_c_loss"] = pointwise("l1", backward, prediction.decoder.to(target.dtype))
        if prediction.coarse is not None:
            coarse = prediction.coarse.frames.to(target.dtype)
            sums["decoder_coarse_loss"] = pointwise(kind, coarse, target)
        per_clip = config.seq_len_norm or not config.loss_masking
        counts = batch.frame_lengths * totals.clips if per_clip else torch.tensor([totals.frames])
        divisor = padding.to_device(counts * batch.mels.shape[2])
        return {name: (per_item / divisor).sum() for name, per_item in sums.items()}

    def _listener_losses(
        self, prediction: Prediction, batch: Batch, totals: Totals
    ) -> dict[str, Tensor]:
        if (listener := self.model.listener) is None:
            return {}
        truth = (batch.frame_lengths, batch.tokens, batch.token_lengths)
        on_recordings = listener(batch.mels, *truth, learns=True)
        on_predictions = listener(prediction.decoder, *truth, learns=False)
        return {
            "listener_loss": on_recordings / totals.tokens,
            "decoder_listener_loss": on_predictions / totals.tokens,
        }

    def _disagreement(
        self, alignment: Tensor, coarse: Tensor, batch: Batch, r: int, totals: Totals
    ) -> Tensor:
        """Between the alignment and the coarse decoder's, stretched to each clip's own steps."""
        size = alignment.shape[1]
        steps = Padding(steps_for(batch.frame_lengths, r), size, alignment.device)
        few = steps_for(batch.frame_lengths, self.model.config.ddc_r)[:, None]
        nearest = torch.minimum(torch.arange(size) * few // steps.lengths[:, None], few - 1)
        stretched = coarse.gather(1, steps.to_device(nearest)[..., None].expand_as(alignment))
        return steps.zero(alignment - stretched).abs().sum() / totals.cells

    def _stop_loss(self, logits: Tensor, batch: Batch, r: int, totals: Totals) -> Tensor:
        if not self.model.config.stopnet:
            return logits.new_zeros(())
        targets, counted = stop_targets(batch.frame_lengths, r, logits.shape[1])
        weights = counted * (1 + (self.config.stopnet_pos_weight - 1) * targets)
        targets, weights = (send(t.to(logits.dtype), logits.device) for t in (targets, weights))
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
