"""The auxiliary CTC recogniser of `use_listener`, which trains the decoder to be understood.

A frame loss is content with the blurred mean of two consonants, and a recogniser is not (Liu et
al. 2019, "Maximizing Mutual Information for Tacotron"). This one starts from nothing, and learns
from the recordings alone: were it also trained on the decoder's frames, the two could agree on a
code that nobody else hears. `Objective` calls it, and synthesis never does.
"""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.model.padding import Padding, steps_for

_WIDTH = 128
_FRAMES_PER_POSITION = 2  # speech then still has about two positions for each token
_REACHES = (1, 1, 2)  # how far away each layer's two neighbours are
_INPUT_NOISE = 0.3  # in training, so that a detail too faint to hear cannot convince it


class AuxiliaryCtc(nn.Module):
    """Convolutions over a mel, scored against its tokens by CTC (Graves et al. 2006)."""

    def __init__(self, num_mels: int, num_symbols: int) -> None:
        super().__init__()
        inputs = [num_mels * _FRAMES_PER_POSITION] + [_WIDTH] * (len(_REACHES) - 1)
        self.layers = nn.ModuleList(nn.Linear(3 * width, _WIDTH) for width in inputs)
        # CTC's blank has no row here. Its logit is 0, so that rows are the symbols' own.
        self.symbols = nn.Linear(_WIDTH, num_symbols)

    def forward(
        self,
        mels: Tensor,  # (B, T, M)
        frame_lengths: Tensor,
        tokens: Tensor,  # (B, L)
        token_lengths: Tensor,
        *,
        learns: bool,  # if not, the gradient goes to `mels` alone
    ) -> Tensor:
        """The negative log likelihood of the tokens, summed over the clips.

        A clip with more tokens than positions cannot be aligned, and adds nothing.
        """

        def project(layer: nn.Module, x: Tensor) -> Tensor:
            weight, bias = (part if learns else part.detach() for part in layer.parameters())
            return F.linear(x, weight, bias)

        frames = Padding(frame_lengths, mels.shape[1], mels.device)
        rows = frames.pack(mels)
        if self.training:
            rows = rows + _INPUT_NOISE * torch.randn_like(rows)
        x = F.pad(frames.unpack(rows), (0, 0, 0, -frames.size % _FRAMES_PER_POSITION))
        x = x.reshape(len(x), -1, _FRAMES_PER_POSITION * x.shape[2])
        positions = Padding(steps_for(frame_lengths, _FRAMES_PER_POSITION), x.shape[1], x.device)
        for index, (layer, reach) in enumerate(zip(self.layers, _REACHES, strict=True)):
            change = positions.zero(F.gelu(project(layer, _with_neighbours(x, reach))))
            x = x + change if index else change
        logits = F.pad(project(self.symbols, x), (0, 1))
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        return F.ctc_loss(
            logits.log_softmax(2).transpose(0, 1),
            tokens,
            positions.lengths.tolist(),  # type: ignore[arg-type]
            token_lengths.tolist(),  # type: ignore[arg-type]
            blank=self.symbols.out_features,
            reduction="sum",
            zero_infinity=True,
        )


def too_quick_to_follow(frame_lengths: np.ndarray, token_lengths: np.ndarray) -> int:
    """How many of these clips have more tokens than the recogniser has positions."""
    return int((token_lengths > np.ceil(frame_lengths / _FRAMES_PER_POSITION)).sum())


def _with_neighbours(x: Tensor, reach: int) -> Tensor:
    """(B, T, D) to (B, T, 3D). As a plain product, a convolution needs no plan for each shape."""
    padded = F.pad(x, (0, 0, reach, reach))
    return torch.cat([padded[:, : -2 * reach], x, padded[:, 2 * reach :]], 2)
