"""Tokens to the memory that attention reads."""

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from TTS.config.schema import ModelConfig
from TTS.model.layers import ConvStack
from TTS.model.padding import Padding
from TTS.model.tuned.chunks import DIRECT, Runner
from TTS.model.tuned.lstm import bidirectional_lstm


def packed_lstm(lstm: nn.LSTM, x: Tensor, padding: Padding) -> Tensor:
    """torch's own LSTM over the real positions of (B, L, D)."""
    lengths, order = padding.lengths.sort(descending=True)  # torch's own sort waits for a GPU
    packed = pack_padded_sequence(x[padding.to_device(order)], lengths, batch_first=True)
    # Most processors have no half-precision LSTM, and cuDNN's may be fp16 where bf16 was asked.
    with torch.autocast(x.device.type, enabled=False):
        output, _ = lstm(packed.to(next(lstm.parameters()).dtype))
    output = pad_packed_sequence(output, batch_first=True, total_length=padding.size)[0]
    return output[padding.to_device(order.argsort())]


class Encoder(nn.Module):
    """Convolutions over the embedded tokens, then a bidirectional LSTM."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        widths = config.widths
        channels = [widths.embedding_dim, *[widths.encoder_dim] * widths.encoder_layers]
        self.stack = ConvStack(channels, torch.relu, config.conv_dropout_rate)
        self.lstm = nn.LSTM(
            widths.encoder_dim, widths.encoder_dim // 2, batch_first=True, bidirectional=True
        )

    def forward(
        self, embedded: Tensor, padding: Padding, *, tuned: bool = False, runner: Runner = DIRECT
    ) -> Tensor:
        x = self.stack(embedded, padding, tuned=tuned, runner=runner)  # (B, L, E)
        # cuDNN handles packed sequences well. On Apple's GPUs they have a bug (pytorch 102911).
        if (tuned and x.is_cpu) or x.is_mps:
            return bidirectional_lstm(self.lstm, x, padding, runner.products)
        return packed_lstm(self.lstm, x, padding)
