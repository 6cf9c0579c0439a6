"""The compute paths on the stand-in: their launches, and every way of falling to the next."""

from device_fixtures import CUDA, tiny_model  # isort: skip

import gc
import logging
import sys
from contextlib import suppress
from importlib.util import find_spec
from unittest import mock

import pytest
import torch

from TTS.config.load import parse_config
from TTS.config.schema import OptimizerConfig
from TTS.errors import ConfigError, TrainingError
from TTS.model import trials, tuned
from TTS.model.padding import Padding
from TTS.model.paths import PLAIN, new_path
from TTS.model.tuned import cell, parity
from TTS.model.tuned.graphs import CaptureError
from TTS.tasks.tacotron.compute_path import choose_path, require_agreement_with_cpu
from TTS.training.optim.optimizers import build_optimizers

needs_triton = pytest.mark.skipif(not find_spec("triton"), reason="needs Triton")
pytest_plugins = ["device_fixtures"]
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FUSED_CELL = torch.ops.aten._thnn_fused_lstm_cell.default


@pytest.fixture
def choose(gpu, short_trials, caplog):
    caplog.set_level(logging.INFO, "TTS")

    def chosen(kept=None, model=None, **keys):
        config = parse_config({"batch_size": 1} | keys)
        return choose_path((model or tiny_model()).to(CUDA), config, kept).name

    return chosen


@pytest.fixture
def no_triton(monkeypatch):
    monkeypatch.setitem(sys.modules, "TTS.model.tuned.triton_steps", None)
    monkeypatch.delattr(tuned, "triton_steps", raising=False)


def decoder_pass(decoder, path, steps, precision="fp32"):
    values = torch.randn(2, 9, 32, device=CUDA, requires_grad=True)
    mask = torch.ones(2, 9, dtype=torch.bool, device=CUDA)
    frames = Padding(torch.tensor([steps, steps]), steps, CUDA)
    with trials.autocast(precision, CUDA):
        memory = decoder.attention.remember(values, mask)
        mels = torch.randn(2, steps, 8, device=CUDA)
        decoded = decoder(memory, mels, frames, 1, tuned=path.tuned, runner=path.runner)
    decoded.frames.sum().backward()


@pytest.mark.parametrize(
    ("name", "precision", "most_kernels", "most_launches"),
    [
        pytest.param("triton", "fp32", 16, 1, marks=needs_triton),
        pytest.param("triton", "bf16", 16, 1, marks=needs_triton),
        ("graphs", "fp32", 52, 1),
        ("fused", "fp32", 52, 52),
        ("tuned", "fp32", 72, 72),
        ("plain", "fp32", 100, 100),
    ],
)
def test_launches_per_decoder_step(gpu, name, precision, most_kernels, most_launches):
    """Forward and backward at r = 1, with location-sensitive attention, dropout and all copies."""
    gpu.interpret_triton = False
    decoder, path, counts = tiny_model(r=1).to(CUDA).decoder, new_path(name, CUDA), []
    for steps in (16, 16, 32):  # The first pass records the graphs.
        gpu.reset_counts()
        decoder.zero_grad()
        decoder_pass(decoder, path, steps, precision)
        counts.append((gpu.kernels, gpu.launches.total()))
    kernels, launches = ((long - short) / 16 for short, long in zip(*counts[1:], strict=True))
    print(f"{name} in {precision}: {kernels} kernels in {launches} launches a step")
    assert 14 <= kernels <= most_kernels
    assert launches <= most_launches
    assert not gpu.waits and not gpu.unpinned_copies


@needs_triton
def test_triton_is_the_default(choose, caplog):
    assert choose() == "triton"
    assert "not used" not in caplog.text


def test_without_triton_graphs_are_next(choose, no_triton, caplog):
    assert choose() == "graphs"
    assert '"triton" is not used: ModuleNotFoundError' in caplog.text


@needs_triton
def test_a_compile_error_steps_down(choose, gpu, caplog):
    from triton.runtime.errors import OutOfResources

    def refuse(operator, _):
        if operator.__name__ == "energies_forward":
            raise OutOfResources(70000, 65536, "shared memory")

    gpu.watch = refuse
    assert choose(compute_path="triton") == "graphs"
    assert '"triton" is not used: OutOfResources: out of resource: shared memory' in caplog.text


@pytest.mark.parametrize(
    ("factor", "message"), [(0.5, "differs from the plain path"), (torch.nan, "not finite")]
)
def test_wrong_gradients_step_down(choose, monkeypatch, caplog, factor, message):
    """In bf16, whose tolerance is the widest."""
    step = cell.FusedCellBackward.step
    monkeypatch.setattr(
        cell.FusedCellBackward, "step", lambda self, s, d_hidden: step(self, s, d_hidden * factor)
    )
    assert choose(compute_path="fused", precision="bf16") in ("tuned", "plain")
    assert '"fused" is not used' in caplog.text and message in caplog.text


def test_a_graph_that_replays_nothing_steps_down(choose, monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda _: None)
    assert choose(compute_path="graphs") == "fused"
    assert '"graphs" is not used' in caplog.text


def spoil_captures(gpu):
    def wait_if_capturing(operator, _):
        if operator is FUSED_CELL and gpu.tape is not None:
            torch.cuda.synchronize()

    gpu.watch = wait_if_capturing


def test_a_failed_capture_steps_down_and_leaves_the_device_usable(choose, gpu, caplog):
    spoil_captures(gpu)
    assert choose(kept="graphs") == "fused"
    assert '"graphs" is not used: CaptureError' in caplog.text


def test_a_capture_that_fails_mid_run_changes_no_result(gpu, short_trials, caplog):
    model = tiny_model().to(CUDA)
    expected = parity.results(model, new_path("graphs", CUDA), "fp32", parity.THOROUGH)
    spoil_captures(gpu)
    path = new_path("graphs", CUDA)
    for _ in range(path.runner.MAX_FAILED_CAPTURES):
        found = parity.results(model, path, "fp32", parity.THOROUGH)
        assert parity.largest_error(found, expected) == 0
    assert caplog.text.count("run without graphs") == 1


@pytest.mark.parametrize(
    "failure", [RuntimeError("spoiled"), torch.OutOfMemoryError("CUDA out of memory")]
)
def test_no_graph_outlives_a_failed_capture_on_its_stream(gpu, short_trials, failure):
    def fail(operator, _):
        if operator is FUSED_CELL and gpu.tape is not None:
            raise failure

    model, path = tiny_model().to(CUDA), new_path("graphs", CUDA)
    expected = parity.results(model, path, "fp32", parity.THOROUGH)
    with mock.patch.object(gpu, "watch", fail), suppress(CaptureError):
        path.runner.MAX_FAILED_CAPTURES = 100
        parity.results(model, path, "fp32", (parity.Shape(tokens=40, steps=3),))
    gpu.reset_counts()
    assert parity.largest_error(parity.results(model, path, "fp32", parity.THOROUGH), expected) == 0
    failure.__traceback__ = None  # It holds the failed graph, which may be destroyed this late.
    gc.collect()
    assert parity.largest_error(parity.results(model, path, "fp32", parity.THOROUGH), expected) == 0
    assert gpu.launches["graph"]


def test_a_capture_is_given_the_allocators_cache(choose, gpu):
    gpu.cache_fills_the_card = True
    assert choose(compute_path="graphs") == "graphs"


def test_a_path_that_gains_nothing_steps_down(choose, gpu, no_triton, monkeypatch, caplog):
    monkeypatch.setattr(trials, "clock", lambda _: gpu.kernels)  # Here a replay saves nothing.
    assert choose() == "fused"
    assert '"graphs" is not used: it is no faster than "fused"' in caplog.text


def test_a_kept_path_is_checked_but_not_timed(choose, monkeypatch):
    monkeypatch.setattr(trials, "clock", None)
    assert choose(kept="fused") == "fused"


def test_an_attention_without_a_tuned_loop_tries_no_graphs(choose, gpu):
    assert choose(model=tiny_model(attention_type="graves")) == "tuned"
    assert not gpu.launches["graph"]


def test_a_fault_that_ruins_the_device_names_the_way_out(choose, gpu):
    def ruin(operator, _):
        gpu.ruined |= operator is FUSED_CELL

    gpu.watch = ruin
    with pytest.raises(TrainingError, match=r"illegal memory access.*compute_path=tuned"):
        choose(compute_path="graphs")


def test_a_device_that_disagrees_with_the_cpu_is_refused(gpu):
    """Apple's GPUs are put through this, and the stand-in takes their place."""
    require_agreement_with_cpu(tiny_model(), CUDA)
    gpu.watch = lambda operator, arguments: operator is FUSED_CELL and arguments[0].mul_(0.5)
    with pytest.raises(ConfigError, match="differ from the CPU's"):
        require_agreement_with_cpu(tiny_model(), CUDA)


def test_the_plain_loop_keeps_its_cells_in_fp32(gpu):
    decoder = tiny_model().to(CUDA).decoder
    values, mask = torch.randn(2, 9, 32, device=CUDA), torch.ones(2, 9, device=CUDA).bool()
    with torch.autocast("cuda", torch.bfloat16):
        memory = decoder.attention.remember(values, mask)
        *_, state = decoder.step(torch.randn(2, 24, device=CUDA), memory, decoder.start(memory))
    assert state.attention_cell.dtype == state.decoder_cell.dtype == torch.float32


def muon_step(model):
    weights = dict(model.named_parameters())
    muon = build_optimizers(weights, OptimizerConfig(optimizer="muon", lr=1))[1]
    data = torch.Generator().manual_seed(0)
    for weight in weights.values():
        weight.grad = torch.randn(weight.shape, generator=data).to(weight.device)
    muon.step()
    return muon


def test_muons_launches_for_the_small_model(gpu):
    model = tiny_model(model_size="small").to(CUDA)
    muon = muon_step(model)
    gpu.reset_counts()
    muon.step()
    print(f"Muon: {gpu.launches.total()} launches a step")
    assert gpu.launches.total() <= 400 and not gpu.waits


def test_muons_batches_give_the_cpus_weights(gpu):
    gpu.capability = (7, 5)  # It has no bf16, so the rounds are in fp32 as the CPU's are.
    batched, one_by_one = tiny_model().to(CUDA), tiny_model()
    muon_step(batched), muon_step(one_by_one)
    assert gpu.launches["baddbmm"]
    for found, expected in zip(batched.parameters(), one_by_one.parameters(), strict=True):
        torch.testing.assert_close(found.cpu(), expected, rtol=0, atol=1e-3)


def test_convolutions_see_few_lengths(gpu):
    lengths = set()

    def note(operator, arguments):
        if operator is torch.ops.aten.convolution.default and arguments[0].shape[1] != 2:
            lengths.add(arguments[0].shape[2])

    gpu.watch = note
    shapes = (parity.Shape(tokens=5, steps=3), parity.Shape(tokens=7, steps=4))
    parity.results(tiny_model(use_gst=True).to(CUDA), PLAIN, "fp32", shapes)
    assert lengths == {32, 16, 8, 4, 2, 1}  # Each layer of the style encoder halves them.
