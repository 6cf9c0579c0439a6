"""Global style tokens (Wang et al. 2018): a clip's manner of speaking, as a mix of learned ones."""

import math
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import StyleConfig
from TTS.model.layers import GPU_LENGTH_MULTIPLE, normalise
from TTS.model.padding import Padding
from TTS.model.tuned.chunks import pad_to

_CHANNELS = (1, 32, 32, 64, 64, 128, 128)


def _convolve(conv: nn.Module, x: Tensor) -> Tensor:
    """A CPU does this in fp32: in bf16, its gradient is not finite where one band is left."""
    if not x.is_cpu:
        return conv(x)
    with torch.autocast("cpu", enabled=False):
        return conv(x)


class StyleTokens(nn.Module):
    """Summarises a clip's mel, and lets the summary attend to the learned tokens."""

    def __init__(self, config: StyleConfig, num_mels: int, speaker_dim: int) -> None:
        super().__init__()
        width, self.heads = config.gst_embedding_dim, config.gst_num_heads
        self.convs = nn.ModuleList(nn.Conv2d(a, b, 3, 2, 1) for a, b in pairwise(_CHANNELS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(channels) for channels in _CHANNELS[1:])
        bands = math.ceil(num_mels / 2 ** len(self.convs))
        self.recurrence = nn.GRU(_CHANNELS[-1] * bands, width // 2, batch_first=True)
        self.tokens = nn.Parameter(0.5 * torch.randn(config.gst_style_tokens, width // self.heads))
        self.speaker_dim = speaker_dim if config.gst_use_speaker_embedding else 0
        self.query = nn.Linear(width // 2 + self.speaker_dim, width, bias=False)
        self.key = nn.Linear(width // self.heads, width, bias=False)
        self.value = nn.Linear(width // self.heads, width, bias=False)
        # Only its running mean is used: the style of the training data, for when none is given.
        self.usual = nn.BatchNorm1d(width, affine=False)

    def token_styles(self) -> Tensor:  # (tokens, D)
        return self.value(self.tokens.tanh())

    def forward(self, mels: Tensor, lengths: Tensor, speaker: Tensor | None) -> Tensor:  # (B, D)
        summary = self._summarise(mels, lengths)
        if self.speaker_dim and speaker is not None:
            summary = torch.cat([summary, speaker], 1)
        query = self.query(summary).unflatten(1, (self.heads, -1)).transpose(0, 1)
        keys, values = (
            x.unflatten(1, (self.heads, -1)).transpose(0, 1)
            for x in (self.key(self.tokens.tanh()), self.token_styles())
        )
        weights = (query @ keys.mT / keys.shape[2] ** 0.5).softmax(2)
        style = (weights @ values).transpose(0, 1).flatten(1)
        if self.training:
            self.usual(style.detach().repeat(2, 1))  # BatchNorm refuses a single row.
        return style

    def _summarise(self, mels: Tensor, lengths: Tensor) -> Tensor:
        if not mels.is_cpu:
            mels = pad_to(mels, 1, GPU_LENGTH_MULTIPLE)
        x = Padding(lengths, mels.shape[1], mels.device).zero(mels)[:, None]  # (B, C, T, M)
        for conv, norm in zip(self.convs, self.norms, strict=True):
            x, lengths = _convolve(conv, x), (lengths + 1) // 2
            padding = Padding(lengths, x.shape[2], x.device)
            rows = padding.pack(x.permute(0, 2, 3, 1).flatten(2))
            rows = F.relu(normalise(norm, rows.view(-1, x.shape[1]))).view(rows.shape)
            x = padding.unpack(rows).unflatten(2, (-1, x.shape[1])).permute(0, 3, 1, 2)
        with torch.autocast(x.device.type, enabled=False):  # See `encoder.packed_lstm`.
            states, _ = self.recurrence(x.transpose(1, 2).flatten(2).to(self.tokens.dtype))
        return padding.reverse(states.contiguous())[:, 0]
