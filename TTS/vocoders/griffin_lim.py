"""Griffin-Lim with momentum (Perraudin et al. 2013): a vocoder that needs no training."""

import librosa
import numpy as np

from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig


class GriffinLim:
    def __init__(self, config: AudioConfig) -> None:
        self.config = config
        self._processor = AudioProcessor(config)

    def __call__(self, log_mel: np.ndarray) -> np.ndarray:
        """(T, M) to T * hop_length samples. The same mel always gives the same wave."""
        c = self.config
        magnitudes = self._processor.magnitudes(log_mel)
        sharpened = magnitudes**c.power
        sharpened *= np.linalg.norm(magnitudes) / np.linalg.norm(sharpened)  # keep the loudness
        silence = max(1, c.fft_size // c.hop_length + 2 - len(log_mel))
        wave = librosa.griffinlim(
            np.pad(sharpened, ((0, 0), (0, silence))),
            n_iter=c.griffin_lim_iters,
            n_fft=c.fft_size,
            hop_length=c.hop_length,
            win_length=c.win_length,
            momentum=c.griffin_lim_momentum,
            random_state=0,
        )
        return self._processor.undo_preemphasis(wave[: len(log_mel) * c.hop_length])
