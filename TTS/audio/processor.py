"""Recordings to waves, and waves to log mels."""

from functools import cached_property
from pathlib import Path

import librosa
import numpy as np
import scipy  # its parts load on first use

from TTS.audio import cleaning
from TTS.audio.io import BadAudio, DecodedAudio, read_audio, resample
from TTS.audio.mel_scale import mel_filters
from TTS.config.schema import AudioConfig

VERSION = 1  # part of the mel cache's key: raise it when a result here changes
_SHORTEST_SECONDS_TO_CLEAN = 0.1


class AudioProcessor:
    def __init__(self, config: AudioConfig) -> None:
        self.config = config
        self._gain = config.log_gain

    def load(self, path: Path) -> np.ndarray:
        return self.prepare(read_audio(path), path)

    def prepare(self, recording: DecodedAudio, path: Path) -> np.ndarray:
        """Resample, clean, trim and level a recording."""
        c = self.config
        if recording.sample_rate != c.sample_rate and not c.resample:
            raise BadAudio(
                path, f"is at {recording.sample_rate} Hz, not {c.sample_rate}. Set audio.resample."
            )
        wave = resample(recording.wave, recording.sample_rate, c.sample_rate)
        if np.abs(wave).max(initial=0) < 1e-4:
            raise BadAudio(path, "is silent. Record it again or remove its line.")
        if len(wave) >= max(c.fft_size, _SHORTEST_SECONDS_TO_CLEAN * c.sample_rate):
            wave = self._cleaned(wave)
        if c.do_trim_silence:
            margin = int(0.01 * c.sample_rate)
            wave = wave[margin:-margin]
        if c.do_trim_silence and len(wave) >= c.fft_size:
            wave, _ = librosa.effects.trim(
                wave, top_db=c.trim_db, frame_length=c.win_length, hop_length=c.hop_length
            )
        if len(wave) < c.fft_size:
            raise BadAudio(path, "is too short to hold speech. Remove its line.")
        return wave * (0.9 / max(np.abs(wave).max(), 1e-4)) if c.do_sound_norm else wave

    def _cleaned(self, wave: np.ndarray) -> np.ndarray:
        c = self.config
        if c.remove_hum:
            hum = cleaning.find_hum(wave, c.sample_rate)
            wave = cleaning.without_hum_and_rumble(wave, c.sample_rate, hum)
        if c.noise_reduction_db:
            wave = cleaning.with_less_noise(wave, c.sample_rate, c.noise_reduction_db)
        return wave

    def log_mel(self, wave: np.ndarray) -> np.ndarray:  # (T, M)
        c = self.config
        if c.preemphasis:
            wave = scipy.signal.lfilter([1, -c.preemphasis], [1], wave)
        margin = c.fft_size // 2 if c.stft_center else (c.fft_size - c.hop_length) // 2
        spectrum = librosa.stft(
            np.pad(wave, margin, c.stft_pad_mode),
            n_fft=c.fft_size,
            hop_length=c.hop_length,
            win_length=c.win_length,
            center=False,
        )
        # Summed without BLAS, whose result would depend on the number of threads.
        mel = self._sparse_filters @ np.abs(spectrum)
        return np.ascontiguousarray(self._gain * np.log(np.maximum(mel.T, c.log_floor)), np.float32)

    @cached_property
    def _sparse_filters(self) -> scipy.sparse.csr_array:
        return scipy.sparse.csr_array(mel_filters(self.config))
