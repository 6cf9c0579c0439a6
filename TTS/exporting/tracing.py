"""Turning torch code into ONNX graphs, and the parts of the model that every export traces."""

import io
import logging
import tempfile
import warnings
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from TTS.model.attention import Memory
from TTS.model.decoder import DecoderState
from TTS.model.tacotron2 import Tacotron2

OPSET = 17
Axes = Mapping[str, Mapping[int, str]]  # for each input and output, the axes whose size varies


class _Traced(nn.Module):
    def __init__(self, model: nn.Module | None, function: Callable[..., Sequence[Tensor]]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(*inputs))


def trace(
    function: Callable[..., Sequence[Tensor]],
    inputs: Mapping[str, Tensor],
    outputs: Sequence[str],
    axes: Axes,
    model: nn.Module | None = None,
) -> onnx.ModelProto:
    """The graph of `function`, which may use `model`. It lacks the inputs that were not used."""
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is the one that keeps LSTMs whole
        torch.onnx.export(
            _Traced(model, function).eval(),
            tuple(example.clone() for example in inputs.values()),
            file,  # type: ignore[arg-type]
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes=axes,
            opset_version=OPSET,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())


def quantized(step: onnx.ModelProto) -> onnx.ModelProto:
    """A decoder step with 8-bit LSTMs, since it spends its time reading their weights."""
    from onnxruntime.quantization import quantize_dynamic

    gates = [node for node in step.graph.node if node.op_type == "Gemm" and "_rnn" in node.name]
    names = [f"{node.name}_MatMul" for node in gates]  # as the quantiser renames them
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it advises steps that do not apply to this graph
    try:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "step.onnx"
            # 7 bits, since products of 8 saturate on processors without VNNI.
            quantize_dynamic(
                step, path, nodes_to_quantize=names, per_channel=True, reduce_range=True
            )
            return onnx.load(path)
    finally:
        logging.disable(disabled)


def encode(
    model: Tacotron2, tokens: Tensor, speaker: Tensor, style: Tensor
) -> tuple[Tensor, Tensor, tuple[Tensor, ...]]:
    """One text (1, L) to attention's values and keys, and the decoder's first flat state.

    The flat state is the last frame, and then the tensors of a `DecoderState`.
    """
    decoder = model.decoder
    values = model.encoder.lstm(model.encoder.stack.whole(model.embedding(tokens)))[0]
    values = model.condition(
        values, model.speaker_vectors(speaker), style if model.config.use_gst else None
    )
    memory = decoder.attention.remember(values, tokens >= 0)
    *flat, attention = decoder.start(memory)
    state = (values.new_zeros(1, decoder.num_mels), *flat, *attention)
    # Each output of a graph must be a tensor of its own, and not a shared constant.
    return values, memory.keys, tuple(x + 0 * values[0, 0, 0] for x in state)


def decode_step(
    model: Tacotron2, r: int, memory: Memory, dropout: Tensor, state: Sequence[Tensor]
) -> tuple[Tensor, Tensor, Tensor, tuple[Tensor, ...]]:
    """Frames (1, r, M), the stop logit (1,), attention (1, L) and the next flat state."""
    decoder, (frame, *rest) = model.decoder, state
    before = DecoderState._make([*rest[:5], tuple(rest[5:])])
    output, stop, after = decoder.step(decoder.prenet(frame, dropout), memory, before)
    frames = output[:, : r * decoder.num_mels].reshape(1, r, -1)
    carried = (frames[:, -1], *after[:5], *after.attention)
    return frames, stop, after.attention[0], tuple(x.clone() for x in carried)


def refine(model: Tacotron2, frames: Tensor) -> Tensor:
    """Frames (1, T, M) with the postnet's correction, if there is a postnet."""
    return frames if model.postnet is None else frames + model.postnet.whole(frames)
