"""The Triton kernels in Triton's interpreter, which is wrong in bf16: so in fp32 and fp16."""

from device_fixtures import tiny_model  # isort: skip

import pytest
import torch
import triton
import triton.language as tl
from memory_watch import watched_memory

from TTS.model.paths import PLAIN, ComputePath
from TTS.model.tuned import parity, triton_steps
from TTS.model.tuned.chunks import Runner
from TTS.model.tuned.kernels import triton_kernels

pytest_plugins = ["device_fixtures"]
pytestmark = [
    pytest.mark.usefixtures("short_trials"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),  # numpy's, about lanes that are masked
]
# With tiles of 16, each of these takes two, and leaves the second partly empty.
RAGGED = {"attention_rnn_dim": 19, "decoder_rnn_dim": 11, "encoder_dim": 18, "attention_dim": 21}
BARE = {"location_attn": False, "attention_norm": "softmax", "rnn_dropout_rate": 0.0}


def error_of_triton(model, precision, shape):
    path = ComputePath("triton", runner=Runner(triton_kernels()))
    model = parity.sharp_twin(model) if precision == "fp32" else parity.fresh_twin(model)
    with watched_memory() as launches:
        found = parity.results(model, path, precision, (shape,))
    assert len(launches) == 8 * shape.steps
    return parity.largest_error(found, parity.results(model, PLAIN, precision, (shape,)))


def test_ragged_tiles_equal_the_plain_path(monkeypatch):
    for block in ("CELL_BLOCK", "UNIT_BLOCK", "TOKEN_BLOCK", "FEATURE_BLOCK", "SCAN_BLOCK"):
        monkeypatch.setattr(triton_steps, block, 16)
    model = tiny_model(location_kernel=31, **RAGGED)
    assert error_of_triton(model, "fp32", parity.Shape(tokens=21, steps=3)) < 1e-4


@pytest.mark.parametrize(
    ("keys", "precision", "tolerance"), [(BARE, "fp32", 1e-4), ({}, "fp16", 0.03)]
)
def test_the_real_tiles_equal_the_plain_path(keys, precision, tolerance):
    shape = parity.Shape(tokens=9, steps=3)
    assert error_of_triton(tiny_model(**keys), precision, shape) < tolerance


@triton.jit
def _faulty(source, target, FAULT: tl.constexpr):
    places = tl.program_id(0) * 4 + tl.arange(0, 4)
    values = tl.load(source + places + (FAULT == "outside"), places < 8, 0.0)
    if FAULT == "barrier":
        tl.store(source + places, values, places < 8)
    if FAULT == "race":
        tl.store(target + places % 4, values, places < 8)


@pytest.mark.parametrize("fault", ["outside", "barrier", "race"])
def test_the_watch_finds_faults(fault):
    with watched_memory(), pytest.raises(Exception, match=f"_faulty .*{fault}"):
        _faulty[(2,)](source=torch.zeros(8), target=torch.zeros(8), FAULT=fault)
