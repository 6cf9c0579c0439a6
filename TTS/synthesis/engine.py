"""What decoding needs of a model. Arrays go in and out, so that torch is not the only way."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class Stream(Protocol):
    """A batch of texts, part of the way through being spoken."""

    def step(self, allowed: np.ndarray, dropout: np.ndarray) -> tuple[np.ndarray, ...]:
        """From the tokens that attention may look at (B, L) and the prenet's masks (2, 1, D):
        frames (B, r, M), stop logits (B,) and attention (B, L).
        """

    def keep(self, rows: list[int]) -> None:
        """Go on with only these items."""


class Engine(Protocol):
    """A model that `Voice` can speak with: `TorchEngine`, or `OnnxEngine` for an export."""

    @property
    def batch_size(self) -> int:
        """The most texts that `start` takes at once."""

    def start(
        self,
        texts: Sequence[Sequence[int]],
        speakers: Sequence[int],
        style: np.ndarray | None,
        r: int,
    ) -> Stream:
        """Encode the texts' tokens, ready to decode `r` frames a step."""

    def refine(self, mels: list[np.ndarray]) -> list[np.ndarray]:
        """Apply the postnet, if there is one, to each mel (T, M)."""

    def styles(self) -> np.ndarray:
        """(1 + tokens, D): the usual style, then that of each token."""

    def style_of(self, mel: np.ndarray, speaker: int) -> np.ndarray:
        """The style vector (D,) of a recording's normalised mel."""
