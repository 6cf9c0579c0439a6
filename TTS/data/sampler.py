"""Which clips form each step. A pure function, so a position in an epoch is just a number."""

import numpy as np

Shards = list[np.ndarray]  # the clip numbers of one step, for each rank

_JITTER = 0.03  # relative noise on lengths, so that a batch's members change between epochs


def _deal(order: np.ndarray, batch_size: int, ranks: int) -> list[Shards]:
    """Neighbours in `order` go to different ranks, which thus get like lengths."""
    size = batch_size * ranks
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [[batch[rank::ranks] for rank in range(ranks)] for batch in batches]


def training_steps(
    frames: np.ndarray, *, seed: int, epoch: int, batch_size: int, ranks: int, group_size: int = 0
) -> list[Shards]:
    """Every clip once, in batches of like length, in random order.

    A short batch is kept. If it has fewer clips than there are ranks, some get none.
    """
    random = np.random.Generator(np.random.PCG64([seed, epoch]))
    order = np.argsort(frames * (1 + _JITTER * (2 * random.random(len(frames)) - 1)), kind="stable")
    if block := group_size * batch_size * ranks:
        order = order[np.lexsort((random.random(len(order)), np.arange(len(order)) // block))]
    steps = _deal(order, batch_size, ranks)
    return [steps[index] for index in np.argsort(random.random(len(steps)))]


def own_shard(shards: Shards, rank: int) -> np.ndarray:
    """A rank without clips borrows one, to which its caller must give no weight."""
    return shards[rank] if len(shards[rank]) else shards[0][:1]


def evaluation_steps(frames: np.ndarray, *, batch_size: int, ranks: int) -> list[Shards]:
    """Every clip once, the longest first."""
    return _deal(np.argsort(-frames, kind="stable"), batch_size, ranks)
