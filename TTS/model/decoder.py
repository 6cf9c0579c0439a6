"""The decoder: one step, and the teacher-forced pass over a batch."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from TTS.config.schema import ModelConfig
from TTS.model.attention import ATTENTIONS, AdditiveAttention, Attention, AttentionState, Memory
from TTS.model.layers import Prenet, linear
from TTS.model.padding import Padding, steps_for
from TTS.model.tuned.attention_loop import attention_loop
from TTS.model.tuned.chunks import DIRECT, Runner
from TTS.model.tuned.dropout import dropout_mask
from TTS.model.tuned.lstm import lstm_loop
from TTS.model.tuned.products import Products

_NOISE_KNOTS = 12  # across the bands
_ROUGH_NOISE = 0.5  # of each band's own, beside the smooth noise


class DecoderState(NamedTuple):
    """All that one step hands to the next."""

    attention_hidden: Tensor  # (B, H)
    attention_cell: Tensor
    decoder_hidden: Tensor
    decoder_cell: Tensor
    context: Tensor  # (B, E)
    attention: AttentionState


class Masks(NamedTuple):
    """Dropout masks: (B, D) for one step or (S, B, D) for all. None is no dropout."""

    attention_hidden: Tensor | None = None
    attention_cell: Tensor | None = None
    decoder_hidden: Tensor | None = None
    stopnet: Tensor | None = None


NO_MASKS = Masks()


class Decoded(NamedTuple):
    """A decoder's outputs for a whole batch of clips."""

    frames: Tensor  # (B, T, M)
    stop_logits: Tensor  # (B, S)
    alignment: Tensor  # (B, S, L)


def _drop(x: Tensor, mask: Tensor | None) -> Tensor:
    return x if mask is None else x * mask


def _frame_noise(frames: Tensor) -> Tensor:
    """Noise for (B, S, M) that is mostly smooth across the bands, as the decoder's errors are.

    Each clip has its own level, from 0 to 2, so the decoder still meets nearly clean frames.
    """
    clips, steps, bands = frames.shape
    level = 2 * torch.rand(clips, 1, 1, device=frames.device)
    knots = torch.randn(clips, steps, _NOISE_KNOTS, device=frames.device)
    smooth = F.interpolate(knots, size=bands, mode="linear", align_corners=True)
    return level * (smooth + _ROUGH_NOISE * torch.randn_like(frames))


def _advance(rnn: nn.LSTMCell, x: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
    """One step of `rnn`. A GPU's autocast would round its cell, which must add up small changes."""
    if x.is_cpu or not torch.is_autocast_enabled(x.device.type):
        return rnn(x, state)
    hidden, cell = state
    gates = F.linear(x, rnn.weight_ih, rnn.bias_ih).float()
    gates = gates + F.linear(hidden, rnn.weight_hh, rnn.bias_hh)
    write, forget, candidate, read = gates.chunk(4, 1)
    cell = forget.sigmoid() * cell + write.sigmoid() * candidate.tanh()
    return read.sigmoid() * cell.tanh(), cell


class Decoder(nn.Module):
    """Predicts r frames a step: prenet, attention LSTM, attention, decoder LSTM and projection.

    Synthesis calls `start` and `step`. Training calls `forward`, which feeds it the true frames.
    """

    def __init__(self, config: ModelConfig, memory_dim: int, num_mels: int) -> None:
        super().__init__()
        widths = config.widths
        self.config = config
        self.num_mels = num_mels
        self.prenet = Prenet(config, num_mels)
        self.attention_rnn = nn.LSTMCell(widths.prenet_dim + memory_dim, widths.attention_rnn_dim)
        self.attention: Attention = ATTENTIONS[config.attention_type](config, memory_dim)
        self.decoder_rnn = nn.LSTMCell(
            widths.attention_rnn_dim + memory_dim, widths.decoder_rnn_dim
        )
        self.projection = linear(widths.decoder_rnn_dim + memory_dim, num_mels * config.r)
        self.stopnet = linear(widths.decoder_rnn_dim + num_mels * config.r, 1)
        self.stopnet.requires_grad_(config.stopnet)

    def start(self, memory: Memory) -> DecoderState:
        batch, _, width = memory.values.shape
        first = memory.values.new_zeros(batch, self.attention_rnn.hidden_size)
        second = memory.values.new_zeros(batch, self.decoder_rnn.hidden_size)
        context = memory.values.new_zeros(batch, width)
        return DecoderState(first, first, second, second, context, self.attention.start(memory))

    def step(
        self, x: Tensor, memory: Memory, state: DecoderState, masks: Masks = NO_MASKS
    ) -> tuple[Tensor, Tensor, DecoderState]:
        """From the prenet's output (B, D): frames (B, max r * M), stop logit (B,), next state."""
        query, query_cell = _advance(
            self.attention_rnn,
            torch.cat([x, state.context], 1),
            (state.attention_hidden, state.attention_cell),
        )
        query = _drop(query, masks.attention_hidden)
        query_cell = _drop(query_cell, masks.attention_cell)
        context, attention = self.attention(query, memory, state.attention)
        hidden, cell = _advance(
            self.decoder_rnn,
            torch.cat([query, context], 1),
            (state.decoder_hidden, state.decoder_cell),
        )
        hidden = _drop(hidden, masks.decoder_hidden)
        frames, stop = self._emit(hidden, context, masks.stopnet, DIRECT.products)
        return frames, stop, DecoderState(query, query_cell, hidden, cell, context, attention)

    def _emit(
        self, hidden: Tensor, context: Tensor, mask: Tensor | None, products: Products
    ) -> tuple[Tensor, Tensor]:
        frames = products.linear(self.projection, torch.cat([hidden, context], -1))
        features = torch.cat([hidden, frames], -1)
        if self.config.separate_stopnet:
            features = features.detach()
        return frames, self.stopnet(_drop(features, mask))[..., 0]

    def forward(
        self,
        memory: Memory,
        mels: Tensor,  # (B, T, M)
        frames: Padding,
        r: int,
        *,
        extra_steps: int = 0,
        tuned: bool = False,
        runner: Runner = DIRECT,
    ) -> Decoded:
        x = self._teacher_inputs(mels, frames, r, extra_steps)
        masks = self._draw_masks(x)
        if tuned and self.has_tuned_loop:
            groups, stops, alignment = self._tuned_loop(x, memory, masks, runner)
        else:
            groups, stops, alignment = self._plain_loop(x, memory, masks)
        output = (
            groups[..., : r * self.num_mels].transpose(0, 1).reshape(len(mels), -1, self.num_mels)
        )
        return Decoded(output[:, : frames.size], stops.T, alignment.transpose(0, 1))

    @property
    def has_tuned_loop(self) -> bool:
        """Only additive attention has one, and not with forward attention or a window."""
        config = self.config
        windowed = config.windowing and not self.training
        return config.attention_type == "original" and not (config.use_forward_attn or windowed)

    def _teacher_inputs(self, mels: Tensor, frames: Padding, r: int, extra_steps: int) -> Tensor:
        """The prenet's output for each step, (S, B, D).

        Steps past a clip's end are fed its last frame again. Zeros there would tell the stopnet
        the answer, in a way that free-running speech never does.
        """
        count = math.ceil(frames.size / r) + extra_steps
        steps = Padding(steps_for(frames.lengths, r) + extra_steps, count, mels.device)
        index = torch.minimum(torch.arange(1, count) * r, frames.lengths[:, None]) - 1
        previous = mels.gather(1, frames.to_device(index)[..., None].expand(-1, -1, self.num_mels))
        if self.training and self.config.prenet_noise and count > 1:
            previous = previous + self.config.prenet_noise * _frame_noise(previous)
        previous = torch.cat([torch.zeros_like(mels[:, :1]), previous], 1)
        return steps.unpack(self.prenet(steps.pack(previous))).transpose(0, 1).contiguous()

    def _draw_masks(self, x: Tensor) -> Masks:
        def draw(width: int, rate: float) -> Tensor | None:
            on = self.training and rate > 0
            return dropout_mask((*x.shape[:2], width), rate, x.device) if on else None

        rate = self.config.rnn_dropout_rate
        return Masks(
            draw(self.attention_rnn.hidden_size, rate),
            draw(self.attention_rnn.hidden_size, rate),
            draw(self.decoder_rnn.hidden_size, rate),
            draw(self.stopnet.in_features, self.config.stopnet_dropout_rate),
        )

    def _plain_loop(self, x: Tensor, memory: Memory, masks: Masks) -> tuple[Tensor, ...]:
        state = self.start(memory)
        outputs = []
        for index, step_input in enumerate(x):
            step_masks = Masks(*(None if mask is None else mask[index] for mask in masks))
            frames, stop, state = self.step(step_input, memory, state, step_masks)
            outputs.append((frames, stop, state.attention[0]))
        return tuple(torch.stack(column) for column in zip(*outputs, strict=True))

    def _tuned_loop(
        self, x: Tensor, memory: Memory, masks: Masks, runner: Runner
    ) -> tuple[Tensor, ...]:
        """Under teacher forcing attention never reads the decoder LSTM, so they run in turn."""
        assert isinstance(self.attention, AdditiveAttention)
        attended, alignment = attention_loop(
            x,
            memory,
            self.attention_rnn,
            self.attention,
            (masks.attention_hidden, masks.attention_cell),
            runner,
        )
        rnn = self.decoder_rnn
        bias = rnn.bias_ih + rnn.bias_hh
        hidden = lstm_loop(
            attended, rnn.weight_ih, rnn.weight_hh, bias, masks.decoder_hidden, runner
        )
        context = attended[..., self.attention_rnn.hidden_size :]
        return (*self._emit(hidden, context, masks.stopnet, runner.products), alignment)
