"""A voice as three ONNX graphs: the encoder, one decoder step, and the postnet."""

import json
import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.slim import card, slimmed
from TTS.errors import missing_extra
from TTS.files import new_folder, write_text
from TTS.model.attention import Memory
from TTS.model.decoder import DecoderState
from TTS.model.tacotron2 import Tacotron2
from TTS.synthesis.onnx_engine import CARD, FORMAT_VERSION
from TTS.synthesis.torch_engine import TorchEngine

_TOKENS = 211  # an example length that no width is likely to equal, so that it marks the axis


class _Graph(nn.Module):
    def __init__(self, model: Tacotron2, function: Callable[..., Sequence[Tensor]]) -> None:
        super().__init__()
        self.model, self.function = model, function

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        return tuple(self.function(*inputs))


def _write(graph: _Graph, inputs: dict[str, Tensor], outputs: list[str], path: Path) -> None:
    examples = inputs | dict(zip(outputs, graph(*inputs.values()), strict=True))
    axes = {
        name: {axis: "length" for axis, size in enumerate(value.shape) if size == _TOKENS}
        for name, value in examples.items()
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracing exporter is the one that keeps LSTMs whole
        torch.onnx.export(
            graph.eval(),
            tuple(inputs.values()),
            str(path),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,
        )


def _write_graphs(model: Tacotron2, r: int, folder: Path) -> None:
    decoder, config = model.decoder, model.config

    def encode(tokens: Tensor, speaker: Tensor, style: Tensor) -> list[Tensor]:
        values = model.encoder.lstm(model.encoder.stack.whole(model.embedding(tokens)))[0]
        values = model.condition(
            values, model.speaker_vectors(speaker), style if config.use_gst else None
        )
        memory = decoder.attention.remember(values, tokens >= 0)
        *flat, attention = decoder.start(memory)
        start = (values.new_zeros(1, decoder.num_mels), *flat, *attention)
        return [values, memory.keys, *(x + 0 * values[0, 0, 0] for x in start)]

    def step(
        allowed: Tensor, dropout: Tensor, values: Tensor, keys: Tensor, frame: Tensor, *rest: Tensor
    ) -> list[Tensor]:
        before = DecoderState._make([*rest[:5], rest[5:]])
        x = decoder.prenet(frame, dropout)
        output, stop, state = decoder.step(x, Memory(values, keys, allowed), before)
        frames = output[:, : r * decoder.num_mels].reshape(1, r, -1)
        carried = (frames[:, -1], *state[:5], *state.attention)
        return [frames, stop, state.attention[0], *(x.clone() for x in carried)]

    given = {
        "tokens": torch.zeros(1, _TOKENS, dtype=torch.int64),
        "speaker": torch.zeros(1, dtype=torch.int64),
        "style": torch.zeros(1, config.gst.gst_embedding_dim),
    }
    started = encode(*given.values())
    carried = [
        "frame",
        *DecoderState._fields[:5],
        *(f"attention_{i}" for i in range(len(started) - 8)),
    ]
    _write(_Graph(model, encode), given, ["values", "keys", *carried], folder / "encoder.onnx")
    inputs = {
        "allowed": given["tokens"] == 0,
        "dropout": torch.ones(2, 1, config.widths.prenet_dim),
    }
    inputs |= zip(["values", "keys", *carried], started, strict=True)
    outputs = ["frames", "stop_logit", "weights", *(f"next_{name}" for name in carried)]
    _write(_Graph(model, step), inputs, outputs, folder / "decoder.onnx")
    if (postnet := model.postnet) is not None:
        frames = {"frames": torch.zeros(1, _TOKENS, decoder.num_mels)}
        _write(
            _Graph(model, lambda x: [x + postnet.whole(x)]),
            frames,
            ["mel"],
            folder / "postnet.onnx",
        )


def _quantize(path: Path) -> None:
    """The decoder's two LSTMs: a step spends its time reading their weights from memory."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(path)
    gates = [node for node in graph.graph.node if node.op_type == "Gemm" and "_rnn" in node.name]
    names = [f"{node.name}_MatMul" for node in gates]  # as the quantiser renames them
    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # it advises steps that do not apply to this graph
    try:
        # 7 bits, since products of 8 saturate on processors without VNNI.
        quantize_dynamic(graph, path, nodes_to_quantize=names, per_channel=True, reduce_range=True)
    finally:
        logging.disable(disabled)


def export_onnx(checkpoint: Checkpoint, path: Path, *, int8: bool) -> None:
    try:
        import onnx  # noqa: F401
        import onnxruntime  # noqa: F401
    except ImportError:
        raise missing_extra("Exporting to ONNX", "onnx") from None
    slim = slimmed(checkpoint)
    model = slim.speaking_model().requires_grad_(False)
    with new_folder(path) as folder:
        _write_graphs(model, slim.r, folder)
        if int8:
            _quantize(folder / "decoder.onnx")
        styles = TorchEngine(model).styles().tolist() if model.style else []
        described = card(slim) | {"format_version": FORMAT_VERSION, "styles": styles, "int8": int8}
        write_text(folder / CARD, json.dumps(described, indent=1, ensure_ascii=False))
