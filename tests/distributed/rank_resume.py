"""Run on each rank by test_distributed.py: trains each config, then again from its first step."""

import os
import sys
from pathlib import Path

from TTS.config.load import load_config
from TTS.tasks.table import run_job
from TTS.training.job import Job

for index, path in enumerate(sys.argv[1:]):
    folder = Path(load_config(path).run.output_path)
    for again in (False, True):
        os.environ["TORCHELASTIC_RESTART_COUNT"] = str(2 * index + again)  # a fresh rendezvous
        first = str(min(folder.glob("*/checkpoint_1.pth.tar"))) if again else None
        run_job(Job(config_path=path, restore_path=first, max_steps=3))
