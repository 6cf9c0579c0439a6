"""Operators that only CUDA has, or that take other types there, written out for the stand-in."""

import torch

aten = torch.ops.aten


def _lstm_cell(input_gates, hidden_gates, cell, *biases):
    assert input_gates.dtype == hidden_gates.dtype == cell.dtype
    sums = input_gates.float() + hidden_gates + sum(bias for bias in biases if bias is not None)
    write, forget, candidate, read = sums.chunk(4, 1)
    write, forget, read = write.sigmoid(), forget.sigmoid(), read.sigmoid()
    candidate = candidate.tanh()
    after = forget * cell + write * candidate
    activations = torch.cat([write, forget, candidate, read], 1)
    return tuple(x.to(cell.dtype) for x in (read * after.tanh(), after, activations))


def _lstm_cell_backward(d_hidden, d_cell, before, after, activations, has_bias):
    write, forget, candidate, read = activations.chunk(4, 1)
    squashed = after.tanh()
    d_hidden = torch.zeros_like(after) if d_hidden is None else d_hidden
    d_after = d_hidden * read * (1 - squashed**2) + (0 if d_cell is None else d_cell)
    parts = [
        d_after * candidate * write * (1 - write),
        d_after * before * forget * (1 - forget),
        d_after * write * (1 - candidate**2),
        d_hidden * squashed * read * (1 - read),
    ]
    d_gates = torch.cat(parts, 1)
    return d_gates, d_after * forget, d_gates.sum(0) if has_bias else None


def _gru_cell(input_gates, hidden_gates, before, input_bias, hidden_bias):
    input_reset, input_keep, input_new = (input_gates + input_bias).chunk(3, 1)
    hidden_reset, hidden_keep, hidden_new = (hidden_gates + hidden_bias).chunk(3, 1)
    reset, keep = (input_reset + hidden_reset).sigmoid(), (input_keep + hidden_keep).sigmoid()
    new = (input_new + reset * hidden_new).tanh()
    return new + keep * (before - new), torch.cat([reset, keep, new, before, hidden_new], 1)


def _gru_cell_backward(grad, saved, has_bias):
    reset, keep, new, before, hidden_new = saved.chunk(5, 1)
    d_new = grad * (1 - keep) * (1 - new**2)
    d_keep = grad * (before - new) * keep * (1 - keep)
    d_reset = d_new * hidden_new * reset * (1 - reset)
    d_input = torch.cat([d_reset, d_keep, d_new], 1)
    d_hidden = torch.cat([d_reset, d_keep, d_new * reset], 1)
    return d_input, d_hidden, grad * keep, d_input.sum(0), d_hidden.sum(0)


def _softmax(x, dim, half_to_float):
    return (x.float() if half_to_float else x).softmax(dim)


def _softmax_backward(grad, output, dim, input_dtype):
    return aten._softmax_backward_data(grad, output, dim, grad.dtype).to(input_dtype)


CUDA_ONLY = {
    aten._thnn_fused_lstm_cell.default: _lstm_cell,
    aten._thnn_fused_lstm_cell_backward_impl.default: _lstm_cell_backward,
    aten._thnn_fused_gru_cell.default: _gru_cell,
    aten._thnn_fused_gru_cell_backward.default: _gru_cell_backward,
    aten._softmax.default: _softmax,
    aten._softmax_backward_data.default: _softmax_backward,
}
