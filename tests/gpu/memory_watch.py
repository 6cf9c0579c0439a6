"""Finds in Triton's interpreter the faults of memory that only a real GPU would show.

The interpreter runs programs one after another, each as a single thread, and reads any address.
So a kernel can give the right numbers there, and yet race or crash on a GPU.
"""

from collections import defaultdict
from contextlib import contextmanager
from unittest import mock

import numpy as np
import torch
from triton.runtime.interpreter import GridExecutor, InterpreterBuilder


class Launch:
    """The addresses that each program of one launch has loaded and stored."""

    def __init__(self, name, arguments):
        self.name = name
        tensors = [value for value in arguments.values() if torch.is_tensor(value)]
        self.spans = [(x.data_ptr(), x.data_ptr() + x.nbytes) for x in tensors]
        self.loaded, self.stored = defaultdict(set), defaultdict(set)
        self.loaded_since_barrier = defaultdict(set)

    def addresses(self, pointers, mask):
        used = pointers.data[np.broadcast_to(mask.data, pointers.data.shape)]
        in_one_tensor = not used.size or any(
            start <= used.min() and used.max() < end for start, end in self.spans
        )
        assert in_one_tensor, f"{self.name} reaches outside a tensor"
        return set(used.tolist())

    def load(self, program, addresses):
        assert not addresses & self.stored[program], f"{self.name} loads what it has stored"
        self.loaded[program] |= addresses
        self.loaded_since_barrier[program] |= addresses

    def store(self, program, addresses):
        assert not addresses & self.loaded_since_barrier[program], f"{self.name} lacks a barrier"
        self.stored[program] |= addresses

    def check_programs_are_independent(self):
        for program, stored in self.stored.items():
            for other in {*self.loaded, *self.stored} - {program}:
                touched = self.loaded[other] | self.stored.get(other, set())
                assert not stored & touched, f"programs of {self.name} race"


@contextmanager
def watched_memory():
    """Yields the list of launches so far. One with a fault raises an error."""
    launches = []
    run = GridExecutor.__call__
    load, store = InterpreterBuilder.create_masked_load, InterpreterBuilder.create_masked_store

    def watched_run(executor, **arguments):
        launches.append(Launch(executor.fn.__name__, arguments))
        run(executor, **arguments)
        launches[-1].check_programs_are_independent()

    def watched_load(builder, pointers, mask, other, *rest):
        launches[-1].load(builder.grid_idx, launches[-1].addresses(pointers, mask))
        loaded = load(builder, pointers, mask, other, *rest)
        if other is None:  # A GPU leaves these undefined, where the interpreter gives zeros.
            loaded.data[~np.broadcast_to(mask.data, loaded.data.shape)] = np.nan
        return loaded

    def watched_store(builder, pointers, value, mask, *rest):
        launches[-1].store(builder.grid_idx, launches[-1].addresses(pointers, mask))
        return store(builder, pointers, value, mask, *rest)

    def barrier(builder):
        launches[-1].loaded_since_barrier[builder.grid_idx].clear()

    with (
        mock.patch.object(GridExecutor, "__call__", watched_run),
        mock.patch.multiple(
            InterpreterBuilder,
            create_masked_load=watched_load,
            create_masked_store=watched_store,
            create_barrier=barrier,
        ),
    ):
        yield launches
