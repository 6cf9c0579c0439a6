"""Starting the ranks of one machine, stopping them, and starting them again after a failure.

Each rank is `python -m ENTRY MAILBOX`, where the module ENTRY calls `rank_main`. It gets the
variables that torchrun would set. torch's own launcher cannot serve here: it takes over the
signals of the whole program, even under nohup, and on Windows it cannot ask a rank to save.
"""

import logging
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from TTS import console, errors
from TTS.distributed.mailbox import Instructions, Mailbox
from TTS.errors import ConfigError, ConnectError, TrainingError, TTSError
from TTS.system.interpreter import module_arguments
from TTS.system.shell import command_line
from TTS.system.signals import StopRequest

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_TO_SAVE, _SECONDS_TO_SAVE_VARIABLE = 30, "TORCH_ELASTIC_SHUTDOWN_TIMEOUT"  # as torchrun
_SIGNAL_HINTS = {
    "SIGKILL": " (often a sign of too little memory)",
    "SIGABRT": " (as NCCL does when a rank hangs for distributed.timeout_seconds)",
}

Statuses = dict[int, int]  # the exit status of each rank that failed by itself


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


class StoppedBeforeSaving(TrainingError):
    """A signal came while the ranks were starting, or they were too slow to save."""


class Launched(NamedTuple):
    result: Any  # the plain values that rank 0 has posted, on the first machine
    was_stopped: bool  # a signal came, though perhaps too late for the ranks to see


def launch(
    entry_module: str,
    job: dict[str, Any],
    options: LaunchOptions,
    on_progress: Callable[[dict[str, Any]], object] | None = None,
) -> Launched:
    """Run the ranks to their end. `on_progress` is given what rank 0 posts, again and again."""
    stop_request, seconds_to_save = StopRequest(), _seconds_to_save()
    with (
        tempfile.TemporaryDirectory(prefix="tts-launch-", ignore_cleanup_errors=True) as name,
        _meeting_place(options) as meeting_variables,
        stop_request.listening(),
    ):
        mailbox = Mailbox(Path(name))
        instructions = Instructions(
            job,
            launcher_pid=os.getpid(),
            one_machine=options.nnodes == 1,
            relay_messages=console.caller_takes_messages() or on_progress is not None,
            relay_progress=on_progress is not None,
        )
        mailbox.post_instructions(instructions)
        restarts = 0
        while True:
            variables = meeting_variables | {"TORCHELASTIC_RESTART_COUNT": str(restarts)}
            with _started_ranks(entry_module, mailbox, options, variables) as ranks:
                statuses = _supervise(ranks, mailbox, stop_request, seconds_to_save, on_progress)
            if stop_request.made and not mailbox.is_saved():
                raise StoppedBeforeSaving(
                    "Stopped before the ranks could save. Earlier checkpoints are whole."
                )
            if stop_request.made or not statuses:
                return Launched(mailbox.result(), stop_request.made)
            cause = _root_cause(statuses, mailbox)
            never_connected = isinstance(cause, ConnectError) and restarts == 0
            is_bad_input = not isinstance(cause, TrainingError)
            if restarts == options.max_restarts or never_connected or is_bad_input:
                raise cause
            restarts += 1
            log.warning("%s\nRestart %d of %d.", cause, restarts, options.max_restarts)


def _seconds_to_save() -> float:
    given = os.environ.get(_SECONDS_TO_SAVE_VARIABLE, str(_SECONDS_TO_SAVE))
    if not given.isdecimal():
        raise ConfigError(f"{_SECONDS_TO_SAVE_VARIABLE} is {given!r}. Give whole seconds.")
    return int(given)


@contextmanager
def _meeting_place(options: LaunchOptions) -> Iterator[dict[str, str]]:
    """Yields the variables that lead the ranks of several machines to the first one's store.

    The launcher holds that store, so that it outlives the ranks when they start again.
    """
    if options.nnodes == 1:
        yield {}
        return
    from TTS.distributed.connecting import open_store

    host, _, port = (options.rdzv_endpoint or "").rpartition(":")
    host = host.strip("[]")  # as around an IPv6 address
    store = open_store(host, int(port)) if options.node_rank == 0 else None
    log.info("Waiting for all %d machines at %s.", options.nnodes, options.rdzv_endpoint)
    yield {"MASTER_ADDR": host, "MASTER_PORT": port, "TORCHELASTIC_USE_AGENT_STORE": "True"}
    del store


@contextmanager
def _started_ranks(
    entry_module: str, mailbox: Mailbox, options: LaunchOptions, variables: dict[str, str]
) -> Iterator[dict[int, subprocess.Popen[bytes]]]:
    """Yields this machine's ranks by number, and leaves none of them running."""
    count = options.nproc or _one_for_each_gpu()
    shared = {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "1", **os.environ, **variables}
    shared |= {"WORLD_SIZE": str(count * options.nnodes), "LOCAL_WORLD_SIZE": str(count)}
    mailbox.begin_attempt()
    ranks: dict[int, subprocess.Popen[bytes]] = {}
    try:
        for local_rank in range(count):
            rank = options.node_rank * count + local_rank
            # Each has a process group of its own, so that Ctrl-C reaches only the launcher.
            ranks[rank] = subprocess.Popen(
                [sys.executable, *module_arguments(entry_module), str(mailbox.path)],
                env=shared | {"RANK": str(rank), "LOCAL_RANK": str(local_rank)},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        yield ranks
    finally:
        for process in ranks.values():
            process.kill()
            process.wait()
        _deliver_messages(mailbox)


def _one_for_each_gpu() -> int:
    from TTS.system.device import gpu_count  # It loads torch, which the launcher otherwise spares.

    return max(1, gpu_count())


def _supervise(
    ranks: dict[int, subprocess.Popen[bytes]],
    mailbox: Mailbox,
    stop_request: StopRequest,
    seconds_to_save: float,
    on_progress: Callable[[dict[str, Any]], object] | None,
) -> Statuses:
    """Wait for the ranks. After a failure or a signal, the rest are asked to save and end."""
    give_up_at = math.inf
    while True:
        _deliver_messages(mailbox)
        if on_progress and (progress := mailbox.progress()):
            on_progress(progress)
        statuses = {rank: process.poll() for rank, process in ranks.items()}
        failed = {rank: status for rank, status in statuses.items() if status}
        if None not in statuses.values() or time.monotonic() > give_up_at:
            return failed
        if (failed or stop_request.made) and give_up_at == math.inf:
            mailbox.post_stop()
            give_up_at = time.monotonic() + seconds_to_save
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def _deliver_messages(mailbox: Mailbox) -> None:
    """Give the ranks' messages to this process's log handlers."""
    for record in mailbox.new_messages():
        logger = logging.getLogger(record.name)
        if logger.isEnabledFor(record.levelno):
            logger.handle(record)


def _root_cause(statuses: Statuses, mailbox: Mailbox) -> TTSError:
    """The error that began it, rather than those of the ranks that then lost their peer."""
    folder, failures = mailbox.run_folder(), mailbox.failures()
    remedy = f" Go on with --continue_path {command_line(folder)}" if folder else ""
    for rank, status in statuses.items():
        if status < 0 and status != -signal.SIGTERM:
            name = signal.Signals(-status).name
            return TrainingError(
                f"Rank {rank} was ended by {name}{_SIGNAL_HINTS.get(name, '')}.{remedy}"
            )
    if failures:
        first = min(failures, key=lambda failure: failure.follows_another)
        return getattr(errors, first.error_class)(first.message)
    rank, status = next(iter(statuses.items()))
    return TrainingError(f"Rank {rank} ended with status {status}.{remedy}")
