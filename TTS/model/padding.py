"""Which positions of a padded batch are real."""

import math
from functools import cached_property

import torch
from torch import Tensor

from TTS.system.device import send


class Padding:
    """Moves between padded (B, T, D) tensors and the (N, D) rows that are real."""

    def __init__(self, lengths: Tensor, size: int, device: torch.device) -> None:
        self.lengths = lengths  # (B,), on the CPU
        self.size = size
        self.device = device
        self._mask = torch.arange(size) < lengths[:, None]

    def to_device(self, tensor: Tensor) -> Tensor:
        """Copy a CPU tensor to the batch's device, without making CUDA wait."""
        return send(tensor, self.device)

    def rounded(self, multiple: int) -> "Padding":
        """The same clips, padded further to a multiple of `multiple`."""
        return Padding(self.lengths, multiple * math.ceil(self.size / multiple), self.device)

    @cached_property
    def mask(self) -> Tensor:  # (B, T), True where real
        return self.to_device(self._mask)

    @cached_property
    def _index(self) -> Tensor:
        return self.to_device(self._mask.flatten().nonzero()[:, 0])

    @cached_property
    def _reversed_index(self) -> Tensor:
        time = torch.arange(self.size)
        flipped = torch.where(self._mask, self.lengths[:, None] - 1 - time, time)
        return self.to_device((flipped + self.size * torch.arange(len(flipped))[:, None]).flatten())

    def pack(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._index)

    def unpack(self, rows: Tensor) -> Tensor:
        flat = rows.new_zeros(len(self.lengths) * self.size, rows.shape[1])
        return flat.index_copy_(0, self._index, rows).unflatten(0, (-1, self.size))

    def zero(self, padded: Tensor) -> Tensor:
        return padded.masked_fill(~self.mask[..., None], 0)

    def reverse(self, padded: Tensor) -> Tensor:
        """Each item backwards in time, with its padding still at the end."""
        return padded.flatten(0, 1).index_select(0, self._reversed_index).view(padded.shape)


def steps_for(frames: Tensor, r: int) -> Tensor:
    """Decoder steps that hold at least one real frame."""
    return (frames + r - 1) // r
