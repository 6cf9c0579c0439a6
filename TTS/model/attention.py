"""The attention mechanisms. Each takes a state and returns the next; none looks at padding."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import ModelConfig
from TTS.model.layers import linear

AttentionState = tuple[Tensor, ...]  # always starts with the weights, (B, L)


class Memory(NamedTuple):
    """The encoded text, as attention reads it at every step."""

    values: Tensor  # (B, L, E)
    keys: Tensor  # (B, L, A): the part of the score that no step changes
    mask: Tensor  # (B, L), True where attention may look


def _full_precision(x: Tensor) -> Tensor:
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _read(weights: Tensor, memory: Memory) -> Tensor:
    return (weights[:, None] @ memory.values)[:, 0]


def _zeros(memory: Memory) -> Tensor:
    return _full_precision(torch.zeros_like(memory.values[..., 0]))


def _positions(memory: Memory) -> Tensor:
    return torch.arange(memory.mask.shape[1], device=memory.mask.device)


class Attention(nn.Module):
    """`forward(query (B, H), memory, state)` returns the context (B, E) and the next state."""

    def remember(self, values: Tensor, mask: Tensor) -> Memory:
        return Memory(values, values[..., :1], mask)

    def start(self, memory: Memory) -> AttentionState:
        raise NotImplementedError


class AdditiveAttention(Attention):
    """Location-sensitive attention (Chorowski 2015), optionally forward (Zhang 2018)."""

    def __init__(self, config: ModelConfig, memory_dim: int) -> None:
        super().__init__()
        widths = config.widths
        self.config = config
        self.query = linear(
            widths.attention_rnn_dim, widths.attention_dim, bias=False, feeds="tanh"
        )
        self.key = linear(memory_dim, widths.attention_dim, bias=False, feeds="tanh")
        self.score = linear(widths.attention_dim, 1)
        if config.location_attn:
            filters, kernel = widths.location_filters, widths.location_kernel
            self.location_conv = nn.Conv1d(2, filters, kernel, padding=kernel // 2, bias=False)
            self.location_dense = linear(filters, widths.attention_dim, bias=False, feeds="tanh")
        if config.use_forward_attn and config.transition_agent:
            self.agent = nn.Linear(memory_dim + widths.attention_rnn_dim, 1)

    def remember(self, values: Tensor, mask: Tensor) -> Memory:
        return Memory(values, self.key(values), mask)

    def start(self, memory: Memory) -> AttentionState:
        zeros = _zeros(memory)
        alpha = (zeros + 1e-7).masked_fill(_positions(memory) == 0, 1)
        move = zeros[:, :1] + 0.5  # Forward attention is as likely to move on as to stay.
        peak = zeros[:, :1] - 1  # Windowing has seen no peak yet.
        previous = cumulative = zeros
        return previous, cumulative, alpha, move, peak

    def forward(
        self, query: Tensor, memory: Memory, state: AttentionState
    ) -> tuple[Tensor, AttentionState]:
        previous, cumulative, alpha, move, peak = state
        config = self.config
        hidden = self.query(query)[:, None] + memory.keys
        if config.location_attn:
            history = torch.stack([previous, cumulative], 1)
            hidden = hidden + self.location_dense(self.location_conv(history).transpose(1, 2))
        energy = _full_precision(self.score(hidden.tanh())[..., 0])
        energy = energy.masked_fill(~memory.mask, -math.inf)
        if config.windowing and not self.training:
            energy, peak = self._window(energy, peak, _positions(memory))
        if config.attention_norm == "sigmoid":
            energy = F.logsigmoid(energy)  # sigmoid / its sum, with no underflow to 0 / 0
        weights = energy.softmax(1)
        cumulative = cumulative + weights
        if config.use_forward_attn:
            weights = alpha = self._advance(weights, alpha, move, memory)
        context = _read(weights, memory)
        if config.use_forward_attn and config.transition_agent:
            move = self.agent(torch.cat([context, query], 1)).sigmoid()
        return context, (weights, cumulative, alpha, move, peak)

    @staticmethod
    def _window(energy: Tensor, peak: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """Look only near the last peak, and at first at the first token. Returns the new peak."""
        inside = (positions >= peak - 2) & (positions < peak + 6) & (energy > -math.inf)
        energy = energy.masked_fill(~inside & inside.any(1, keepdim=True), -math.inf)
        energy = torch.where((peak < 0) & (positions == 0), energy.amax(1, keepdim=True), energy)
        return energy, energy.argmax(1, keepdim=True).to(peak.dtype)

    def _advance(self, weights: Tensor, alpha: Tensor, move: Tensor, memory: Memory) -> Tensor:
        """Forward attention: weight can only stay on a token, or move to the next."""
        shifted = F.pad(alpha[:, :-1], (1, 0))
        alpha = ((1 - move) * alpha + move * shifted + 1e-8) * weights
        if self.config.forward_attn_mask and not self.training:
            offset = _positions(memory) - (shifted * memory.mask).argmax(1, keepdim=True)
            trace = 0.01 * alpha.amax(1, keepdim=True) * (offset == -2)
            alpha = alpha * ((offset >= -1) & (offset <= 2)) + trace
        return alpha / alpha.sum(1, keepdim=True).clamp_min(1e-30)


class GravesAttention(Attention):
    """A mixture of distributions whose means only move forward (Graves 2013)."""

    def __init__(self, config: ModelConfig, memory_dim: int) -> None:
        super().__init__()
        width, heads = config.widths.attention_rnn_dim, config.attention_heads
        self.heads = heads
        self.hidden = nn.Linear(width, width)
        self.mixture = nn.Linear(width, 3 * heads)
        # Narrow, and at about the pace of speech. From Mozilla TTS's spread of 10 it aligns late.
        nn.init.constant_(self.mixture.bias[heads : 2 * heads], 1.0)
        nn.init.constant_(self.mixture.bias[2 * heads :], math.log(math.expm1(config.r / 5.5)))

    def start(self, memory: Memory) -> AttentionState:
        zeros = _zeros(memory)
        return zeros, zeros[:, :1, None].expand(-1, self.heads, 1)

    def forward(
        self, query: Tensor, memory: Memory, state: AttentionState
    ) -> tuple[Tensor, AttentionState]:
        mixture = _full_precision(self.mixture(self.hidden(query).relu()))
        share, spread, advance = mixture[..., None].chunk(3, 1)  # each (B, heads, 1)
        share = F.dropout(share, 0.5, self.training).softmax(1) + 1e-5
        mean = state[1] + F.softplus(advance)
        edges = torch.arange(memory.mask.shape[1] + 1, device=query.device) + 0.5
        below = (share / (1 + ((mean - edges) / (F.softplus(spread) + 1e-5)).sigmoid())).sum(1)
        weights = below[:, 1:] - below[:, :-1]
        weights = weights.masked_fill(weights == 0, 1e-8) * memory.mask
        return _read(weights, memory), (weights, mean)


class DynamicConvolutionAttention(Attention):
    """Attention by location alone, with a prior to move on (Battenberg et al. 2020)."""

    FILTERS, KERNEL, PRIOR = 8, 21, 11
    prior: Tensor

    def __init__(self, config: ModelConfig, memory_dim: int) -> None:
        super().__init__()
        width = config.widths.attention_dim
        self.query = nn.Linear(config.widths.attention_rnn_dim, width)
        self.filters = nn.Linear(width, self.FILTERS * self.KERNEL, bias=False)
        self.static_conv = nn.Conv1d(1, self.FILTERS, self.KERNEL, padding="same", bias=False)
        self.static_dense = nn.Linear(self.FILTERS, width, bias=False)
        self.dynamic_dense = nn.Linear(self.FILTERS, width)
        self.score = nn.Linear(width, 1, bias=False)
        prior = [_beta_binomial(k, self.PRIOR - 1, 0.1, 0.9) for k in range(self.PRIOR)]
        self.register_buffer("prior", torch.tensor(prior[::-1]))

    def start(self, memory: Memory) -> AttentionState:
        return (_zeros(memory).masked_fill(_positions(memory) == 0, 1),)

    def forward(
        self, query: Tensor, memory: Memory, state: AttentionState
    ) -> tuple[Tensor, AttentionState]:
        (previous,) = state
        places = _positions(memory)[:, None] + torch.arange(self.KERNEL, device=query.device)
        windows = F.pad(previous, (self.KERNEL // 2,) * 2)[:, places]  # (B, L, kernel)
        filters = self.filters(self.query(query).tanh()).view(-1, self.FILTERS, self.KERNEL)
        static = F.linear(windows, self.static_conv.weight[:, 0])
        hidden = self.static_dense(static) + self.dynamic_dense(windows @ filters.transpose(1, 2))
        prior = (windows[..., : self.PRIOR] * self.prior).sum(2).clamp_min(1e-6).log()
        energy = _full_precision(self.score(hidden.tanh())[..., 0]) + prior
        weights = energy.masked_fill(~memory.mask, -math.inf).softmax(1)
        return _read(weights, memory), (weights,)


def _beta_binomial(k: int, n: int, a: float, b: float) -> float:
    def beta(x: float, y: float) -> float:
        return math.gamma(x) * math.gamma(y) / math.gamma(x + y)

    return math.comb(n, k) * beta(k + a, n - k + b) / beta(a, b)


ATTENTIONS = {
    "original": AdditiveAttention,
    "graves": GravesAttention,
    "dynamic_convolution": DynamicConvolutionAttention,
}
