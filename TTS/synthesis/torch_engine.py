"""Speaking with the torch model."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from TTS.model.attention import Memory
from TTS.model.decoder import DecoderState
from TTS.model.padding import Padding
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned.speaking import FrozenCell


class _TorchStream:
    """The decoder's state for a batch. A step waits for a GPU only once, to fetch its results."""

    def __init__(
        self, model: Tacotron2, memory: Memory, r: int, to_device: Callable[[Tensor], Tensor]
    ) -> None:
        self.decoder, self.memory, self.r = model.decoder, memory, r
        self.state = self.decoder.start(memory)
        self.frame = memory.values.new_zeros(len(memory.values), self.decoder.num_mels)
        self._to_device = to_device

    @torch.inference_mode()
    def step(self, allowed: np.ndarray, dropout: np.ndarray) -> tuple[np.ndarray, ...]:
        decoder, width = self.decoder, self.r * self.decoder.num_mels
        memory = self.memory._replace(mask=self._to_device(torch.from_numpy(allowed)))
        x = decoder.prenet(self.frame, self._to_device(torch.from_numpy(dropout)))
        output, stop, self.state = decoder.step(x, memory, self.state)
        self.frame = output[:, width - decoder.num_mels : width]
        together = torch.cat([output[:, :width], stop[:, None], self.state.attention[0]], dim=1)
        results = together.cpu().numpy()
        frames = results[:, :width].reshape(len(results), self.r, -1)
        return frames, results[:, width], results[:, width + 1 :]

    @torch.inference_mode()
    def keep(self, rows: list[int]) -> None:
        index = self._to_device(torch.tensor(rows))
        *flat, attention = self.state
        self.state = DecoderState._make(
            [*(x[index] for x in flat), tuple(x[index] for x in attention)]
        )
        self.memory, self.frame = Memory(*(x[index] for x in self.memory)), self.frame[index]


class TorchEngine:
    """An `Engine` that runs the model itself, on whichever device holds it."""

    batch_size = 32

    def __init__(self, model: Tacotron2) -> None:
        self.model, self.device = model, model.embedding.weight.device

    @classmethod
    def frozen(cls, model: Tacotron2) -> "TorchEngine":
        """Faster on a CPU, but it takes `model` apart: that can no longer be trained or saved."""
        for name in ("attention_rnn", "decoder_rnn") if model.embedding.weight.is_cpu else ():
            setattr(model.decoder, name, FrozenCell(getattr(model.decoder, name)))
        return cls(model)

    def _pad(self, items: Sequence[Tensor]) -> tuple[Tensor, Padding]:
        padded = pad_sequence(list(items), batch_first=True).to(self.device)
        return padded, Padding(torch.tensor([len(x) for x in items]), padded.shape[1], self.device)

    @torch.inference_mode()
    def start(
        self,
        texts: Sequence[Sequence[int]],
        speakers: Sequence[int],
        style: np.ndarray | None,
        r: int,
    ) -> _TorchStream:
        model, (tokens, padding) = self.model, self._pad([torch.tensor(text) for text in texts])
        values = model.condition(
            model.encoder(model.embedding(tokens), padding, tuned=len(texts) > 1),
            model.speaker_vectors(torch.tensor(speakers, device=self.device)),
            None
            if style is None
            else torch.tensor(style, device=self.device).expand(len(texts), -1),
        )
        memory = model.decoder.attention.remember(values, padding.mask)
        return _TorchStream(model, memory, r, padding.to_device)

    @torch.inference_mode()
    def refine(self, mels: list[np.ndarray]) -> list[np.ndarray]:
        frames, padding = self._pad([torch.from_numpy(mel) for mel in mels])
        refined = self.model.refine(frames, padding, tuned=True).cpu().numpy()
        return [row[: len(mel)].copy() for row, mel in zip(refined, mels, strict=True)]

    @torch.inference_mode()
    def styles(self) -> np.ndarray:
        style = self.model.style
        assert style is not None
        return (
            torch.cat([style.usual.get_buffer("running_mean")[None], style.token_styles()])
            .cpu()
            .numpy()
        )

    @torch.inference_mode()
    def style_of(self, mel: np.ndarray, speaker: int) -> np.ndarray:
        assert self.model.style is not None
        vector = self.model.speaker_vectors(torch.tensor([speaker], device=self.device))
        frames, padding = self._pad([torch.from_numpy(mel)])
        return self.model.style(frames, padding.lengths, vector)[0].cpu().numpy()
