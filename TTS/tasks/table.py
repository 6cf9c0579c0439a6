"""The models that can be trained, and the one function that trains any of them.

Our launcher runs this module once for each rank.
"""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from TTS.distributed.launcher import LaunchOptions, launch
from TTS.distributed.rank_main import rank_main
from TTS.tasks import RANK_MODULE
from TTS.tasks.tacotron.task import TacotronTask
from TTS.tasks.vocoder.task import VocoderTask
from TTS.training.job import Job
from TTS.training.run import run_launched_rank, run_rank
from TTS.training.task import Tasks

# By the config's `model` key, which is also the kind of the checkpoints. The first is the default.
TASKS: Tasks = {
    "Tacotron2": TacotronTask,
    "vocoder": VocoderTask,
}


def run_job(
    job: Job, options: LaunchOptions | None = None, *, leave_group: bool = True
) -> Path | None:
    """Train in this process or, given launch options, in new ones.

    Returns the run folder, which only rank 0 and its launcher know. Under torchrun,
    `leave_group` takes the process group down afterwards, so that the caller can train again.
    """
    if options is None:
        return run_rank(job, TASKS, leave_group=leave_group)
    return launch(RANK_MODULE, asdict(job), options)


if __name__ == "__main__":
    rank_main(partial(run_launched_rank, TASKS))
