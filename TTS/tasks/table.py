"""The models that can be trained, and the one function that trains any of them.

Our launcher runs this module once for each rank.
"""

from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial

from TTS.distributed.launcher import LaunchOptions, launch
from TTS.distributed.rank_main import rank_main
from TTS.tasks import RANK_MODULE
from TTS.tasks.tacotron.task import TacotronTask
from TTS.tasks.vocoder.task import VocoderTask
from TTS.training.job import Job
from TTS.training.result import RunProgress, RunResult
from TTS.training.run import run_launched_rank, run_rank
from TTS.training.task import Tasks

# By the config's `model` key, which is also the kind of the checkpoints. The first is the default.
TASKS: Tasks = {
    "Tacotron2": TacotronTask,
    "vocoder": VocoderTask,
}


def run_job(
    job: Job,
    options: LaunchOptions | None = None,
    *,
    on_progress: Callable[[RunProgress], object] | None = None,
    leave_group: bool = True,
) -> RunResult | None:
    """Train in this process or, given launch options, in new ones.

    Only rank 0 and its launcher get a result. With `on_progress`, the caller shows the progress,
    and routine messages go to the run's log alone. Under torchrun, `leave_group` takes the process
    group down afterwards, so that the caller can train again.
    """
    if options is None:
        return run_rank(job, TASKS, on_progress=on_progress, leave_group=leave_group)
    relay = (lambda values: on_progress(RunProgress(**values))) if on_progress else None
    launched = launch(RANK_MODULE, asdict(job), options, relay)
    if launched.result is None:
        return None
    result = RunResult.from_dict(launched.result)
    return replace(result, ending="stopped") if launched.was_stopped else result


if __name__ == "__main__":
    rank_main(partial(run_launched_rank, TASKS))
