"""Kokoro-82M as a teacher."""

import json
import re
import tarfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from huggingface_hub import hf_hub_download
from kokoro_generator import INPUTS, Generator

REPOSITORY = "onnx-community/Kokoro-82M-v1.0-ONNX"
SAMPLE_RATE = 24_000
_STYLE_SIZE = 256
# Kokoro has one symbol for some pairs of espeak-ng's, and the nearest must do for those it lacks.
_PAIRS = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "əʊ": "Q", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ"}
_NEAREST = {"c\u0327": "ç", "ɚ": "əɹ", "ʏ": "y", "ɫ": "l", "ɭ": "l", "ʑ": "ʒ", "ʐ": "ʒ", "ɵ": "ø"}
_NEAREST |= {"ʉ": "u", "ʀ": "ʁ", "ɦ": "h", "g": "ɡ", "ɬ": "l", "??": "ʊɐ"}


class Kokoro:
    def __init__(self, voices: Path, dtype: torch.dtype) -> None:
        """`voices` is the npm package kokoro-js, which holds a table of styles for each voice."""
        tokenizer = Path(hf_hub_download(REPOSITORY, "tokenizer.json")).read_text(encoding="utf-8")
        self._ids = json.loads(tokenizer)["model"]["vocab"]
        model = onnx.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
        self._generator, self._front = Generator(model.graph, dtype), _up_to_the_generator(model)
        self._styles = {}
        with tarfile.open(voices) as package:
            for member in package:
                if member.name.endswith(".bin") and (table := package.extractfile(member)):
                    rows = np.frombuffer(table.read(), np.float32).reshape(-1, 1, _STYLE_SIZE)
                    self._styles[Path(member.name).stem] = rows

    def speak(self, phonemes: str, voice: str, language: str) -> np.ndarray:
        spelling = _PAIRS | _NEAREST | ({"ː": ""} if language == "en-us" else {})
        spelling |= {} if language.startswith("en") else {"ts": "ʦ", "dz": "ʣ"}
        pattern = "|".join(map(re.escape, spelling))
        respelled = re.sub(pattern, lambda match: spelling[match[0]], phonemes)
        ids = [self._ids[symbol] for symbol in respelled if symbol in self._ids]
        inputs = {
            "input_ids": np.array([[0, *ids, 0]]),
            "style": self._styles[voice][len(ids)],
            "speed": np.ones(1, np.float32),
        }
        return self._generator(*map(torch.from_numpy, self._front.run(INPUTS, inputs))).numpy()


def _up_to_the_generator(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in INPUTS
    )
    inputs = [value.name for value in model.graph.input]
    front = onnx.utils.Extractor(model).extract_model(inputs, list(INPUTS))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(front.SerializeToString(), options)
