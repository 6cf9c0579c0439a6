"""Starting the ranks of one machine with torch's elastic launcher, and restarting them.

Each rank is `python -m ENTRY MAILBOX`, where the module ENTRY calls `rank_main`.
"""

import logging
import os
import signal
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs
from torch.distributed.elastic.multiprocessing import api as elastic
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.elastic.rendezvous import RendezvousError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from TTS import console, errors
from TTS.distributed.mailbox import Mailbox, Order
from TTS.errors import ConfigError, TrainingError, TTSError
from TTS.system.device import gpu_count
from TTS.system.signals import restored_signals

log = logging.getLogger(__name__)

_SIGNAL_HINTS = {
    "SIGKILL": " (often a sign of too little memory)",
    "SIGABRT": " (as NCCL does when a rank hangs for distributed.timeout_seconds)",
}


@dataclass(frozen=True)
class LaunchOptions:
    """The flags of `tts distribute` that say where the ranks run."""

    nproc: int | None = None  # None is one rank per GPU, or one
    max_restarts: int = 0
    nnodes: int = 1
    node_rank: int = 0
    rdzv_endpoint: str | None = None

    def __post_init__(self) -> None:
        if (self.nproc is not None and self.nproc < 1) or self.max_restarts < 0:
            raise ConfigError("--nproc must be at least 1, and --max_restarts at least 0.")
        if not 0 <= self.node_rank < self.nnodes:
            raise ConfigError(f"--node_rank must be from 0 to --nnodes less 1 ({self.nnodes - 1}).")
        host, _, port = (self.rdzv_endpoint or "").rpartition(":")
        if self.nnodes > 1 and not (host and port.isdecimal() and int(port) < 65536):
            raise ConfigError("--nnodes needs --rdzv_endpoint HOST:PORT, an address of node 0.")
        if self.nnodes == 1 and self.rdzv_endpoint:
            log.info("One machine needs no --rdzv_endpoint; it is not used.")


def launch(entry_module: str, job: dict[str, Any], options: LaunchOptions) -> Path | None:
    """Run the ranks to their end. Returns the run folder, on the first machine."""
    with tempfile.TemporaryDirectory(prefix="tts-launch-") as name:
        mailbox = Mailbox(Path(name))
        order = Order(job, os.getpid(), options.nnodes == 1, console.caller_takes_messages())
        mailbox.post_order(order)
        start_ranks = elastic_launch(_launch_config(options, mailbox), sys.executable)
        try:
            with ExitStack() as stack:
                stack.enter_context(restored_signals())
                stack.enter_context(_rank_environment(order.one_machine))
                stack.enter_context(_quiet_agent())
                stack.enter_context(_respecting_nohup())
                if order.relay_messages:
                    stack.enter_context(_relaying_messages(mailbox))
                start_ranks("-m", entry_module, name)
        except ChildFailedError as failure:
            raise _root_cause(failure, mailbox) from None
        except elastic.SignalException:
            if not mailbox.is_saved():
                raise TrainingError(
                    "Stopped before the ranks could save. Earlier checkpoints are whole."
                ) from None
        except (RendezvousError, torch.distributed.DistError) as error:
            raise TrainingError(
                f"The launchers did not meet ({str(error).splitlines()[0]}). Check "
                "--rdzv_endpoint, and that every node was started."
            ) from None
        return mailbox.run_folder()


def _launch_config(options: LaunchOptions, mailbox: Mailbox) -> LaunchConfig:
    meeting: dict[str, Any]
    if options.nnodes == 1:  # a file, since torch's TCP store listens on every interface
        meeting = {
            "rdzv_backend": "c10d",
            "rdzv_endpoint": str(mailbox.rendezvous),
            "rdzv_configs": {"store_type": "file"},
            "local_addr": "127.0.0.1",
        }
    else:
        meeting = {
            "rdzv_backend": "static",
            "rdzv_endpoint": options.rdzv_endpoint,
            "rdzv_configs": {"rank": options.node_rank},
        }
    return LaunchConfig(
        min_nodes=options.nnodes,
        max_nodes=options.nnodes,
        nproc_per_node=options.nproc or max(1, gpu_count()),
        max_restarts=options.max_restarts,
        run_id=uuid.uuid4().hex if options.nnodes == 1 else "tts",
        logs_specs=DefaultLogsSpecs(log_dir=str(mailbox.logs)),
        **meeting,
    )


@contextmanager
def _rank_environment(one_machine: bool) -> Iterator[None]:
    """Set the variables that the ranks inherit, and afterwards undo ours and torch's."""
    before = dict(os.environ)
    # The ranks must import this very package, even if the current folder holds another `TTS`.
    search_path = [str(Path(__file__).parents[2]), before.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, search_path))
    os.environ["PYTHONSAFEPATH"] = "1"
    if one_machine:
        os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)


@contextmanager
def _quiet_agent() -> Iterator[None]:
    """torch's agent logs tracebacks for events that we report in one line."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(before)


@contextmanager
def _respecting_nohup() -> Iterator[None]:
    """torch's agent stops on a hang-up even under nohup, and older versions have no switch."""
    if os.name != "posix" or signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        yield
        return
    torch_handler = elastic._terminate_process_handler

    def handler(signum: int, frame: Any) -> None:
        if signum != signal.SIGHUP:
            torch_handler(signum, frame)

    elastic._terminate_process_handler = handler
    try:
        yield
    finally:
        elastic._terminate_process_handler = torch_handler


@contextmanager
def _relaying_messages(mailbox: Mailbox) -> Iterator[None]:
    """Give the ranks' messages to this process's log handlers, as they arrive."""
    over = threading.Event()

    def deliver() -> None:
        for record in mailbox.new_messages():
            logger = logging.getLogger(record.name)
            if record.levelno >= logger.getEffectiveLevel():
                logger.handle(record)

    def keep_delivering() -> None:
        while not over.wait(0.2):
            deliver()

    thread = threading.Thread(target=keep_delivering, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()
        deliver()


def _root_cause(ended: ChildFailedError, mailbox: Mailbox) -> TTSError:
    """The error that began it, rather than those of the ranks that then lost their peer."""
    folder, failures = mailbox.run_folder(), mailbox.failures()
    remedy = f" Go on with --continue_path {folder}" if folder else ""
    we_killed_a_hung_rank = any(failure.lost_peer == "hung" for failure in failures)
    for rank, process in ended.failures.items():
        killed = process.exitcode < 0 and process.exitcode != -signal.SIGTERM
        if killed and not we_killed_a_hung_rank:
            name = process.signal_name()
            return TrainingError(
                f"Rank {rank} was ended by {name}{_SIGNAL_HINTS.get(name, '')}.{remedy}"
            )
    if failures:
        causes = [failure for failure in failures if failure.lost_peer is None]
        first = (causes or failures)[0]
        return getattr(errors, first.error_class)(first.message)
    rank, process = ended.get_first_failure()
    return TrainingError(f"Rank {rank} ended with status {process.exitcode}.{remedy}")
