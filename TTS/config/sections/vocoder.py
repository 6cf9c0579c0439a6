"""The shape of the source-filter vocoder, and how it learns."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from TTS.config.option import option


class VocoderWidths(NamedTuple):
    channels: int
    blocks: int
    critic_channels: int


VOCODER_SIZES = {
    "small": VocoderWidths(192, 4, 128),
    "large": VocoderWidths(384, 8, 256),
    "tiny": VocoderWidths(16, 1, 8),
}


@dataclass(frozen=True, kw_only=True)
class VocoderConfig:
    """Vocoder"""

    size: Literal["small", "large", "tiny"] = option(
        "small", "For laptops, for a GPU or a night, or for tests."
    )
    waveform_critics: bool | None = option(
        None, "Add discriminators that see the waveform; null is only for the large size."
    )
    crop_frames: int = option(32, "Frames in one training example.", ge=16, le=1024)
    epoch_steps: int = option(250, "Steps of random crops that count as an epoch.", ge=1)
    adversarial_from_step: int = option(200, "The first step with discriminators.", ge=1)
    adversarial_weight: float = option(0.6, "Weight of their verdict in the loss.", gt=0)
    predicted_share: float = option(
        0.7, "Share of the examples whose mel is the voice's own prediction.", ge=0, le=1
    )
    blur: float = option(1.0, "The most that their bands are blurred further.", ge=0, le=1)
    denoising: float = option(
        0.5, "How much faint bands are lowered when speaking.", ge=0, le=1, shapes_training=False
    )
    denoising_from_hz: float = option(
        0.0, "Harmonics below this are never lowered.", ge=0, shapes_training=False
    )
    equalizer: tuple[float, ...] | None = option(
        None,
        "Decibels to add, at mel-spaced frequencies up to the highest; null fits the recordings.",
        shapes_training=False,
    )
    pitch_range: float | None = option(
        None,
        "How many times wider the tune is made when speaking; null fits the recordings.",
        ge=0.5,
        le=2,
        shapes_training=False,
    )
    aspiration: float | None = option(
        None,
        "Share of the upper harmonics that is breath, against buzz; null fits the recordings.",
        ge=0,
        le=1,
        shapes_training=False,
    )

    @property
    def widths(self) -> VocoderWidths:
        return VOCODER_SIZES[self.size]

    @property
    def has_waveform_critics(self) -> bool:
        return self.size == "large" if self.waveform_critics is None else self.waveform_critics


@dataclass(frozen=True, kw_only=True)
class ServedVoice:
    """The voice that a vocoder learns for"""

    voice_path: str | None = option(
        None, "Set from `--model_path`.", path=True, shapes_training=False
    )
    voice_config_path: str | None = option(
        None, "Set from `--config_path`.", path=True, shapes_training=False
    )
