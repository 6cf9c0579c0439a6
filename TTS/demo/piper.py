"""The teacher: Piper's en_US-ljspeech-medium, a published ONNX voice."""

import json
from pathlib import Path

import numpy as np

from TTS.config.schema import TextConfig
from TTS.errors import SetupError, missing_extra
from TTS.text.frontend import transcribe

REPOSITORY = "rhasspy/piper-voices"
MODEL = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


class PiperVoice:
    name = "Piper's en_US-ljspeech-medium"

    # Noise, length and duration noise. A steady teacher is easier to learn from than a lively one.
    scales = (0.3, 1.0, 0.1)

    def __init__(self) -> None:
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
        except ImportError:
            raise missing_extra("The teacher voice", "teacher") from None
        try:
            model, card = (hf_hub_download(REPOSITORY, MODEL + end) for end in ("", ".json"))
        except Exception as error:  # the hub's client raises many unrelated types
            raise SetupError(
                f"Cannot download {REPOSITORY} from huggingface.co ({error}). Check the connection."
            ) from None
        settings = json.loads(Path(card).read_text(encoding="utf-8"))
        self.sample_rate: int = settings["audio"]["sample_rate"]
        self._ids = settings["phoneme_id_map"]
        onnxruntime.set_seed(0)
        self._session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])

    def __call__(self, text: str) -> np.ndarray:
        # Despite its name, this voice was trained on espeak-ng's British phonemes.
        phonemes = transcribe(text, TextConfig(phoneme_language="en-gb"))
        known = [symbol for symbol in phonemes if symbol in self._ids]
        ids = [i for symbol in "_".join(["^", *known, "$"]) for i in self._ids[symbol]]
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(self.scales, np.float32),
        }
        return self._session.run(None, inputs)[0].ravel()
