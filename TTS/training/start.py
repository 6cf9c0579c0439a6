"""From a job to the task, the config and the checkpoint that its run starts from."""

import json
import logging
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from TTS import console
from TTS.checkpoint.envelope import Envelope, ForeignCheckpoint
from TTS.checkpoint.folder import RunFolder, open_envelope
from TTS.config.load import parse
from TTS.config.syntax import Document, read_document
from TTS.errors import CheckpointError
from TTS.training.job import Job
from TTS.training.task import Mode, Start, Task, Tasks

log = logging.getLogger(__name__)


def claim_folder(job: Job, cleanup: ExitStack) -> RunFolder | None:
    """Lock the folder that the job names, if it names one."""
    if not (name := job.continue_path or job.folder):
        return None
    folder = RunFolder(Path(name))
    if not job.continue_path:
        folder.path.mkdir(parents=True, exist_ok=True)
    elif not folder.holds_a_run():
        raise CheckpointError(
            f"--continue_path: {folder.path} is not a run folder. Give the folder that holds "
            "config.json and the checkpoints; a single checkpoint goes to --restore_path."
        )
    if not folder.metrics.exists():  # refuse another trainer's folder before writing to it
        for path in folder.path.glob("*.pth"):
            raise ForeignCheckpoint(path)
        folder.newest()
    return cleanup.enter_context(folder.locked())


def resolve(job: Job, folder: RunFolder | None, tasks: Tasks) -> Start:
    """Read what the run starts from, on rank 0. `folder` is what `claim_folder` gave."""
    # A run whose checkpoints are gone must take its base voice's weights again.
    if folder and (folder.holds_a_checkpoint() if job.finetune_path else folder.holds_a_run()):
        return _continued(job, folder, tasks)
    document, source = _given_config(job), job.restore_path or job.finetune_path
    if document is not None:
        task = _task_named(document.values.get("model"), tasks)
        if not source:
            return Start("new", parse(task.config_type, document, job.overrides).announced(), None)
    else:
        task = _task_of_checkpoint(Path(source or ""), tasks)
    checkpoint = task.open_source(Path(source or ""), job)
    checkpoint.require_kind(task.config_type.KIND, source)
    verb = "Restoring" if job.restore_path else "Fine-tuning the weights of"
    log.info("%s step %d from %s.", verb, checkpoint.step, source)
    mode: Mode = "restore" if job.restore_path else "finetune"
    earlier = parse(task.config_type, checkpoint.config).config
    if document is None:
        return Start(mode, _stored_config(task, checkpoint, job), checkpoint, earlier)
    return Start(mode, task.config_after(earlier, document, job.overrides), checkpoint, earlier)


def to_message(start: Start) -> dict[str, Any]:
    """`start` as tensors and plain values, for the other ranks."""
    checkpoint = start.checkpoint and start.checkpoint.to_dict()
    return {"mode": start.mode, "config": start.config.to_dict(), "checkpoint": checkpoint}


def from_message(message: dict[str, Any], tasks: Tasks) -> Start:
    task = tasks[message["config"]["model"]]
    checkpoint = message["checkpoint"] and Envelope.from_dict(message["checkpoint"], "rank 0")
    earlier = checkpoint and parse(task.config_type, checkpoint.config).config
    config = parse(task.config_type, message["config"]).config
    return Start(message["mode"], config, checkpoint, earlier)


def _continued(job: Job, folder: RunFolder, tasks: Tasks) -> Start:
    found = folder.newest(set_aside=True)
    checkpoint = found.checkpoint if found else None
    document = read_document(folder.config) if folder.config.exists() else None
    stored_values = document.values if document else checkpoint.config if checkpoint else {}
    task = _task_named(stored_values.get("model"), tasks)
    asked = _given_config(job)
    if asked is not None and _task_named(asked.values.get("model"), tasks) is not task:
        raise CheckpointError(
            f"{folder.path} holds a run of kind {task.config_type.KIND!r}. Choose another folder."
        )
    if found:
        found.checkpoint.require_kind(task.config_type.KIND, found.path)
        log.info("Continuing from step %d (%s).", found.checkpoint.step, found.path)
    else:
        log.info("%s has no checkpoint yet: starting it from step 0.", folder.path)
    earlier = checkpoint and parse(task.config_type, checkpoint.config).config
    if document is not None:
        config = parse(task.config_type, document, job.overrides).announced()
        return Start("continue", config, checkpoint, earlier)
    assert checkpoint is not None, "a folder that holds a run has a config or a checkpoint"
    return Start("continue", _stored_config(task, checkpoint, job), checkpoint, earlier)


def _given_config(job: Job) -> Document | None:
    if job.config_values:
        return Document("config", json.loads(json.dumps(job.config_values, default=str)))
    return read_document(Path(job.config_path)) if job.config_path else None


def _task_named(kind: object, tasks: Tasks) -> type[Task]:
    """The first task takes any name that is not in the table, and its config refuses it."""
    return tasks.get(str(kind), next(iter(tasks.values())))


def _task_of_checkpoint(path: Path, tasks: Tasks) -> type[Task]:
    kind = None
    with suppress(CheckpointError), console.level(logging.ERROR):  # the task may know the format
        kind = open_envelope(path).kind
    return _task_named(kind, tasks)


def _stored_config(task: type[Task], checkpoint: Envelope, job: Job) -> Any:
    """The checkpoint's own config, without the key that has had its effect."""
    values = {key: value for key, value in checkpoint.config.items() if key != "reinit_layers"}
    return parse(task.config_type, values, job.overrides).announced()
