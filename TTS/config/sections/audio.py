"""How recordings become mel spectrograms."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from TTS.config.option import option

# The mel of the public HiFi-GAN (LJSpeech, VCTK, universal) and 80-band, 8 kHz BigVGAN models.
AUDIO_PRESETS: dict[str, dict[str, Any]] = {
    "hifigan": {
        "sample_rate": 22050,
        "preemphasis": 0.0,
        "fft_size": 1024,
        "win_length": 1024,
        "hop_length": 256,
        "stft_pad_mode": "reflect",
        "stft_center": False,
        "num_mels": 80,
        "mel_fmin": 0.0,
        "mel_fmax": 8000.0,
        "log_func": "np.log",
        "spec_gain": 1.0,
        "log_floor": 1e-5,
        "clip_norm": False,
    }
}


@dataclass(frozen=True, kw_only=True)
class AudioConfig:
    """Audio"""

    preset: Literal["hifigan"] | None = option(
        None, "`hifigan` fixes the rate, STFT, bands and logarithm to those of public vocoders."
    )
    sample_rate: int = option(22050, "Rate of the model, in Hz.", ge=4000, le=192000)
    resample: bool = option(True, "Resample clips of another rate. If false, they are bad clips.")
    do_trim_silence: bool = option(True, "Trim silence from both ends of each clip.")
    trim_db: float = option(60.0, "Silence is this many dB below the loudest frame.", gt=0)
    remove_hum: bool = option(False, "Remove mains hum of 50 or 60 Hz, and rumble under 45 Hz.")
    noise_reduction_db: float = option(
        0.0, "Lower the steady noise of each clip's pauses by up to this; 0 is off.", ge=0, le=60
    )
    do_sound_norm: bool = option(False, "Scale each clip to a peak of 0.9.")
    preemphasis: float = option(0.0, "Pre-emphasis coefficient; 0 is off.", ge=0, lt=1)
    fft_size: int = option(1024, "FFT size in samples.", ge=16, le=16384)
    win_length: int = option(1024, "Window in samples, at most `fft_size`.", ge=16)
    hop_length: int = option(256, "Samples between frames.", ge=1)
    stft_pad_mode: Literal["reflect", "constant"] = option(
        "reflect", "Padding at a clip's ends. A config with `num_freq` defaults to `constant`."
    )
    stft_center: bool = option(True, "Centre frames on multiples of the hop, not between them.")
    num_mels: int = option(80, "Mel bands.", ge=1, le=1024)
    mel_fmin: float = option(0.0, "Lowest mel frequency, in Hz.", ge=0)
    mel_fmax: float | None = option(8000.0, "Highest mel frequency; null is half the rate.", gt=0)
    log_func: Literal["np.log10", "np.log"] = option("np.log10", "Logarithm of the magnitudes.")
    spec_gain: float = option(20.0, "Factor on the logarithm; 20 with log10 gives dB.", gt=0)
    log_floor: float = option(1e-5, "Smallest magnitude before the logarithm.", gt=0)
    signal_norm: bool = option(True, "Normalise: by `band_norm`, else `stats_path`, else range.")
    band_norm: Literal["mean", "mean_std"] | None = option(
        None, "Measure the training clips, then subtract each band's mean (and divide by its std)."
    )
    stats_path: str | None = option(None, "Mean and std per band, from `tts stats`.", path=True)
    ref_level_db: float = option(20.0, "Range normalisation: the level that maps to the top.")
    min_level_db: float = option(-100.0, "Range normalisation: the bottom, below that.", lt=0)
    max_norm: float = option(4.0, "Range normalisation: the top value.", gt=0)
    symmetric_norm: bool = option(True, "Range normalisation: from -`max_norm`, not from 0.")
    clip_norm: bool = option(True, "Range normalisation: clip to the range.")
    power: float = option(
        1.5,
        "Griffin-Lim: exponent that sharpens the magnitudes.",
        gt=0,
        le=4,
        shapes_training=False,
    )
    griffin_lim_iters: int = option(60, "Griffin-Lim: rounds.", ge=1, shapes_training=False)
    griffin_lim_momentum: float = option(
        0.99, "Griffin-Lim: momentum; 0 is off.", ge=0, lt=1, shapes_training=False
    )

    @property
    def log_gain(self) -> float:
        """A log mel is this times the natural logarithm."""
        return self.spec_gain / (math.log(10) if self.log_func == "np.log10" else 1)
