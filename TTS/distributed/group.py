"""The processes that train together. One process alone is the case of a single rank."""

import inspect
import io
import logging
import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

import psutil
import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from TTS.config.schema import TrainingConfig
from TTS.errors import ConfigError, TrainingError
from TTS.system.device import choose_device

log = logging.getLogger(__name__)

STORE_VARIABLE = "TTS_STORE_FILE"  # set by our launcher on one machine: a store with no socket
_START_UP = timedelta(hours=12)  # another machine may be filling its cache
_LOST_PEER = re.compile(r"gloo|timed out|remote process|connection (closed|reset)", re.IGNORECASE)


@dataclass
class Ranks:
    rank: int = 0
    size: int = 1
    local_rank: int = 0
    local_size: int = 1
    group: Any = None

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def device(self, config: TrainingConfig) -> torch.device:
        if choose_device(config.device).type == "cpu":
            if self.size > 1 and config.distributed.backend == "nccl":
                log.info("nccl needs GPUs, so these CPU ranks use gloo.")
            return torch.device("cpu")
        count = torch.cuda.device_count()
        if self.local_size > count:
            raise ConfigError(
                f'{self.local_size} ranks, but {count} GPUs. Lower --nproc, or set "device": "cpu".'
            )
        if count > 1 and self.size == 1:
            log.info("Training on one of %d GPUs. `python distribute.py` uses them all.", count)
        torch.cuda.set_device(self.local_rank)
        return torch.device("cuda", self.local_rank)

    def share(self, value: Any) -> Any:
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

    def wrap(self, module: nn.Module, config: TrainingConfig, device: torch.device) -> nn.Module:
        """Ends the start-up: from here on, a silent rank has hung."""
        if self.size == 1:
            return module
        dist.all_reduce(torch.zeros(1))
        self.group = dist.new_group(
            backend=config.distributed.backend if device.type == "cuda" else "gloo",
            timeout=timedelta(seconds=config.distributed.timeout_seconds),
        )
        ids = [device.index] if device.type == "cuda" else None
        known = inspect.signature(DistributedDataParallel).parameters
        sync = "forward_sync_buffers" if "forward_sync_buffers" in known else "broadcast_buffers"
        options: dict[str, Any] = {sync: False}  # torch renamed it
        return DistributedDataParallel(module, ids, process_group=self.group, **options)

    def sum(self, values: Tensor) -> Tensor:
        if self.size > 1:
            dist.all_reduce(values, group=self.group)
        return values


def _interface_towards(host: str) -> str | None:
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))  # only looks up the route
        for name, addresses in psutil.net_if_addrs().items():
            if any(address.address == probe.getsockname()[0] for address in addresses):
                return name
    return None


@contextmanager
def joined(*, leave: bool = True) -> Iterator[Ranks]:
    """Join the ranks that the environment describes, as torchrun and accelerate set it."""
    env = os.environ
    size = int(env.get("WORLD_SIZE", 1))
    if size == 1 or "RANK" not in env:
        yield Ranks()
        return
    rank, local_size = int(env["RANK"]), int(env.get("LOCAL_WORLD_SIZE", 1))
    one_machine = local_size == size
    # Left alone, gloo offers whatever the host's name resolves to, which is often of no use.
    interface = _interface_towards("127.0.0.1" if one_machine else env.get("MASTER_ADDR", ""))
    if interface and (one_machine or not interface.startswith("lo")):
        env.setdefault("GLOO_SOCKET_IFNAME", interface)
        if one_machine:
            env.setdefault("NCCL_SOCKET_IFNAME", interface)
    # After a restart, the store still holds the addresses of the dead ranks.
    attempt = env.get("TORCHELASTIC_RESTART_COUNT", "0")
    store: dist.Store
    if STORE_VARIABLE in env:
        store = dist.FileStore(f"{env[STORE_VARIABLE]}.{attempt}", size)
    else:
        store = dist.PrefixStore(
            f"attempt{attempt}", next(dist.rendezvous("env://", rank, size))[0]
        )
    dist.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=_START_UP)
    try:
        yield Ranks(rank, size, int(env.get("LOCAL_RANK", 0)), local_size)
    except RuntimeError as error:
        if not _LOST_PEER.search(str(error)):
            raise
        hung = "timed out" in str(error).lower()
        what = "hung for longer than distributed.timeout_seconds" if hung else "died"
        raise TrainingError(
            f"Rank {rank} {'timed out' if hung else 'stopped'}: another rank {what}. Continue the "
            "run with --continue_path; --max_restarts does that by itself. "
            f"({str(error).splitlines()[0][:300]})"
        ) from error
    if leave:
        dist.destroy_process_group()
