"""From the two finished runs to the files of `TTS/base_voice`."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
from cast import OFFERED

from TTS import base_voice, export
from TTS.checkpoint.envelope import Weights
from TTS.checkpoint.folder import open_envelope
from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.opening import open_weights
from TTS.checkpoint.slim import SlimVocoder, save_as_it_is, slimmed
from TTS.config.sections.credits import Credits
from TTS.synthesis.own_vocoder import open_trained_vocoder
from TTS.system.device import choose_device

_LONGEST_TEXT = 300
_FEWEST_NUMBERS_TO_HALVE = 1024
_CREDITS = Credits(
    speaker="Synthetic voices, learned from Kokoro-82M",
    licence="Trained in part on LibriSpeech (Panayotov and others, CC BY 4.0). See CARD.md.",
)


def pack(run: Path, vocoder_run: Path, out: Path) -> None:
    """Both forms hold the weights in half precision, and compute in full."""
    voice = _as_offered(open_weights(run))
    stored = open_trained_vocoder(vocoder_run, voice.spec.config.audio, choose_device("cpu")).stored
    assert stored is not None
    critics = open_envelope(vocoder_run).training["parts"]["critics"]["model"]
    vocoder = SlimVocoder(stored.card(), _halved(stored.weights), _halved(critics))
    weights, graphs = out / base_voice.WEIGHTS.name, out / base_voice.GRAPHS.name
    save_as_it_is(replace(voice, model=_halved(voice.model)), weights, vocoder)
    shutil.rmtree(graphs, ignore_errors=True)
    export(weights, graphs)
    for path in graphs.glob("*.onnx"):
        onnx.save(_with_halved_constants(onnx.load(path)), path)


def _as_offered(trained: Checkpoint) -> Checkpoint:
    """It reads text and keeps its listener. The vectors of all real people are left out."""
    spec, weights = slimmed(trained).spec, dict(trained.speaking_weights)
    rows = [spec.speakers.index(name) for name in OFFERED]
    weights["speaker_embedding.weight"] = weights["speaker_embedding.weight"][rows]
    config = replace(
        spec.config,
        text=replace(spec.config.text, phoneme_input=False),
        model=replace(spec.config.model, use_listener=True),
        credits=_CREDITS,
    )
    spec = replace(
        spec,
        config=config,
        speakers=tuple(OFFERED.values()),
        has_default_speaker=True,
        longest_text=_LONGEST_TEXT,
        questions=0,  # the teachers' questions seldom rise, so the rule must make them
    )
    return replace(trained, spec=spec, model=weights, averaged_model=None, training={})


def _halved(weights: Weights) -> Weights:
    return {
        name: weight.half() if weight.numel() >= _FEWEST_NUMBERS_TO_HALVE else weight
        for name, weight in weights.items()
    }


def _with_halved_constants(model: onnx.ModelProto) -> onnx.ModelProto:
    """Each large constant is stored in fp16, and cast back once as the graph is loaded."""
    casts = []
    for constant in model.graph.initializer:
        values, name = onnx.numpy_helper.to_array(constant), constant.name
        if values.dtype == np.float32 and values.size >= _FEWEST_NUMBERS_TO_HALVE:
            halved = onnx.numpy_helper.from_array(values.astype(np.float16), f"{name}.fp16")
            constant.CopyFrom(halved)
            cast = onnx.helper.make_node("Cast", [halved.name], [name], to=onnx.TensorProto.FLOAT)
            casts.append(cast)
    nodes = [*casts, *model.graph.node]
    model.graph.ClearField("node")
    model.graph.node.extend(nodes)
    return model
