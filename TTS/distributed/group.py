"""The processes that train together. One process alone is the case of a single rank."""

import inspect
import io
import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from TTS.config.sections.training import DistributedConfig, LoopConfig
from TTS.distributed.connecting import connect_with_gloo, training_group
from TTS.errors import TrainingError
from TTS.system.device import rank_device

log = logging.getLogger(__name__)

# torch has no error types for these, so its messages must tell.
_LOST_PEER = re.compile(r"gloo|timed out|remote process|connection (closed|reset)", re.IGNORECASE)


class LostPeer(TrainingError):
    """This rank is well, but another one is not."""

    def __init__(self, rank: int, fate: Literal["died", "hung"], detail: str) -> None:
        what = "stopped: another rank died"
        if fate == "hung":
            what = "timed out: another rank hung for longer than distributed.timeout_seconds"
        super().__init__(
            f"Rank {rank} {what}. Continue the run with --continue_path; --max_restarts does that "
            f"by itself. ({detail})"
        )


@dataclass
class Ranks:
    """This process's place among the ranks, and its ways of talking to them. `joined` makes one.

    Every rank must call the methods that talk, in the same order. For a rank alone they are free.
    """

    rank: int = 0
    size: int = 1
    local_rank: int = 0  # these two count only the ranks on this machine
    local_size: int = 1
    group_device: torch.device | None = None
    group: Any = None  # for training, with the device's backend and the config's timeout

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def device(self, config: LoopConfig) -> torch.device:
        device = rank_device(config.device, self.local_rank, self.local_size)
        if device.type == "cpu" and self.size > 1 and config.distributed.backend == "nccl":
            log.info("nccl needs GPUs, so these CPU ranks use gloo.")
        return device

    def broadcast(self, value: Any) -> Any:
        """Rank 0's tensors and plain values, on every rank. No shared disk is needed."""
        if self.size == 1:
            return value
        buffer = io.BytesIO()
        torch.save(value, buffer)
        size = torch.tensor(buffer.tell())
        dist.broadcast(size, 0)
        if self.is_main:
            dist.broadcast(torch.frombuffer(buffer.getbuffer(), dtype=torch.uint8), 0)
            return value
        dist.broadcast(raw := torch.empty(int(size), dtype=torch.uint8), 0)
        return torch.load(io.BytesIO(raw.numpy().tobytes()), weights_only=True)

    def wait_during_start_up(self) -> None:
        """Wait for the other ranks, for hours if they are filling a cache."""
        if self.size > 1:
            dist.all_reduce(torch.zeros(1))

    def finish_start_up(self, config: DistributedConfig, device: torch.device) -> None:
        """Wait for every rank to be ready. From here on, one that is silent too long has hung."""
        self.group_device = device
        self.wait_during_start_up()
        if self.size > 1:
            self.group = training_group(config, device, one_machine=self.local_size == self.size)

    def wrap(self, module: nn.Module, device: torch.device) -> nn.Module:
        """`module`, whose backward pass now averages its gradients over the ranks."""
        if self.size == 1:
            return module
        ids = [device.index] if device.type == "cuda" else None
        known = inspect.signature(DistributedDataParallel).parameters
        sync = "forward_sync_buffers" if "forward_sync_buffers" in known else "broadcast_buffers"
        options: dict[str, Any] = {sync: False}  # torch renamed it
        for weight in module.parameters():
            # An axis of length 1 can have any stride. A depthwise convolution's gradient comes
            # with another than its weight's, of which the wrapper would warn.
            if weight.requires_grad and 1 in weight.shape:
                weight.register_hook(lambda gradient: gradient.flatten().view(gradient.shape))
        return DistributedDataParallel(
            module, ids, process_group=self.group, gradient_as_bucket_view=True, **options
        )

    def sum(self, values: Tensor) -> Tensor:
        """Add up the ranks' values, in place."""
        if self.size > 1:
            dist.all_reduce(values, group=self.group)
        return values

    def sum_each(self, *vectors: Tensor) -> list[Tensor]:
        """The sums of several vectors, as new tensors, for the price of one exchange."""
        return list(self.sum(torch.cat(vectors)).split([len(vector) for vector in vectors]))

    def share(self, vectors: Sequence[Tensor]) -> None:
        """Each rank has filled the vector of its own number, and gets the others filled."""
        sent = [
            dist.broadcast(vector, owner, group=self.group, async_op=True)
            for owner, vector in enumerate(vectors)
            if len(vector)
        ]
        for work in sent:
            work.wait()

    def any(self, condition: bool) -> bool:
        """Whether the condition holds on any rank."""
        if self.size == 1:
            return condition
        return bool(self.sum(torch.tensor([float(condition)], device=self.group_device)))

    def wait_for_all(self) -> None:
        self.any(False)


@contextmanager
def joined(*, leave: bool = True) -> Iterator[Ranks]:
    """Join the ranks that the environment describes, as torchrun and accelerate set it."""
    env = os.environ
    size = int(env.get("WORLD_SIZE", 1))
    if size == 1 or "RANK" not in env:
        yield Ranks()
        return
    rank, local_size = int(env["RANK"]), int(env.get("LOCAL_WORLD_SIZE", 1))
    connect_with_gloo(rank, size, one_machine=local_size == size)
    try:
        yield Ranks(rank, size, int(env.get("LOCAL_RANK", 0)), local_size)
    except RuntimeError as error:
        if not _LOST_PEER.search(str(error)):
            raise
        fate: Literal["died", "hung"] = "hung" if "timed out" in str(error).lower() else "died"
        raise LostPeer(rank, fate, str(error).splitlines()[0][:300]) from error
    if leave:
        dist.destroy_process_group()
