import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from TTS.config.load import parse_config
from TTS.config.schema import OptimizerConfig
from TTS.distributed.group import Ranks
from TTS.model.tacotron2 import Tacotron2
from TTS.tasks.tacotron.stages import stage_at
from TTS.tasks.tacotron.step import Stepper
from TTS.training.optim import muon
from TTS.training.optim.muon import Muon, orthogonalize
from TTS.training.optim.optimizers import build_optimizers, learning_rate
from TTS.training.optim.radam import RAdam


def test_radam_equals_torchs():
    torch.manual_seed(0)
    ours = torch.randn(9, 5, requires_grad=True)
    theirs = ours.detach().clone().requires_grad_()
    optimizers = (
        RAdam([ours], lr=0.01, weight_decay=0.1, fused=True),
        torch.optim.RAdam([theirs], lr=0.01, weight_decay=0.1, decoupled_weight_decay=True),
    )
    for _ in range(30):
        ours.grad = theirs.grad = torch.randn(9, 5)
        for optimizer in optimizers:
            optimizer.step()
        torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("shape", [(40, 48), (32, 200), (200, 32)])
def test_orthogonalising_applies_the_quintic_to_singular_values(shape):
    torch.manual_seed(0)
    matrix = torch.randn(shape) * torch.logspace(0, -3, shape[1])
    u, s, v = torch.linalg.svd(matrix.double() / matrix.norm(), full_matrices=False)
    for _ in range(5):
        s = 3.4445 * s - 4.7750 * s**3 + 2.0315 * s**5
    torch.testing.assert_close(orthogonalize(matrix), (u * s @ v).float(), atol=2e-3, rtol=0)


def muon_steps(ranks):
    seeded = torch.Generator().manual_seed(0)
    weights = [torch.randn(shape, generator=seeded) for shape in ((8, 30), (9, 4, 3), (20, 5))]
    optimizer = Muon(weights, lr=0.1, weight_decay=0.1)
    for _ in range(2):
        for weight in weights:
            weight.grad = torch.randn(weight.shape, generator=seeded)
        optimizer.share_work(ranks)
        optimizer.step()
    return weights


@pytest.mark.parametrize("size", [2, 4])  # of four ranks, one has no matrix
def test_ranks_that_share_muons_work_arrive_at_the_same_weights(monkeypatch, size):
    alone, posted = muon_steps(Ranks()), {}
    meeting, orthogonalized = threading.Barrier(size, timeout=60), []

    def share(self, vectors):
        posted[self.rank] = vectors[self.rank]
        meeting.wait()
        for owner, vector in enumerate(vectors):
            vector.copy_(posted[owner])
        meeting.wait()

    def counting(matrix, **options):
        orthogonalized.append(matrix)
        return orthogonalize(matrix, **options)

    monkeypatch.setattr(Ranks, "share", share)
    monkeypatch.setattr(muon, "orthogonalize", counting)
    with ThreadPoolExecutor(size) as pool:
        shared = list(pool.map(muon_steps, [Ranks(rank, size) for rank in range(size)]))
    torch.testing.assert_close(shared, [alone] * size, rtol=0, atol=0)
    assert len(orthogonalized) == 2 * len(alone)  # each matrix once in each step


@pytest.mark.config_key("muon_precision")
def test_muon_rounds_to_bf16_only_if_asked_and_the_processor_has_it(monkeypatch):
    def update(precision):
        torch.manual_seed(0)
        weight = torch.zeros(16, 24)
        weight.grad = torch.randn(16, 24)
        config = OptimizerConfig(optimizer="muon", lr=1, muon_precision=precision)
        build_optimizers({"weight": weight}, config)[1].step()
        return weight

    monkeypatch.setattr(muon, "native_precisions", lambda _: ["fp32"])
    exact = update("auto")
    monkeypatch.setattr(muon, "native_precisions", lambda _: ["fp32", "bf16"])
    assert torch.equal(update("fp32"), exact)
    assert 0 < (update("auto") - exact).norm() / exact.norm() < 0.1


def test_rates_and_stages_are_functions_of_the_position():
    noam = OptimizerConfig(lr=1.0, noam_schedule=True, warmup_steps=10)
    assert [learning_rate(noam, step) for step in (1, 10, 40)] == [0.1, 1, 0.5]
    lines = OptimizerConfig(lr=2.0, lr_schedule=((0, 0), (10, 1), (30, 0.5)))
    assert [learning_rate(lines, step) for step in (5, 20, 99)] == [1, 1.5, 1]
    config = parse_config({"gradual_training": [[0, 7, 64], [10, 2, 8]]})
    assert [stage_at(config, clock) for clock in (9, 10)] == [(7, 64), (2, 8)]


def test_clipping_is_separate_and_the_average_trails():
    config = parse_config({"model_size": "tiny", "grad_clip": 3, "ema_decay": 0.9, "lr": 10})
    model = Tacotron2(config.model, num_symbols=9, num_mels=8)
    optimizers = Stepper(model, config, Ranks(), torch.device("cpu")).learner
    for weight in model.parameters():
        weight.grad = torch.ones_like(weight)
    optimizers.clip()
    squares = {name: weight.grad.square().sum().item() for name, weight in model.named_parameters()}
    assert sum(v for k, v in squares.items() if "stopnet" in k) == pytest.approx(1, rel=1e-4)
    assert sum(squares.values()) == pytest.approx(1 + 9, rel=1e-4)
    before = model.embedding.weight.detach().clone()
    optimizers.apply(1)
    expected = 0.1 * before + 0.9 * model.embedding.weight
    torch.testing.assert_close(optimizers.averaged.embedding.weight, expected)
