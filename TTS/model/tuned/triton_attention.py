# mypy: disable-error-code="no-untyped-def"
"""Triton kernels for one step of location-sensitive attention. `triton_steps` launches them.

They compute what `attention_steps` does, on the same tape, with the same sigmoid for tanh.

- The first axis of every grid is the clip. No program touches what another one writes, and none
  uses atomics, so results do not depend on the order in which programs run.
- The number of tokens is an argument and not a constant. The code that was compiled and checked
  at start-up therefore serves every batch.
- `tl.dot` needs 16 or more along each side, so tiles are padded with zeros. It is asked for IEEE
  products, since by default it would round to TF32 even in an fp32 run.
- Barriers are there for the reason that `triton_cell` gives.

Of the constants, `WIDTH` is A, `FEATURES` is E and `KERNEL` is K. `TAPS` is 2K, rounded up to a
power of two, and each `*_BLOCK` is the side of a tile.
"""

import triton
import triton.language as tl


@triton.jit
def _load_windows(history, taps, places, tokens, KERNEL: tl.constexpr):
    """What each of the location filter's taps sees at each place. The two broadcast together."""
    row = (taps // KERNEL) * tl.num_programs(0) + tl.program_id(0)
    offsets = row * (tokens + KERNEL - 1) + taps % KERNEL + places
    return tl.load(history + offsets, (taps < 2 * KERNEL) & (places < tokens), 0.0)


@triton.jit
def _load_location(location, units, taps, WIDTH: tl.constexpr, KERNEL: tl.constexpr):
    return tl.load(location + units * 2 * KERNEL + taps, (units < WIDTH) & (taps < 2 * KERNEL), 0.0)


@triton.jit
def _load_logits(energies, places, tokens, SIGMOID: tl.constexpr):
    """What the softmax is taken of. It is -inf on padding."""
    logits = tl.load(energies + tl.program_id(0) * tokens + places, places < tokens, -float("inf"))
    if SIGMOID:
        logits = tl.minimum(logits, 0.0) - tl.log(1 + tl.exp(-tl.abs(logits)))
    return logits


@triton.jit
def energies_forward(
    new_query,  # (B, A), in the products' type
    keys,  # (A, B, L)
    history,  # (2, B, L + K - 1)
    location,  # (A, 2K)
    score,  # (A,)
    query,  # (A, B): receives `new_query`, for the backward pass
    energies,  # (B, L): holds the offsets, and is added to
    tokens,
    WIDTH: tl.constexpr,
    KERNEL: tl.constexpr,
    TAPS: tl.constexpr,
    UNIT_BLOCK: tl.constexpr,
    TOKEN_BLOCK: tl.constexpr,
):
    """A program scores one block of tokens."""
    clip = tl.program_id(0)
    batch = tl.num_programs(0)
    places = tl.program_id(1) * TOKEN_BLOCK + tl.arange(0, TOKEN_BLOCK)
    taps = tl.arange(0, TAPS)
    windows = _load_windows(history, taps[:, None], places[None, :], tokens, KERNEL)
    terms = tl.zeros((UNIT_BLOCK, TOKEN_BLOCK), tl.float32)
    for first in range(0, WIDTH, UNIT_BLOCK):
        units = first + tl.arange(0, UNIT_BLOCK)
        real = units < WIDTH
        asked = tl.load(new_query + clip * WIDTH + units, real, 0.0).to(tl.float32)
        if tl.program_id(1) == 0:
            tl.store(query + units * batch + clip, asked, real)
        in_keys = (units[:, None] * batch + clip) * tokens + places[None, :]
        sums = tl.load(keys + in_keys, real[:, None] & (places[None, :] < tokens), 0.0)
        filters = _load_location(location, units[:, None], taps[None, :], WIDTH, KERNEL)
        sums += asked[:, None] + tl.dot(filters, windows, input_precision="ieee")
        terms += tl.sigmoid(sums) * tl.load(score + units, real, 0.0)[:, None]
    energy = tl.load(energies + clip * tokens + places, places < tokens) + tl.sum(terms, 0)
    tl.debug_barrier()
    tl.store(energies + clip * tokens + places, energy, places < tokens)


@triton.jit
def context_forward(
    energies,  # (B, L)
    values,  # (B, L, E), in the products' type
    history_before,  # (2, B, L + K - 1)
    history_after,  # receives the weights, and their running sum
    state,  # (B, ROW): receives the context in its last E places
    rounded_state,  # the same, for the next product
    tokens,
    SIGMOID: tl.constexpr,
    FEATURES: tl.constexpr,
    ROW: tl.constexpr,
    KERNEL: tl.constexpr,
    FEATURE_BLOCK: tl.constexpr,
    TOKEN_BLOCK: tl.constexpr,
    SCAN_BLOCK: tl.constexpr,
):
    """A program reads one block of features. Each normalises the energies for itself."""
    clip = tl.program_id(0)
    scanned = tl.arange(0, SCAN_BLOCK)
    peaks = tl.full((SCAN_BLOCK,), -float("inf"), tl.float32)
    for first in range(0, tokens, SCAN_BLOCK):
        peaks = tl.maximum(peaks, _load_logits(energies, first + scanned, tokens, SIGMOID))
    peak = tl.max(peaks, 0)
    masses = tl.zeros((SCAN_BLOCK,), tl.float32)
    for first in range(0, tokens, SCAN_BLOCK):
        masses += tl.exp(_load_logits(energies, first + scanned, tokens, SIGMOID) - peak)
    mass = tl.sum(masses, 0)

    features = tl.program_id(1) * FEATURE_BLOCK + tl.arange(0, FEATURE_BLOCK)
    real = features < FEATURES
    span = tokens + KERNEL - 1
    terms = tl.zeros((TOKEN_BLOCK, FEATURE_BLOCK), tl.float32)
    for first in range(0, tokens, TOKEN_BLOCK):
        places = first + tl.arange(0, TOKEN_BLOCK)
        weights = tl.exp(_load_logits(energies, places, tokens, SIGMOID) - peak) / mass
        in_values = (clip * tokens + places[:, None]) * FEATURES + features[None, :]
        tile = tl.load(values + in_values, (places[:, None] < tokens) & real[None, :], 0.0)
        terms += weights[:, None] * tile.to(tl.float32)

        if tl.program_id(1) == 0:
            in_weights = clip * span + KERNEL // 2 + places
            in_sums = in_weights + tl.num_programs(0) * span
            running_sum = tl.load(history_before + in_sums, places < tokens) + weights
            tl.store(history_after + in_weights, weights, places < tokens)
            tl.store(history_after + in_sums, running_sum, places < tokens)
    context = tl.sum(terms, 0)
    in_state = clip * ROW + (ROW - FEATURES) + features
    tl.store(state + in_state, context, real)
    tl.store(rounded_state + in_state, context.to(rounded_state.dtype.element_ty), real)


@triton.jit
def weights_backward(
    d_alignment,  # (B, L): the weights' gradient from outside the loop
    d_state,  # (B, ROW): its last E places are the context's gradient from outside the loop
    d_recurrent,  # (B, ROW): the same from the next step
    values,  # (B, L, E)
    d_windows,  # (B, PARTS, 2K, L): from the next step
    d_sum,  # (B, L): the running sum's gradient, carried to the step before
    d_weights,  # (B, L): receives the weights' whole gradient
    tokens,
    FEATURES: tl.constexpr,
    ROW: tl.constexpr,
    KERNEL: tl.constexpr,
    TAPS: tl.constexpr,
    PARTS: tl.constexpr,
    FEATURE_BLOCK: tl.constexpr,
    TOKEN_BLOCK: tl.constexpr,
):
    """A program gathers all that depended on one block of the weights."""
    clip = tl.program_id(0)
    places = tl.program_id(1) * TOKEN_BLOCK + tl.arange(0, TOKEN_BLOCK)
    real = places < tokens
    terms = tl.zeros((TOKEN_BLOCK, FEATURE_BLOCK), tl.float32)
    for first in range(0, FEATURES, FEATURE_BLOCK):
        features = first + tl.arange(0, FEATURE_BLOCK)
        in_state = clip * ROW + (ROW - FEATURES) + features
        d_context = tl.load(d_state + in_state, features < FEATURES, 0.0)
        d_context += tl.load(d_recurrent + in_state, features < FEATURES, 0.0).to(tl.float32)
        in_values = (clip * tokens + places[:, None]) * FEATURES + features[None, :]
        tile = tl.load(values + in_values, real[:, None] & (features[None, :] < FEATURES), 0.0)
        terms += tile.to(tl.float32) * d_context[None, :]

    # Tap k saw this place from the window that is centred K // 2 - k places further on.
    taps = tl.arange(0, TAPS)[:, None]
    centres = places[None, :] + KERNEL // 2 - taps % KERNEL
    seen = (taps < 2 * KERNEL) & (centres >= 0) & (centres < tokens)
    d_taps = tl.zeros((TAPS, TOKEN_BLOCK), tl.float32)
    for part in range(PARTS):
        rows = (clip * PARTS + part) * 2 * KERNEL + taps
        d_taps += tl.load(d_windows + rows * tokens + centres, seen, 0.0)
    via_previous = tl.sum(tl.where(taps < KERNEL, d_taps, 0.0), 0)
    via_sum = tl.sum(tl.where(taps >= KERNEL, d_taps, 0.0), 0)

    in_row = clip * tokens + places
    via_sum += tl.load(d_sum + in_row, real)
    whole = tl.load(d_alignment + in_row, real) + tl.sum(terms, 1) + via_previous + via_sum
    tl.debug_barrier()
    tl.store(d_sum + in_row, via_sum, real)
    tl.store(d_weights + in_row, whole, real)


@triton.jit
def energies_backward(
    d_weights,  # (B, L)
    energies,  # (B, L)
    history_before,  # (2, B, L + K - 1)
    history_after,
    query,  # (A, B)
    keys,  # (A, B, L)
    location,  # (A, 2K)
    score,  # (A,)
    d_energies,  # (B, L): this and the next three are written
    d_query,  # (A, B)
    rounded_d_query,  # (B, A), for the next product
    d_windows,  # (B, PARTS, 2K, L), where a part is one program's block of units
    d_keys,  # (A, B, L): this and the next two are added to
    d_location,  # (B, A, 2K)
    d_score,  # (B, A)
    tokens,
    SIGMOID: tl.constexpr,
    WIDTH: tl.constexpr,
    KERNEL: tl.constexpr,
    TAPS: tl.constexpr,
    UNIT_BLOCK: tl.constexpr,
    TOKEN_BLOCK: tl.constexpr,
    SCAN_BLOCK: tl.constexpr,
):
    """A program computes one block of the hidden layer's units again, and goes back through it."""
    clip = tl.program_id(0)
    batch = tl.num_programs(0)
    part = tl.program_id(1)
    weights = history_after + clip * (tokens + KERNEL - 1) + KERNEL // 2
    products = tl.zeros((SCAN_BLOCK,), tl.float32)
    for first in range(0, tokens, SCAN_BLOCK):
        scanned = first + tl.arange(0, SCAN_BLOCK)
        d_scanned = tl.load(d_weights + clip * tokens + scanned, scanned < tokens, 0.0)
        products += d_scanned * tl.load(weights + scanned, scanned < tokens, 0.0)
    d_mean = tl.sum(products, 0)

    units = part * UNIT_BLOCK + tl.arange(0, UNIT_BLOCK)
    taps = tl.arange(0, TAPS)
    real = units < WIDTH
    asked = tl.load(query + units * batch + clip, real, 0.0)
    filters = _load_location(location, units[:, None], taps[None, :], WIDTH, KERNEL)
    to_windows = _load_location(location, units[None, :], taps[:, None], WIDTH, KERNEL)
    to_windows *= tl.load(score + units, real, 0.0)[None, :]
    score_terms = tl.zeros((UNIT_BLOCK, TOKEN_BLOCK), tl.float32)
    query_terms = tl.zeros((UNIT_BLOCK, TOKEN_BLOCK), tl.float32)
    d_filters = tl.zeros((UNIT_BLOCK, TAPS), tl.float32)
    for first in range(0, tokens, TOKEN_BLOCK):
        places = first + tl.arange(0, TOKEN_BLOCK)
        inside = places < tokens
        in_row = clip * tokens + places
        d_energy = tl.load(d_weights + in_row, inside, 0.0) - d_mean
        d_energy *= tl.load(weights + places, inside, 0.0)
        if SIGMOID:
            d_energy *= tl.sigmoid(-tl.load(energies + in_row, inside, 0.0))
        if part == 0:
            tl.store(d_energies + in_row, d_energy, inside)

        in_keys = (units[:, None] * batch + clip) * tokens + places[None, :]
        in_tile = real[:, None] & inside[None, :]
        windows = _load_windows(history_before, taps[:, None], places[None, :], tokens, KERNEL)
        sums = tl.load(keys + in_keys, in_tile, 0.0) + asked[:, None]
        hidden = tl.sigmoid(sums + tl.dot(filters, windows, input_precision="ieee"))
        d_sums = d_energy[None, :] * hidden * (1 - hidden)
        score_terms += d_energy[None, :] * hidden
        query_terms += d_sums
        d_keys_so_far = tl.load(d_keys + in_keys, in_tile) + d_sums
        tl.debug_barrier()
        tl.store(d_keys + in_keys, d_keys_so_far, in_tile)

        by_place = _load_windows(history_before, taps[None, :], places[:, None], tokens, KERNEL)
        d_filters += tl.dot(d_sums, by_place, input_precision="ieee")
        rows = (clip * tl.num_programs(1) + part) * 2 * KERNEL + taps[:, None]
        tl.store(
            d_windows + rows * tokens + places[None, :],
            tl.dot(to_windows, d_sums, input_precision="ieee"),
            (taps[:, None] < 2 * KERNEL) & inside[None, :],
        )

    in_units = clip * WIDTH + units
    in_filters = in_units[:, None] * 2 * KERNEL + taps[None, :]
    real_filters = real[:, None] & (taps[None, :] < 2 * KERNEL)
    d_filters += tl.load(d_location + in_filters, real_filters)
    d_score_so_far = tl.load(d_score + in_units, real) + tl.sum(score_terms, 1)
    d_asked = tl.sum(query_terms, 1)
    tl.debug_barrier()
    tl.store(d_location + in_filters, d_filters, real_filters)
    tl.store(d_score + in_units, d_score_so_far, real)
    tl.store(d_query + units * batch + clip, d_asked, real)
    tl.store(rounded_d_query + in_units, d_asked.to(rounded_d_query.dtype.element_ty), real)
