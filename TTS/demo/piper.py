"""Piper's published ONNX voices, as teachers."""

import json
from pathlib import Path

import numpy as np

from TTS.config.schema import TextConfig
from TTS.errors import SetupError, missing_extra
from TTS.text.frontend import transcribe

REPOSITORY = "rhasspy/piper-voices"
MODELS = {
    "ljspeech": "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
    "john": "en/en_US/john/medium/en_US-john-medium.onnx",
}


class PiperVoice:
    # Noise, length and duration noise. A steady teacher is easier to learn from than a lively one.
    scales = (0.3, 1.0, 0.1)

    def __init__(self, voice: str = "ljspeech", threads: int = 0) -> None:
        """With 0 threads it uses every core."""
        self.name = f"Piper's {Path(MODELS[voice]).stem}"
        try:
            import onnxruntime
            from huggingface_hub import hf_hub_download
        except ImportError:
            raise missing_extra("The teacher voice", "teacher") from None
        try:
            model, card = (
                hf_hub_download(REPOSITORY, MODELS[voice] + end) for end in ("", ".json")
            )
        except Exception as error:  # the hub's client raises many unrelated types
            raise SetupError(
                f"Cannot download {REPOSITORY} from huggingface.co ({error}). Check the connection."
            ) from None
        settings = json.loads(Path(card).read_text(encoding="utf-8"))
        self.sample_rate: int = settings["audio"]["sample_rate"]
        self._ids = settings["phoneme_id_map"]
        # espeak-ng's `en` is British, and some American voices were trained on its phonemes.
        language = settings["espeak"]["voice"]
        self._text = TextConfig(phoneme_language="en-gb" if language == "en" else language)
        onnxruntime.set_seed(0)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def __call__(self, text: str) -> np.ndarray:
        phonemes = transcribe(text, self._text)
        known = [symbol for symbol in phonemes if symbol in self._ids]
        ids = [i for symbol in "_".join(["^", *known, "$"]) for i in self._ids[symbol]]
        inputs = {
            "input": np.array([ids], np.int64),
            "input_lengths": np.array([len(ids)], np.int64),
            "scales": np.array(self.scales, np.float32),
        }
        return self._session.run(None, inputs)[0].ravel()
