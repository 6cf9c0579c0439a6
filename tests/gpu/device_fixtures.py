"""Fixtures for the `check_*` files. Importing this puts Triton in its interpreter, for good.

pytest collects those files only by name, and `tests/gpu/test_gpu.py` gives each its own process.
They import this before pytest loads it as a plugin, hence PYTEST_DONT_REWRITE.
"""

import os

os.environ["TRITON_INTERPRET"] = "1"

import pytest
import torch
from stand_in import stand_in, state

from TTS.config.schema import ModelConfig
from TTS.model import trials
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import chunks, graphs, parity

CUDA = torch.device("cuda", 0)


def tiny_model(**keys):
    torch.manual_seed(0)
    config = ModelConfig(**{"model_size": "tiny", "r": 2} | keys)
    return Tacotron2(config, num_symbols=20, num_mels=8)


def estimated_seconds(_device):
    """A clock that makes a launch cost 10 microseconds, and a kernel inside a graph 2."""
    return 10e-6 * state.launches.total() + 2e-6 * state.replayed


@pytest.fixture(scope="module")
def _stand_in():
    with stand_in():
        yield


@pytest.fixture
def gpu(_stand_in, monkeypatch):
    """The stand-in's state, as new."""
    state.reset()
    monkeypatch.setattr(trials, "clock", estimated_seconds)
    return state


@pytest.fixture
def short_trials(monkeypatch):
    """Chunks of two steps, so that three steps are enough to cross from one to the next."""
    monkeypatch.setattr(chunks, "CHUNK", 2)
    monkeypatch.setattr(graphs.GraphRunner, "step_multiple", 2)
    monkeypatch.setattr(parity, "THOROUGH", (parity.Shape(tokens=3, steps=3),))
    monkeypatch.setattr(trials, "TIMED_SHAPE", parity.Shape(tokens=3, steps=4))
    monkeypatch.setattr(trials, "_TIMED_PASSES", 1)
