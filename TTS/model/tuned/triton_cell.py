# mypy: disable-error-code="no-untyped-def"
"""Triton kernels for one step of an LSTM cell. `triton_steps` launches them.

A program takes one clip and `BLOCK` of its `SIZE` units. States have rows of `ROW` numbers, of
which the cell's are the first. All arithmetic is fp32, but what a matrix product reads or has
written is in that product's type.

A barrier stands before each store to memory that the program has loaded, since Triton may give
one element to several threads, and a slow one would then load what a fast one has stored.
"""

import triton
import triton.language as tl


@triton.jit
def _tanh(x):
    return 2 * tl.sigmoid(2 * x) - 1


@triton.jit
def _add_loaded(first, second, places, real):
    return tl.load(first + places, real) + tl.load(second + places, real).to(tl.float32)


@triton.jit
def _store_twice(exact, rounded, places, value, real):
    tl.store(exact + places, value, real)
    tl.store(rounded + places, value.to(rounded.dtype.element_ty), real)


@triton.jit
def cell_forward(
    gates,  # (B, 4H): holds the input's sums, and receives the activations
    recurrent,  # (B, 4H): the recurrent product
    cell_before,  # (B, H)
    cell_after,
    hidden_mask,  # (B, H), or None
    cell_mask,
    state,  # (B, ROW): receives the output
    rounded_state,  # the same, for the next product
    SIZE: tl.constexpr,
    ROW: tl.constexpr,
    BLOCK: tl.constexpr,
):
    clip = tl.program_id(0)
    units = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    real = units < SIZE
    in_cell = clip * SIZE + units
    in_gates = clip * 4 * SIZE + units

    write = tl.sigmoid(_add_loaded(gates, recurrent, in_gates, real))
    forget = tl.sigmoid(_add_loaded(gates, recurrent, in_gates + SIZE, real))
    candidate = _tanh(_add_loaded(gates, recurrent, in_gates + 2 * SIZE, real))
    read = tl.sigmoid(_add_loaded(gates, recurrent, in_gates + 3 * SIZE, real))
    cell = forget * tl.load(cell_before + in_cell, real) + write * candidate
    hidden = read * _tanh(cell)
    if hidden_mask is not None:
        hidden *= tl.load(hidden_mask + in_cell, real)
    if cell_mask is not None:
        cell *= tl.load(cell_mask + in_cell, real)

    tl.debug_barrier()
    tl.store(gates + in_gates, write, real)
    tl.store(gates + in_gates + SIZE, forget, real)
    tl.store(gates + in_gates + 2 * SIZE, candidate, real)
    tl.store(gates + in_gates + 3 * SIZE, read, real)
    tl.store(cell_after + in_cell, cell, real)
    _store_twice(state, rounded_state, clip * ROW + units, hidden, real)


@triton.jit
def cell_backward(
    gates,  # (B, 4H): holds the activations, and receives the gradients of their sums
    rounded_gates,  # receives the same, for the next product
    cell_before,  # (B, H)
    hidden_mask,  # (B, H), or None
    cell_mask,
    d_state,  # (B, ROW): the output's gradient from outside the loop
    d_recurrent,  # (B, ROW): from the next step
    d_queried,  # (B, H): from attention, or None
    d_cell,  # (B, H): carried to the step before
    SIZE: tl.constexpr,
    ROW: tl.constexpr,
    BLOCK: tl.constexpr,
):
    clip = tl.program_id(0)
    units = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    real = units < SIZE
    in_cell = clip * SIZE + units
    in_gates = clip * 4 * SIZE + units

    d_hidden = _add_loaded(d_state, d_recurrent, clip * ROW + units, real)
    if d_queried is not None:
        d_hidden += tl.load(d_queried + in_cell, real).to(tl.float32)
    if hidden_mask is not None:
        d_hidden *= tl.load(hidden_mask + in_cell, real)
    d_after = tl.load(d_cell + in_cell, real)
    if cell_mask is not None:
        d_after *= tl.load(cell_mask + in_cell, real)

    write = tl.load(gates + in_gates, real)
    forget = tl.load(gates + in_gates + SIZE, real)
    candidate = tl.load(gates + in_gates + 2 * SIZE, real)
    read = tl.load(gates + in_gates + 3 * SIZE, real)
    before = tl.load(cell_before + in_cell, real)
    squashed = _tanh(forget * before + write * candidate)
    d_after += d_hidden * read * (1 - squashed * squashed)
    d_write = d_after * candidate * write * (1 - write)
    d_forget = d_after * before * forget * (1 - forget)
    d_candidate = d_after * write * (1 - candidate * candidate)
    d_read = d_hidden * squashed * read * (1 - read)

    tl.debug_barrier()
    _store_twice(gates, rounded_gates, in_gates, d_write, real)
    _store_twice(gates, rounded_gates, in_gates + SIZE, d_forget, real)
    _store_twice(gates, rounded_gates, in_gates + 2 * SIZE, d_candidate, real)
    _store_twice(gates, rounded_gates, in_gates + 3 * SIZE, d_read, real)
    tl.store(d_cell + in_cell, d_after * forget, real)
