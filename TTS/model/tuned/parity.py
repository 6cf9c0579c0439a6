"""Holding a compute path to the plain one, on whatever device the model is on.

The check uses new weights and made-up clips from fixed seeds. Its verdict therefore depends on the
machine and the model's shape alone, and a resumed run gets the one that it got at its start.
"""

from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor

from TTS.config.schema import ModelConfig
from TTS.model.attention import AdditiveAttention
from TTS.model.paths import PLAIN, ComputePath
from TTS.model.tacotron2 import Tacotron2
from TTS.system.precision import autocast

# The largest relative error that rounding can explain. A wrong term gives far more.
TOLERANCES = {"fp32": 0.01, "tf32": 0.03, "fp16": 0.05, "bf16": 0.2}
_SHARPENING = 10


class Shape(NamedTuple):
    """The longest of a batch's three clips."""

    tokens: int
    steps: int


# Two batches, since a graph that kept something of the first would fail on the second. Both span
# several chunks of steps and several tiles of tokens.
THOROUGH = (Shape(tokens=41, steps=37), Shape(tokens=35, steps=20))
BRIEF = (Shape(tokens=9, steps=6),)  # for a CPU, whose code the tests have run as it is


def fresh_twin(model: Tacotron2, config: ModelConfig | None = None) -> Tacotron2:
    """A model of the same shape on the CPU, with the weights of a fixed seed."""
    speakers = model.speaker_embedding
    given = speakers is not None and not speakers.weight.requires_grad
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        twin = Tacotron2(
            config or model.config,
            num_symbols=model.embedding.num_embeddings,
            num_mels=model.decoder.num_mels,
            num_speakers=0 if speakers is None else speakers.num_embeddings,
            given_speaker_dim=speakers.embedding_dim if speakers is not None and given else 0,
        )
    return twin


@torch.no_grad()
def sharp_twin(model: Tacotron2) -> Tacotron2:
    """New weights attend almost evenly, which hides a wrong gradient through earlier steps.

    These do not. They also magnify rounding fifty times, so compare them only in `full_precision`.
    """
    twin = fresh_twin(model)
    attention = twin.decoder.attention
    if isinstance(attention, AdditiveAttention):
        attention.score.weight *= _SHARPENING
        if attention.config.location_attn:
            previous_weights = 0  # The other channel is their sum, which is large already.
            attention.location_conv.weight[:, previous_weights] *= _SHARPENING
    return twin


def results(
    model: Tacotron2, path: ComputePath, precision: str, shapes: tuple[Shape, ...]
) -> list[Tensor]:
    """The outputs and every matrix's gradient for each batch, with dropout on."""
    with torch.random.fork_rng(devices=[]):
        return [x for shape in shapes for x in _one_batch(model, path, precision, shape)]


def _one_batch(model: Tacotron2, path: ComputePath, precision: str, shape: Shape) -> list[Tensor]:
    device, r = model.embedding.weight.device, model.config.r
    torch.manual_seed(shape.steps)
    data = torch.Generator().manual_seed(shape.steps)  # It gives every device the same clips.
    frames = shape.steps * r
    token_lengths = torch.tensor([shape.tokens, shape.tokens // 3, shape.tokens - 2])
    frame_lengths = torch.tensor([frames, frames // 3 + 1, frames - r - 1])
    tokens = torch.randint(model.embedding.num_embeddings, (3, shape.tokens), generator=data)
    mels = torch.randn(3, frames, model.decoder.num_mels, generator=data)
    with autocast(precision, device):
        prediction = model(
            tokens.to(device),
            token_lengths,
            mels.to(device),
            frame_lengths,
            r,
            torch.zeros(3, dtype=torch.int64, device=device),
            tuned=path.tuned,
            runner=path.runner,
        )
    outputs = [prediction.decoder, prediction.postnet, prediction.stop_logits, prediction.alignment]
    terms = [(x.float() * torch.randn(x.shape, generator=data).to(device)).sum() for x in outputs]
    matrices = [weight for weight in model.parameters() if weight.requires_grad and weight.ndim > 1]
    gradients = torch.autograd.grad(torch.stack(terms).sum(), matrices, materialize_grads=True)
    return [x.detach().float() for x in (*outputs, *gradients)]


def largest_error(found: list[Tensor], expected: list[Tensor]) -> float:
    """The worst relative error among `results`. It is NaN if any of them is."""
    pairs = zip(found, expected, strict=True)
    return float(torch.stack([(x - y).norm() / (y.norm() + 1e-12) for x, y in pairs]).max())


def error_against_cpu(model: Tacotron2, device: torch.device) -> float:
    """How far the plain path on `device` is from the CPU's, which checks torch's own kernels."""
    steady = replace(  # Two devices draw different masks.
        model.config,
        prenet_dropout=False,
        prenet_noise=0.0,
        conv_dropout_rate=0.0,
        rnn_dropout_rate=0.0,
        stopnet_dropout_rate=0.0,
        attention_type="original",  # Graves attention has dropout that no key turns off.
    )
    twin = fresh_twin(model, steady)
    expected = results(twin, PLAIN, "fp32", BRIEF)
    found = results(twin.to(device), PLAIN, "fp32", BRIEF)
    return largest_error([x.cpu() for x in found], expected)
