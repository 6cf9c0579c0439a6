"""A voice as a folder of ONNX graphs: encoder, one decoder step, postnet and vocoder."""

import json
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.slim import card, slimmed
from TTS.exporting import tracing
from TTS.files import new_folder, write_text
from TTS.model.attention import Memory
from TTS.model.decoder import DecoderState
from TTS.model.tacotron2 import Tacotron2
from TTS.synthesis.onnx_engine import CARD, FORMAT_VERSION, VERSION_WITH_VOCODER
from TTS.synthesis.torch_engine import TorchEngine
from TTS.vocoders import NO_RISE
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.traceable import traceable

_LENGTH = 211  # an example length that no width is likely to equal, so that it marks the axis


def export_onnx(
    checkpoint: Checkpoint, path: Path, *, int8: bool, vocoder: SourceFilter | None = None
) -> None:
    """Write a new folder. Without a `vocoder`, the export speaks through Griffin-Lim."""
    slim = slimmed(checkpoint)
    model = slim.speaking_model().requires_grad_(False)
    styles = TorchEngine(model).styles().tolist() if model.style else []
    described = card(slim) | {"format_version": FORMAT_VERSION, "styles": styles, "int8": int8}
    with new_folder(path) as folder:
        graphs = _acoustic_graphs(model, slim.r)
        if int8:
            graphs["decoder"] = tracing.quantized(graphs["decoder"])
        if vocoder is not None:
            graphs["vocoder"] = _vocoder_graph(traceable(vocoder), model.decoder.num_mels)
            described |= {"format_version": VERSION_WITH_VOCODER, "vocoder": True}
        for name, graph in graphs.items():
            onnx.save(graph, folder / f"{name}.onnx")
        write_text(folder / CARD, json.dumps(described, indent=1, ensure_ascii=False))


def _traced(
    model: nn.Module,
    function: Callable[..., Sequence[Tensor]],
    inputs: dict[str, Tensor],
    outputs: list[str],
) -> onnx.ModelProto:
    examples = inputs | dict(zip(outputs, function(*inputs.values()), strict=True))
    axes = {
        name: {axis: "length" for axis, size in enumerate(value.shape) if size == _LENGTH}
        for name, value in examples.items()
    }
    return tracing.trace(function, inputs, outputs, axes, model)


def _acoustic_graphs(model: Tacotron2, r: int) -> dict[str, onnx.ModelProto]:
    config, traced = model.config, partial(_traced, model)

    def encode(tokens: Tensor, speaker: Tensor, style: Tensor) -> list[Tensor]:
        values, keys, state = tracing.encode(model, tokens, speaker, style)
        return [values, keys, *state]

    def step(
        allowed: Tensor, dropout: Tensor, values: Tensor, keys: Tensor, *state: Tensor
    ) -> list[Tensor]:
        memory = Memory(values, keys, allowed)
        frames, stop, weights, state = tracing.decode_step(model, r, memory, dropout, state)
        return [frames, stop, weights, *state]

    text = {
        "tokens": torch.zeros(1, _LENGTH, dtype=torch.int64),
        "speaker": torch.zeros(1, dtype=torch.int64),
        "style": torch.zeros(1, config.gst.gst_embedding_dim),
    }
    started = encode(*text.values())
    carried = ["frame", *DecoderState._fields[:-1]]
    attention_parts = len(started) - len(["values", "keys", *carried])
    carried += [f"attention_{index}" for index in range(attention_parts)]
    encoded = ["values", "keys", *carried]
    given = {"allowed": text["tokens"] == 0, "dropout": torch.ones(2, 1, config.widths.prenet_dim)}
    given |= zip(encoded, started, strict=True)
    stepped = ["frames", "stop_logit", "weights", *(f"next_{name}" for name in carried)]
    graphs = {"encoder": traced(encode, text, encoded), "decoder": traced(step, given, stepped)}
    if model.postnet is not None:
        frames = {"frames": torch.zeros(1, _LENGTH, model.decoder.num_mels)}
        graphs["postnet"] = traced(lambda x: [tracing.refine(model, x)], frames, ["mel"])
    return graphs


def _vocoder_graph(vocoder: SourceFilter, bands: int) -> onnx.ModelProto:
    inputs = {
        "log_mel": torch.zeros(_LENGTH, bands),
        "speed": torch.tensor(1.0),
        "semitones": torch.tensor(0.0),
    }
    defaults = {"accent": float(NO_RISE), "is_predicted": 1.0}
    inputs |= {name: torch.tensor(value) for name, value in defaults.items()}
    axes = {"log_mel": {0: "frames"}, "wave": {0: "samples"}}
    model = tracing.trace(lambda *given: [vocoder.speak(*given)], inputs, ["wave"], axes, vocoder)
    # An initialiser is an input's default, so programs that give only the first three keep working.
    model.graph.initializer.extend(
        onnx.helper.make_tensor(name, onnx.TensorProto.FLOAT, [], [value])
        for name, value in defaults.items()
    )
    return model
