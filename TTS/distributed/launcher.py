"""Starting ranks with torch's elastic launcher, and restarting them.

The launcher and its ranks share a temporary folder, which holds the job, the path of the run
once there is one, and each rank's error.
"""

import json
import logging
import os
import signal
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import torch
from torch.distributed.elastic.multiprocessing import DefaultLogsSpecs
from torch.distributed.elastic.multiprocessing.api import SignalException
from torch.distributed.elastic.multiprocessing.errors import ChildFailedError
from torch.distributed.elastic.rendezvous import RendezvousError
from torch.distributed.launcher.api import LaunchConfig, elastic_launch

from TTS import errors
from TTS.errors import ConfigError, TrainingError, TTSError
from TTS.system.tuning import restored_signals
from TTS.training.job import Job

_START = "import sys; sys.path[0] = sys.argv[1]; from TTS.distributed.rank_main import main; main()"
_HINTS = {
    "SIGKILL": " (often a sign of too little memory)",
    "SIGABRT": " (as NCCL does when a rank hangs for distributed.timeout_seconds)",
}


@dataclass(frozen=True)
class Cluster:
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
            logging.getLogger(__name__).info(
                "One machine needs no --rdzv_endpoint; it is not used."
            )


def launch(job: Job, cluster: Cluster) -> Path | None:
    """Returns the run folder, on the first machine."""
    with tempfile.TemporaryDirectory(prefix="tts-launch-") as name:
        shared = Path(name)
        (shared / "job.json").write_text(json.dumps(asdict(job), default=str), encoding="utf-8")
        start = elastic_launch(_launch_config(cluster, shared), sys.executable)
        root, alone = Path(__file__).parents[2], cluster.nnodes == 1
        stopped = None
        try:
            with restored_signals(), _quiet_agent(alone):
                start(
                    "-c", _START, str(root), name, str(os.getpid()), "alone" if alone else "nodes"
                )
        except ChildFailedError as failure:
            raise _first_error(failure, shared) from None
        except SignalException as request:
            stopped = request
        except (RendezvousError, torch.distributed.DistError) as error:
            raise TrainingError(
                f"The launchers did not meet ({str(error).splitlines()[0]}). Check "
                "--rdzv_endpoint, and that every node was started."
            ) from None
        if stopped and not (shared / "done").exists():
            raise TrainingError(
                "Stopped before the ranks could save. Earlier checkpoints are whole."
            )
        run = shared / "run"
        return Path(os.fsdecode(run.read_bytes())) if run.exists() else None


def _launch_config(cluster: Cluster, shared: Path) -> LaunchConfig:
    options: dict[str, Any]
    if cluster.nnodes == 1:  # a file, since torch's TCP store listens on every interface
        options = {
            "rdzv_backend": "c10d",
            "rdzv_endpoint": str(shared / "rendezvous"),
            "rdzv_configs": {"store_type": "file"},
            "local_addr": "127.0.0.1",
        }
    else:
        options = {
            "rdzv_backend": "static",
            "rdzv_endpoint": cluster.rdzv_endpoint,
            "rdzv_configs": {"rank": cluster.node_rank},
        }
    if os.name == "posix" and hasattr(LaunchConfig, "signals_to_handle"):
        under_nohup = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN
        options["signals_to_handle"] = "SIGTERM,SIGINT" + ("" if under_nohup else ",SIGHUP")
    return LaunchConfig(
        min_nodes=cluster.nnodes,
        max_nodes=cluster.nnodes,
        nproc_per_node=cluster.nproc or max(1, torch.cuda.device_count()),
        max_restarts=cluster.max_restarts,
        run_id=uuid.uuid4().hex if cluster.nnodes == 1 else "tts",
        logs_specs=DefaultLogsSpecs(log_dir=str(shared / "logs")),
        **options,
    )


@contextmanager
def _quiet_agent(alone: bool) -> Iterator[None]:
    """The agent logs tracebacks for events that we report in one line."""
    environment, disabled = dict(os.environ), logging.root.manager.disable
    if alone:
        os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(disabled)
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
        os.environ.update(environment)


def _first_error(failure: ChildFailedError, shared: Path) -> TTSError:
    """The cause, not the errors of the ranks that then lost their peer."""
    run = shared / "run"
    remedy = f" Go on with --continue_path {os.fsdecode(run.read_bytes())}" if run.exists() else ""
    reports = [json.loads(path.read_text()) for path in sorted(shared.glob("error-*"))]
    hung = any("timed out" in report["message"] for report in reports)  # then we killed it
    for rank, ended in failure.failures.items():
        if not hung and ended.exitcode < 0 and ended.exitcode != -signal.SIGTERM:
            hint = _HINTS.get(ended.signal_name(), "")
            return TrainingError(f"Rank {rank} was ended by {ended.signal_name()}{hint}.{remedy}")
    if reports:
        first = min(reports, key=lambda report: report["consequence"])
        return getattr(errors, first["kind"], TrainingError)(first["message"])
    rank, ended = failure.get_first_failure()
    return TrainingError(f"Rank {rank} ended with status {ended.exitcode}.{remedy}")
