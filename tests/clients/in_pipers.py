"""Runs beside sherpa-onnx and an old onnxruntime, and prints the export's wave as 32-bit floats.

python in_pipers.py onnxruntime VOICE.onnx IDS_AS_JSON
python in_pipers.py sherpa VOICE.onnx TEXT ESPEAK_DATA
"""

import json
import sys
from pathlib import Path

import numpy as np


def onnxruntime(voice, ids):
    """With the settings of the C++ piper, which turns the graph's optimisation off."""
    import onnxruntime

    assert onnxruntime.__version__ == "1.14.1"
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    tokens = np.array([json.loads(ids)])
    inputs = {
        "input": tokens,
        "input_lengths": np.array([tokens.size]),
        "scales": np.array([0.667, 1, 0.8], np.float32),
        "sid": np.array([0]),
    }
    return onnxruntime.InferenceSession(voice, options).run(None, inputs)[0]


def sherpa(voice, text, espeak_data):
    import sherpa_onnx

    tokens = str(Path(voice).with_suffix(".tokens.txt"))
    vits = sherpa_onnx.OfflineTtsVitsModelConfig(model=voice, tokens=tokens, data_dir=espeak_data)
    config = sherpa_onnx.OfflineTtsConfig(sherpa_onnx.OfflineTtsModelConfig(vits=vits))
    return sherpa_onnx.OfflineTts(config).generate(text).samples


client, *arguments = sys.argv[1:]
wave = {"onnxruntime": onnxruntime, "sherpa": sherpa}[client](*arguments)
sys.stdout.buffer.write(np.asarray(wave, np.float32).tobytes())
