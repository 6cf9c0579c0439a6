"""From each mel to the wave of a sentence, as steps of the graph that do what `Renderer` does."""

from collections.abc import Callable

import torch
from torch import Tensor

from TTS.checkpoint.spec import VoiceSpec
from TTS.exporting.piper.wiring import Results
from TTS.synthesis.options import PAUSE, SPEEDS
from TTS.synthesis.render import FADE, LEAD_IN
from TTS.vocoders import NO_RISE

Speak = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]  # as `SourceFilter.speak`


class Sound:
    """Lengthens `wave` by one piece at a time."""

    def __init__(self, spec: VoiceSpec, speak: Speak) -> None:
        self._speak, self._normalizer = speak, spec.normalizer
        self._rate = spec.config.audio.sample_rate

    def start(self, scales: Tensor) -> Results:
        """Of Piper's three scales, the two of noise have nothing to act on."""
        length_scale = scales[1]
        length_scale = torch.where(length_scale.isnan(), 1.0, length_scale)
        speed = 1 / length_scale.clamp(1 / SPEEDS.high, 1 / SPEEDS.low)
        return {"speed": speed, "wave": torch.zeros(int(LEAD_IN * self._rate))}

    def vocode(self, mel: Tensor, speed: Tensor, rises: Tensor, accent: Tensor) -> Results:
        normalizer = self._normalizer
        scale, offset = torch.from_numpy(normalizer.scale), torch.from_numpy(normalizer.offset)
        log_mel = mel.clamp(*normalizer.bounds) * scale + offset
        rise_from = torch.where(rises, accent, NO_RISE).float()
        return {"piece": self._speak(log_mel, speed, torch.tensor(0.0), rise_from)}

    def append(
        self, wave: Tensor, piece: Tensor, pause: Tensor, speed: Tensor, has_more: Tensor
    ) -> Results:
        """Piper puts nothing between sentences, so each ends in what the next lead-in leaves."""
        # A graph cannot refuse, so what is not finite becomes silence.
        piece = self._faded(torch.where(piece.isfinite(), piece, 0.0))
        piece = piece / piece.abs().max().clamp_min(1)
        seconds = (pause * PAUSE / speed - LEAD_IN * (~has_more).float()).clamp_min(0)
        silence = torch.zeros((seconds * self._rate).long())  # type: ignore[call-overload]
        return {"wave": torch.cat([wave, piece, silence])}

    def _faded(self, piece: Tensor) -> Tensor:
        from_start = torch.arange(piece.shape[0])
        from_edge = torch.minimum(from_start, piece.shape[0] - 1 - from_start)
        risen = (from_edge.float() / round(FADE * self._rate)).clamp_max(1)
        return piece * (torch.pi / 2 * risen).sin().square()
