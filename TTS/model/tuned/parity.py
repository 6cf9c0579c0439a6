"""Holding a tuned pass to the plain one, on whatever device the model is on."""

import torch
from torch import Tensor

from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned.chunks import Runner

TOLERANCE = 1e-2  # rounding, and a GPU's TF32, stay well under this; a fault does not


def _results(model: Tacotron2, seed: int, r: int, runner: Runner | None) -> list[Tensor]:
    weight = model.embedding.weight
    torch.manual_seed(seed)
    lengths = torch.tensor([21, 9, 14]), torch.tensor([37 * r, 11, 20 * r + 1])
    tokens = torch.randint(len(weight), (3, 21), device=weight.device)
    mels = torch.randn(3, 37 * r, model.decoder.num_mels).to(weight)
    path = {"tuned": True, "runner": runner} if runner else {}
    outputs = model(tokens, lengths[0], mels, lengths[1], r, tokens[:, 0] * 0, **path)[:4]
    loss = torch.stack([(x * torch.randn_like(x.contiguous())).sum() for x in outputs]).sum()
    matrices = [w for w in model.parameters() if w.requires_grad and w.ndim > 1]
    with torch.autocast(weight.device.type, enabled=False):
        gradients = torch.autograd.grad(loss, matrices, allow_unused=True)
    return [
        *(x.float() for x in outputs),
        *(gradient for gradient in gradients if gradient is not None),
    ]


def largest_error(
    model: Tacotron2, r: int, runner: Runner, reference: Runner | None = None
) -> float:
    """The worst relative error of an output or a matrix's gradient, with dropout on.

    The plain pass is the reference, unless another runner is.
    Two batches are run, since a graph that kept something of the first would fail on the second.
    """
    model, errors = model.clone().train(), []
    for seed in range(2):
        pairs = zip(
            _results(model, seed, r, reference), _results(model, seed, r, runner), strict=True
        )
        errors += [(tuned - plain).norm() / (plain.norm() + 1e-12) for plain, tuned in pairs]
    return float(torch.stack(errors).detach().max())
