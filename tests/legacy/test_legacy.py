import json
import zlib

import numpy as np
import pytest
import torch
from helpers import SHARED, needs_shared

from TTS.audio.normalization import Normalizer
from TTS.audio.processor import AudioProcessor
from TTS.config.load import load_config
from TTS.legacy.weights import convert_state_dict, rename
from TTS.model.tacotron2 import Tacotron2

CASES = ["default", "softmax", "no_location", "bn_prenet", "forward_agent", "graves", "windowing"]
CASES = [f"2020-{case}" for case in (*CASES, "speakers")]
CASES += ["2021-default", "2021-dynamic_convolution", "2021-speakers"]


def weight(key, shape):
    u = np.random.RandomState(zlib.crc32(key.encode())).uniform(-1, 1, shape)
    if key in ("embedding.weight", "speaker_embedding.weight"):
        return u
    if len(shape) > 1:
        return (8 if key.startswith("decoder.attention.v.") else 2) * u / np.prod(shape[1:]) ** 0.5
    return 1 + 0.2 * u if key.endswith(("running_var", "batch_normalization.weight")) else 0.1 * u


def test_names_are_mapped():
    assert rename("encoder.convolutions.2.convolution1d.bias") == "encoder.stack.convs.2.bias"
    assert rename("decoder.stopnet.1.linear_layer.weight") == "decoder.stopnet.weight"


@needs_shared
def test_the_mel_matches():
    audio = load_config(SHARED / "config-2020.json").audio
    processor = AudioProcessor(audio)
    mel = processor.log_mel(processor.load(SHARED / "ljspeech-32/wavs/LJ001-0002.wav"))
    expected = np.load(SHARED / "legacy-outputs/2020-mel-LJ001-0002.npy")
    np.testing.assert_allclose(Normalizer(audio).normalize(mel), expected, atol=1e-4, rtol=0)


@needs_shared
@pytest.mark.parametrize("case", CASES)
def test_the_model_matches(case):
    stored = np.load(SHARED / f"legacy-outputs/{case}.npz")
    keys = json.loads(str(stored["settings"]))
    if speakers := keys.pop("speakers", 0):
        keys |= {
            "use_speaker_embedding": True,
            "speaker_mixing": "add" if "2020" in case else "concat",
        }
    config = load_config(SHARED / "config-2020.json", keys).model
    model = Tacotron2(config, num_symbols=129, num_mels=80, num_speakers=speakers).eval()
    shapes = json.loads(str(stored["shapes"]))
    state = {key: torch.tensor(weight(key, shape)) for key, shape in shapes.items()}
    if "dynamic_convolution" in case:  # a constant, which was not drawn
        state["decoder.attention.prior"] = model.decoder.attention.prior
    model.load_state_dict(convert_state_dict(state))
    tokens, target = (torch.tensor(stored[name])[None] for name in ("tokens", "target"))
    for tuned in (False, True):
        with torch.no_grad():
            lengths = torch.tensor([23]), torch.tensor([24])
            output = model(
                tokens, lengths[0], target, lengths[1], 2, torch.tensor([1]), tuned=tuned
            )
        for name, value in zip(output._fields, output[:4], strict=False):
            tolerance = 1e-5 if name == "alignment" else 1e-4
            np.testing.assert_allclose(value[0], stored[name], atol=tolerance, rtol=0, err_msg=name)
