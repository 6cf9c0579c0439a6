"""Run on each rank by test_distributed.py: trains, and writes down what the rank saw."""

import os
import sys

import torch

from TTS.cli.main import main
from TTS.data.loader import Loader
from TTS.tasks.tacotron.step import Stepper
from TTS.training.learner import Learner

seen = {"clips": [], "gradients": []}
load, clip, gradients = Loader._load, Learner.clip, Stepper.update


def noting_load(self, worker, dataset, indices):
    if len(dataset.clips) > 3:  # not the held-out clips
        seen["clips"].append(indices.tolist())
    return load(self, worker, dataset, indices)


def frozen_gradients(self, batch, *arguments, **options):
    for module in self.objective.modules():
        if isinstance(module, torch.nn.BatchNorm1d) and not seen["gradients"]:
            module.eval()
    if os.environ.get("RANK") == "1" and len(seen["gradients"]) == 3:
        batch.mels[0, :5] = torch.nan
    return gradients(self, batch, *arguments, **options)


def noting_clip(self):
    seen["gradients"].append([weight.grad.clone() for weight in self.model.parameters()])
    seen["weights"] = self.model.state_dict()
    return clip(self)


Loader._load, Learner.clip, Stepper.update = noting_load, noting_clip, frozen_gradients
status = main(["train", *sys.argv[2:]])
torch.save(seen, f"{sys.argv[1]}{os.environ.get('RANK', '')}")
sys.exit(status)
