"""What Tacotron2 is trained to minimise."""

from dataclasses import dataclass
from typing import Literal

from TTS.config.option import option


@dataclass(frozen=True, kw_only=True)
class LossConfig:
    """Losses"""

    frame_loss: Literal["mse", "l1"] = option("mse", "Distance between spectrograms.")
    loss_masking: bool = option(True, "Count real frames only. If false, padding is learned too.")
    seq_len_norm: bool = option(False, "Weigh every clip alike, not every frame.")
    decoder_loss_alpha: float = option(1.0, "Weight of the decoder's frame loss.", ge=0)
    postnet_loss_alpha: float = option(1.0, "Weight of the postnet's frame loss.", ge=0)
    decoder_diff_spec_alpha: float = option(0.0, "Weight of that loss on changes in time.", ge=0)
    postnet_diff_spec_alpha: float = option(0.0, "The same, after the postnet.", ge=0)
    decoder_envelope_alpha: float = option(
        0.0,
        "Weight of the decoder's frame loss on the spectral envelope.",
        ge=0,
    )
    decoder_ssim_alpha: float = option(0.0, "Weight of 1 - structural similarity.", ge=0)
    postnet_ssim_alpha: float = option(0.0, "The same, after the postnet.", ge=0)
    decoder_listener_alpha: float = option(
        0.05, "With `use_listener`: weight of its loss on the decoder's frames.", gt=0
    )
    ga_alpha: float = option(10.0, "Weight of guided attention; 0 is off.", ge=0)
    ga_sigma: float = option(0.4, "Width of the diagonal that it leaves free.", gt=0)
    stopnet_loss_alpha: float = option(1.0, "Weight of the stop loss.", gt=0)
    stopnet_pos_weight: float = option(10.0, "Weight of `stop` against `go on`.", gt=0)
