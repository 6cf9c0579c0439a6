"""The decoder's LSTM cells for synthesis on a CPU, with their weights laid out once.

For one sentence a step is bound by reading 71 MB of weights, which torch's cell does on one core
of an AMD processor. Here each thread streams its own rows. A batch uses packed weights.
"""

import math
from functools import cached_property

import torch
from torch import Tensor, nn

from TTS.model.tuned.products import Repeated


class FrozenCell(nn.Module):
    """Stands in for an `nn.LSTMCell` whose weights no longer change."""

    def __init__(self, rnn: nn.LSTMCell) -> None:
        super().__init__()
        self.hidden_size = rnn.hidden_size
        self.bias = (rnn.bias_ih + rnn.bias_hh).detach()
        self.rows = torch.cat([rnn.weight_ih.T, rnn.weight_hh.T]).detach()  # (inputs, 4H)
        self.parts = math.gcd(len(self.rows), 2 ** (torch.get_num_threads().bit_length() - 1))

    @cached_property
    def _packed(self) -> Repeated:
        return Repeated(self.rows.T, 32)

    def forward(self, x: Tensor, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        x, gates = torch.cat([x, state[0]], 1), self.bias.repeat(len(x), 1)
        if len(x) == 1:
            gates += torch.bmm(
                x.view(self.parts, 1, -1), self.rows.unflatten(0, (self.parts, -1))
            ).sum(0)
        else:
            self._packed.add_to(gates, x)
        write, forget, candidate, read = gates.chunk(4, 1)
        cell = (forget.sigmoid() * state[1]).addcmul_(write.sigmoid(), candidate.tanh())
        return read.sigmoid() * cell.tanh(), cell
