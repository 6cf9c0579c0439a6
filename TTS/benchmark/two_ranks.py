"""Timing one path on two ranks. Run as a module, this is the entry point of those ranks."""

import json
import logging
import tempfile
from dataclasses import asdict
from pathlib import Path

from TTS import console
from TTS.benchmark.workload import Workload, frames_per_second, new_model
from TTS.distributed.group import joined
from TTS.distributed.launcher import LaunchOptions, launch
from TTS.distributed.mailbox import Mailbox
from TTS.distributed.rank_main import rank_main
from TTS.errors import TrainingError
from TTS.files import write_text
from TTS.system.precision import matrix_precision
from TTS.system.tuning import default_threads, tuned_process
from TTS.tasks.tacotron.step import Stepper

_SECONDS = 15


def time_two_ranks(workload: Workload, device: str, precision: str, path: str) -> float:
    """Their frames per second together. Raises `TrainingError` if their weights come apart."""
    with tempfile.TemporaryDirectory(prefix="tts-benchmark-") as folder:
        result = Path(folder, "result.json")
        job = {
            "workload": asdict(workload),
            "settings": {"device": device, "precision": precision, "path": path},
            "result": str(result),
        }
        launch("TTS.benchmark.two_ranks", job, LaunchOptions(nproc=2))
        return json.loads(result.read_bytes())


def _run_rank(mailbox: Mailbox) -> None:
    job = mailbox.instructions().job
    workload = Workload(**job["workload"])
    config = workload.config(**job["settings"])
    with (
        console.level(logging.ERROR),
        joined(leave=False) as ranks,
        tuned_process(default_threads(ranks.local_size)),
        matrix_precision(config.training.precision),
    ):
        device = ranks.device(config.training)
        model = new_model(config, device)
        stepper = Stepper(model, config, ranks, device)
        stepper.updater.connect()
        speed = frames_per_second(stepper, workload, ranks, seconds=_SECONDS)
        checksums = [float(weight.detach().sum()) for weight in model.parameters()]
        if ranks.any(ranks.broadcast(checksums) != checksums):
            raise TrainingError("the ranks' weights came apart")
        if ranks.is_main:
            write_text(Path(job["result"]), json.dumps(speed))
        ranks.wait_for_all()


if __name__ == "__main__":
    rank_main(_run_rank)
