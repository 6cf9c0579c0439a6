"""How far the vocoder's wave, pitch and voicing are from a recording's."""

import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.tasks.vocoder.crops import Crops
from TTS.tasks.vocoder.spectra import Spectrum
from TTS.vocoders.source_filter import pitch_classes
from TTS.vocoders.source_filter.model import Analysis

_WEIGHTS = {"mel_loss": 2.0, "spectrum_loss": 0.5, "pitch_loss": 0.3, "voicing_loss": 0.5}
_UNVOICED_PITCH_WEIGHT = 0.2  # pitch is learned in the gaps too, so that it enters a vowel smoothly


def distances(
    made: list[Spectrum], real: list[Spectrum], analysis: Analysis, crops: Crops
) -> dict[str, Tensor]:
    spectrum = [
        F.l1_loss(ours.magnitudes.log(), theirs.magnitudes.log())
        + (ours.magnitudes - theirs.magnitudes).norm() / theirs.magnitudes.norm()
        for ours, theirs in zip(made, real, strict=True)
    ]
    log_chances = torch.log_softmax(analysis.pitch_logits, 2)
    surprise = -(pitch_classes.targets(crops.log_pitch) * log_chances).sum(2)
    frame_weights = crops.voiced.clamp(min=_UNVOICED_PITCH_WEIGHT)
    return {
        "mel_loss": F.l1_loss(made[0].log_bands, real[0].log_bands),
        "spectrum_loss": torch.stack(spectrum).sum(),
        "pitch_loss": (surprise * frame_weights).sum() / frame_weights.sum(),
        "voicing_loss": F.binary_cross_entropy_with_logits(analysis.voicing_logits, crops.voiced),
    }


def weighted_sum(losses: dict[str, Tensor]) -> Tensor:
    return torch.stack([weight * losses[name] for name, weight in _WEIGHTS.items()]).sum()
