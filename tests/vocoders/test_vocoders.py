import json
import re

import librosa
import numpy as np
import pytest
import torch
from transformers import SpeechT5HifiGan, SpeechT5HifiGanConfig

from TTS import TTSError, Voice
from TTS.audio.processor import AudioProcessor
from TTS.config.load import parse_config
from TTS.config.schema import AudioConfig
from TTS.synthesis.render import LEAD_IN
from TTS.vocoders.loading import load_vocoder

AUDIO = AudioConfig(num_mels=20, hop_length=512)  # the tests' voice
SHAPE = {
    "upsample_rates": [16, 8, 4],
    "upsample_kernel_sizes": [32, 16, 8],
    "upsample_initial_channel": 16,
    "resblock_kernel_sizes": [3, 7],
    "resblock_dilation_sizes": [[1, 3, 5], [1, 3, 5]],
}
MELS = {"sampling_rate": 22050, "n_fft": 1024, "win_size": 1024, "hop_size": 512}
MELS |= {"num_mels": 20, "fmin": 0, "fmax": 8000}


@pytest.fixture
def reference(tmp_path):
    """transformers' generator with random weights, saved as HiFi-GAN's authors publish theirs."""
    torch.manual_seed(0)
    model = SpeechT5HifiGan(SpeechT5HifiGanConfig(model_in_dim=20, normalize_before=False, **SHAPE))
    state = {}
    for name, weight in model.named_parameters():
        weight.data.normal_(0, 0.12)
        name = re.sub("^upsampler", "ups", name)
        if name.endswith("weight"):
            state |= {
                f"{name}_v": 3 * weight.data,
                f"{name}_g": weight.data.norm(dim=(1, 2), keepdim=True),
            }
        else:
            state[name] = weight.data
    torch.save({"generator": state}, tmp_path / "g_001", _use_new_zipfile_serialization=False)
    (tmp_path / "config.json").write_text(json.dumps(MELS | SHAPE | {"resblock": "1"}))
    return model.eval().requires_grad_(False)


@pytest.mark.filterwarnings("ignore")
def test_both_formats_equal_transformers_with_decibels_converted(reference, tmp_path):
    natural = np.random.default_rng(0).uniform(-9, 1, (13, 20)).astype(np.float32)
    expected = reference(torch.from_numpy(natural)).numpy()
    assert expected.std() > 0.01
    options = {"input_names": ["mel"], "dynamic_axes": {"mel": {1: "time"}}, "dynamo": False}
    torch.onnx.export(reference, (torch.zeros(1, 5, 20),), str(tmp_path / "g.onnx"), **options)
    for name in ("g_001", "g.onnx"):
        wave = load_vocoder(tmp_path / name, None, AUDIO, "cpu")(natural * 20 / np.log(10))
        np.testing.assert_allclose(wave, expected, atol=1e-4)


def test_a_voice_speaks_through_it_and_mismatches_are_named(reference, trained, tmp_path):
    speech = Voice.load(trained.path, vocoder_path=tmp_path / "g_001").speak("Hi")
    assert len(speech.wave) == int(LEAD_IN * 22050) + 512 * len(speech.mel)
    assert not np.allclose(speech.wave, trained.voice().speak("Hi").wave)
    for changes, message in [
        ({"fmax": None, "hop_size": 256}, r"(?s)audio\.hop_length.*audio\.mel_fmax"),
        ({"upsample_rates": [16, 8]}, "fits its config"),
        ({"resblock_dilation_sizes": [[1, 3], [1, 3]]}, "its config does not"),
        ({"activation": "snakebeta"}, "BigVGAN"),
    ]:
        (tmp_path / "config.json").write_text(
            json.dumps(MELS | SHAPE | {"resblock": "1"} | changes)
        )
        with pytest.raises(TTSError, match=message):
            Voice.load(trained.path, vocoder_path=tmp_path / "g_001")


def test_the_preset_gives_the_mel_of_the_hifigan_paper():
    wave = np.random.default_rng(0).normal(0, 0.1, 256 * 20).astype(np.float32)
    padded = torch.from_numpy(np.pad(wave, 384, "reflect"))
    spectrum = torch.stft(
        padded, 1024, 256, window=torch.hann_window(1024), center=False, return_complex=True
    )
    filters = librosa.filters.mel(sr=22050, n_fft=1024, n_mels=80, fmin=0, fmax=8000)
    audio = parse_config({"audio": {"preset": "hifigan"}}).audio
    expected = np.log(np.maximum(filters @ spectrum.abs().numpy(), 1e-5)).T
    np.testing.assert_allclose(AudioProcessor(audio).log_mel(wave), expected, atol=1e-4)
    with pytest.raises(TTSError, match=r"audio\.mel_fmax must be 8000"):
        parse_config({"audio": {"preset": "hifigan", "mel_fmax": 7600}})
