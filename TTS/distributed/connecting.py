"""Connecting the ranks, within a limit: gloo and NCCL can both hang here without a word."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

import psutil
import torch
import torch.distributed as dist

from TTS.config.sections.training import DistributedConfig
from TTS.errors import ConnectError

T = TypeVar("T")
log = logging.getLogger(__name__)

STORE_VARIABLE = "TTS_STORE_FILE"  # set by our launcher on one machine: a store with no socket

_START_UP = timedelta(hours=12)  # another machine may be filling its cache
_ARRIVAL_SECONDS = 900  # for every machine to be started, and every rank to load torch
# These count from when all ranks are there, on one machine. NCCL first maps the links of the cards.
_GLOO_SECONDS, _NCCL_SECONDS = 10, 60
_TIMES_LONGER_ACROSS_MACHINES = 5

_GLOO_REMEDY = (
    "A firewall, a VPN or this build of torch may be the cause. Allow Python's connections, name "
    "the network interface in GLOO_SOCKET_IFNAME, or give `distribute.py` --nproc 1."
)
_NCCL_REMEDY = (
    "On many boards, copies between cards are broken: set NCCL_P2P_DISABLE=1 and start again. "
    "NCCL_DEBUG=INFO tells more, and --set distributed.backend=gloo does without NCCL."
)
_HAS_LIBUV = sys.platform != "win32"


def open_store(host: str, port: int) -> dist.Store:
    """The store at which the ranks of several machines meet. The first machine holds it."""
    try:
        return dist.TCPStore(
            host, port, is_master=True, wait_for_workers=False, use_libuv=_HAS_LIBUV
        )
    except RuntimeError as error:
        raise ConnectError(
            f"Machine 0 cannot listen at {host}:{port} ({_first_line(error)}). Give "
            "--rdzv_endpoint a free port and an address of that machine."
        ) from None


def connect_with_gloo(rank: int, size: int, *, one_machine: bool) -> None:
    """Make torch's default group, which carries the config, the checkpoint and waits."""
    _choose_interface(one_machine)
    store = _within(
        _ARRIVAL_SECONDS,
        lambda: _store_after_all_arrive(rank, size),
        f"The {size} ranks did not all arrive",
        "Check --rdzv_endpoint, and that every machine was started.",
    )

    def connect() -> None:
        dist.init_process_group("gloo", store=store, rank=rank, world_size=size, timeout=_START_UP)
        dist.all_reduce(torch.zeros(1))

    seconds = _GLOO_SECONDS * (1 if one_machine else _TIMES_LONGER_ACROSS_MACHINES)
    _within(seconds, connect, f"The {size} ranks cannot connect through gloo", _GLOO_REMEDY)


def training_group(config: DistributedConfig, device: torch.device, *, one_machine: bool) -> Any:
    """The group that carries gradients, after it has added up one number."""
    uses_nccl = device.type == "cuda" and config.backend == "nccl"
    if uses_nccl and not dist.is_nccl_available():
        log.info("This torch has no NCCL, as none for Windows has, so the GPUs use gloo.")
        uses_nccl = False
    backend, remedy = ("nccl", _NCCL_REMEDY) if uses_nccl else ("gloo", _GLOO_REMEDY)
    probe = torch.zeros(1, device=device)

    def connect() -> Any:
        if device.type == "cuda":
            torch.cuda.set_device(device)  # each thread has its own current device
        group = dist.new_group(backend=backend, timeout=timedelta(seconds=config.timeout_seconds))
        dist.all_reduce(probe, group=group)
        probe.item()  # NCCL returns before the sum is made
        return group

    seconds = _NCCL_SECONDS if device.type == "cuda" else _GLOO_SECONDS
    seconds *= 1 if one_machine else _TIMES_LONGER_ACROSS_MACHINES
    return _within(seconds, connect, f"The ranks cannot connect through {backend}", remedy)


def _within(seconds: float, connect: Callable[[], T], failure: str, remedy: str) -> T:
    """Run `connect` on a thread that is left behind if it hangs. An executor would wait for it."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(connect())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise ConnectError(f"{failure}: there was no answer in {seconds:g} seconds. {remedy}")
    try:
        return outcome.result()
    except RuntimeError as error:
        raise ConnectError(f"{failure} ({_first_line(error)}). {remedy}") from None


def _store_after_all_arrive(rank: int, size: int) -> dist.Store:
    # After a restart, the earlier attempt's store still holds the addresses of the dead ranks.
    attempt = os.environ.get("TORCHELASTIC_RESTART_COUNT", "0")
    patience = timedelta(seconds=_ARRIVAL_SECONDS)
    store: dist.Store
    if STORE_VARIABLE in os.environ:
        store = dist.FileStore(f"{os.environ[STORE_VARIABLE]}.{attempt}", size)
    else:
        if not _HAS_LIBUV:
            os.environ.setdefault("USE_LIBUV", "0")
        shared, _, _ = next(dist.rendezvous("env://", rank, size, timeout=patience))
        store = dist.PrefixStore(f"attempt{attempt}", shared)
    store.set(f"arrived{rank}", "")
    store.wait([f"arrived{other}" for other in range(size)], patience)
    return store


def _choose_interface(one_machine: bool) -> None:
    """Left alone, gloo offers whatever the host's name resolves to, which is often of no use."""
    host = "127.0.0.1" if one_machine else os.environ.get("MASTER_ADDR", "")
    interface = _interface_towards(host)
    if interface and (one_machine or not interface.lower().startswith("lo")):
        os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
        if one_machine:
            os.environ.setdefault("NCCL_SOCKET_IFNAME", interface)


def _interface_towards(host: str) -> str | None:
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host, 1))  # only looks up the route
        for name, addresses in psutil.net_if_addrs().items():
            if any(address.address == probe.getsockname()[0] for address in addresses):
                return name
    return None


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0][:300]
