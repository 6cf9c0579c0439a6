"""Joining decoded utterances into one wave, with their pauses and without clicks."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from TTS.checkpoint.spec import VoiceSpec
from TTS.errors import DataError
from TTS.synthesis.decode import Decoding
from TTS.synthesis.loudness import Levelled, at_loudness, limited_to_full_scale, peak_of
from TTS.synthesis.prosody import Prosody, vocode_with
from TTS.synthesis.segments import Segment
from TTS.synthesis.speech import Speech, SpokenPiece
from TTS.synthesis.tokenizer import Tokenizer, Utterance
from TTS.vocoders import NO_RISE

# Models trained on trimmed clips speak from their first sample. Players, sound cards and
# recognisers all miss a start as sudden as that.
LEAD_IN = 0.1  # seconds
FADE = 0.015  # seconds, at both ends of every piece
_SILENT_VOLUME = 1e-5  # 16 bits hold nothing this far down
_AUDIBLE_LU = 1.0  # a smaller shortfall of loudness is not worth a warning


class VoiceFailure(DataError):
    """The model or its vocoder failed on a text that was in order."""


@dataclass(frozen=True)
class Renderer:
    """Makes a `Speech` of the mels that a `Voice` has decoded."""

    spec: VoiceSpec
    vocoder: Callable[[np.ndarray], np.ndarray]
    tokenizer: Tokenizer
    loudness: float | None  # in LUFS; None keeps the level of the recordings

    def render(
        self,
        segments: Sequence[Segment],
        decodings: Iterator[Decoding],
        *,
        opens: bool,
        closes: bool,
    ) -> Speech:
        """Take one decoding for each segment that has an utterance.

        Speech that `opens` a text gets the lead-in. Speech that `closes` one has no pause at its
        end, unless the text asked for that pause itself.
        """
        rate = self.spec.config.audio.sample_rate
        waves = [np.zeros(int(LEAD_IN * rate) if opens else 0, np.float32)]
        samples, pieces, warnings = len(waves[0]), [], []
        for segment in segments:
            if segment.utterance is not None:
                decoding = next(decodings)
                plain = self._wave(segment.utterance, segment.prosody, decoding)
                wave, shortfall = self._at_volume(plain, segment.prosody.volume)
                waves.append(wave)
                if shortfall > _AUDIBLE_LU:
                    warnings.append(
                        f"{segment.utterance.text!r} is {shortfall:.0f} dB quieter than asked, "
                        "as more gain would distort it. Lower the loudness or its volume."
                    )
                start, samples = samples, samples + len(plain)
                words = partial(self.tokenizer.word_tokens, segment.utterance)
                times = start / rate, samples / rate
                pieces.append(
                    SpokenPiece(segment.utterance.text, decoding, *times, words, peak_of(plain))
                )
            if segment.is_break or not (closes and segment is segments[-1]):
                waves.append(np.zeros(int(segment.pause * rate), np.float32))
                samples += len(waves[-1])
        return Speech(np.concatenate(waves), rate, tuple(pieces), tuple(warnings), self.loudness)

    def _at_volume(self, plain: np.ndarray, volume: float) -> Levelled:
        """SSML's volume counts from the loudness, or without one from the recordings' level."""
        rate = self.spec.config.audio.sample_rate
        if self.loudness is None or volume < _SILENT_VOLUME:
            return Levelled(limited_to_full_scale(plain * volume, rate), 0.0)
        return at_loudness(plain, rate, self.loudness + 20 * math.log10(volume))

    def _wave(self, utterance: Utterance, prosody: Prosody, decoding: Decoding) -> np.ndarray:
        text, accent = utterance.text, NO_RISE
        if utterance.rises:
            accent = decoding.frame_of(self.tokenizer.accent_token(utterance))
        if not np.isfinite(decoding.mel).all():
            raise VoiceFailure(f"The model's output for {text!r} is not finite.")
        audio, log_mel = self.spec.config.audio, self.spec.normalizer.denormalize(decoding.mel)
        wave = vocode_with(prosody, self.vocoder, log_mel, audio, accent)
        if not np.isfinite(wave).all():
            raise VoiceFailure(f"The vocoder's output for {text!r} is not finite.")
        wave = _faded(wave, round(FADE * audio.sample_rate))
        return wave / max(1.0, peak_of(wave))


def _faded(wave: np.ndarray, samples: int) -> np.ndarray:
    """A copy that rises from zero and falls back to it, so that it joins silence with no click."""
    wave, samples = wave.astype(np.float32), min(samples, len(wave) // 2)
    ramp = np.sin(np.linspace(0, np.pi / 2, samples, endpoint=False)) ** 2
    wave[:samples] *= ramp
    wave[len(wave) - samples :] *= ramp[::-1]
    return wave
