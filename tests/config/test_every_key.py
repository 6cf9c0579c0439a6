"""No key may be accepted and then ignored.

Each key has a row here, which changes it and looks for a change in what is computed, or a test
anywhere that carries `@pytest.mark.config_key`. An error is no change, and neither is rounding.
"""

import json
from dataclasses import fields
from functools import cache

import numpy as np
import pytest
import torch
from helpers import ROOT

from TTS.audio.io import DecodedAudio
from TTS.audio.normalization import Normalizer, Statistics
from TTS.audio.processor import AudioProcessor
from TTS.config.load import BLOCKS, parse_config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.errors import DataError
from TTS.model.tacotron2 import Tacotron2
from TTS.tasks.table import TASKS
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.step import Stepper
from TTS.text.frontend import split_symbols, transcribe
from TTS.text.symbols import SymbolTable
from TTS.vocoders.griffin_lim import GriffinLim

BASE = {"model_size": "tiny", "r": 4, "lr": 0.1, "audio.griffin_lim_iters": 4}
LEAST_CHANGE = 1e-3  # as a share of a result's size; rounding is about a hundredth of that

# In each table, a key and another value for it.
AUDIO_ROWS = {
    "audio.preset": "hifigan",
    "audio.sample_rate": 16000,
    "audio.do_trim_silence": False,
    "audio.trim_db": 10,
    "audio.do_sound_norm": True,
    "audio.preemphasis": 0.9,
    "audio.fft_size": 2048,
    "audio.win_length": 512,
    "audio.hop_length": 128,
    "audio.stft_pad_mode": "constant",
    "audio.stft_center": False,
    "audio.num_mels": 40,
    "audio.mel_fmin": 90,
    "audio.mel_fmax": 4000,
    "audio.log_func": "np.log",
    "audio.spec_gain": 10,
    "audio.log_floor": 0.1,
    "audio.signal_norm": False,
    "audio.band_norm": "mean",
    "audio.stats_path": "stats.json",
    "audio.ref_level_db": 10,
    "audio.min_level_db": -50,
    "audio.max_norm": 2,
    "audio.symmetric_norm": False,
    "audio.clip_norm": False,
    "audio.power": 1,
    "audio.griffin_lim_iters": 2,
    "audio.griffin_lim_momentum": 0.5,
}
TEXT_ROWS = {
    "use_phonemes": False,
    "phoneme_language": "de",
    "text_cleaner": "basic_cleaners",
    "phoneme_stress": False,
    "enable_eos_bos_chars": True,
    "add_blank": True,
    "text_rules": "mozilla_2020",
    "characters.pad": "#",
    "characters.eos": "#",
    "characters.bos": "#",
    "characters.characters": "#",
    "characters.punctuations": "#",
    "characters.phonemes": "#",
}
LEARNING_ROWS = {
    "model_size": "small",
    "r": 2,
    "embedding_dim": 3,
    "encoder_dim": 8,
    "encoder_layers": 3,
    "prenet_dim": 3,
    "attention_rnn_dim": 3,
    "decoder_rnn_dim": 3,
    "attention_dim": 3,
    "location_filters": 3,
    "location_kernel": 3,
    "postnet_dim": 3,
    "postnet_layers": 3,
    "speaker_embedding_dim": 3,
    "prenet_type": "bn",
    "prenet_dropout": False,
    "prenet_dropout_rate": 0.25,
    "prenet_noise": 1,
    "conv_dropout_rate": 0.25,
    "rnn_dropout_rate": 0.5,
    "stopnet_dropout_rate": 0.5,
    "attention_type": "graves",
    "attention_norm": "softmax",
    "location_attn": False,
    "windowing": True,
    "use_forward_attn": True,
    "transition_agent": True,
    "forward_attn_mask": True,
    "attention_heads": 2,
    "stopnet": False,
    "separate_stopnet": False,
    "use_speaker_embedding": True,
    "speaker_mixing": "add",
    "use_gst": True,
    "gst.gst_embedding_dim": 16,
    "gst.gst_num_heads": 2,
    "gst.gst_style_tokens": 5,
    "gst.gst_use_speaker_embedding": True,
    "bidirectional_decoder": True,
    "double_decoder_consistency": True,
    "ddc_r": 3,
    "use_listener": True,
    "frame_loss": "l1",
    "loss_masking": False,
    "seq_len_norm": True,
    "decoder_loss_alpha": 0.1,
    "postnet_loss_alpha": 0.1,
    "decoder_diff_spec_alpha": 1,
    "postnet_diff_spec_alpha": 1,
    "decoder_envelope_alpha": 1,
    "decoder_ssim_alpha": 1,
    "postnet_ssim_alpha": 1,
    "decoder_listener_alpha": 5,
    "ga_alpha": 1000,
    "ga_sigma": 0.1,
    "stopnet_loss_alpha": 0.1,
    "stopnet_pos_weight": 2,
    "optimizer": "muon",
    "lr": 0.05,
    "wd": 0.5,
    "grad_clip": 0.01,
    "noam_schedule": True,
    "warmup_steps": 1,
    "lr_schedule": [[0, 0.5]],
    "ema_decay": 0.5,
    "seed": 1,
}

FORWARD_ATTENTION, SPEAKERS = {"use_forward_attn": True}, {"use_speaker_embedding": True}
STYLES = {"use_gst": True, "gst.gst_embedding_dim": 8}
# What a key needs before it can matter.
NEEDS = {
    "characters.characters": {"use_phonemes": False},
    "transition_agent": FORWARD_ATTENTION,
    "forward_attn_mask": FORWARD_ATTENTION,
    "attention_heads": {"attention_type": "graves"},
    "speaker_mixing": SPEAKERS,
    "speaker_embedding_dim": SPEAKERS,
    "ddc_r": {"double_decoder_consistency": True},
    "decoder_listener_alpha": {"use_listener": True},
    "ga_sigma": {"ga_alpha": 1000},
    "warmup_steps": {"noam_schedule": True},
    **{key: STYLES | SPEAKERS for key in LEARNING_ROWS if key.startswith("gst.")},
}


def heard(config):
    """A swelling tone's normalised mel, and the start of its Griffin-Lim copy."""
    swell = np.r_[np.zeros(3000), np.geomspace(0.001, 0.5, 6000)]
    recording = DecodedAudio((swell * np.sin(np.arange(9000) / 9)).astype(np.float32), 22050, 1)
    processor = AudioProcessor(config.audio)
    mel = processor.log_mel(processor.prepare(recording, ROOT / "tone.wav"))
    normalised = Normalizer(config.audio, Statistics((1.0,), (2.0,))).normalize(mel)
    return normalised, GriffinLim(config.audio)(mel[:6])


def read(config):
    table = SymbolTable.default(config.text)
    return table.symbols, table.encode(split_symbols(transcribe("Dr. Who: 1963", config.text)))


def learned(config, after_each_pass=lambda *_: None):
    """After two steps: the model's outputs, and how far each weight has moved."""
    torch.manual_seed(0)
    model = Tacotron2(config.model, num_symbols=9, num_mels=8, num_speakers=2)
    stepper = Stepper(model, config, Ranks(), torch.device("cpu"))
    at_first = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    generator, lengths = torch.Generator().manual_seed(0), torch.tensor([12, 9])
    tokens = torch.randint(9, (2, 12), generator=generator)
    mels = torch.randn(2, 36, 8, generator=generator)
    batch = Batch(tokens, lengths, mels, 3 * lengths, torch.arange(2))
    totals = Totals.of(3 * lengths.numpy(), lengths.numpy(), config.model.r)
    with model.register_forward_hook(after_each_pass):
        for step in (1, 2):
            assert stepper.step(batch, config.model.r, totals, step).applied
    final = stepper.learner.speaking_model.eval()
    outputs = final(tokens, lengths, mels, 3 * lengths, 2, batch.speakers)[:4]
    moved = torch.nn.utils.parameters_to_vector(final.parameters()) - at_first
    return [values.detach().numpy() for values in (*outputs, moved)]


@cache
def _result(compute, overrides):
    return compute(parse_config({}, json.loads(overrides)))


def result(compute, overrides):
    return _result(compute, json.dumps(BASE | overrides))


def differ(first, second):
    assert all(np.isfinite(values).all() for values in (*first, *second))
    return any(
        one.shape != other.shape or np.linalg.norm(one - other) > LEAST_CHANGE * np.linalg.norm(one)
        for one, other in zip(first, second, strict=True)
    )


@pytest.mark.parametrize("key", AUDIO_ROWS)
def test_a_key_changes_what_is_heard(key):
    assert differ(result(heard, {}), result(heard, {key: AUDIO_ROWS[key]}))


@pytest.mark.parametrize("key", TEXT_ROWS)
def test_a_key_changes_what_is_read(key):
    needs = NEEDS.get(key, {})
    assert result(read, needs) != result(read, needs | {key: TEXT_ROWS[key]})


@pytest.mark.parametrize("key", LEARNING_ROWS)
def test_a_key_changes_what_is_learned(key):
    needs = NEEDS.get(key, {})
    assert differ(result(learned, needs), result(learned, needs | {key: LEARNING_ROWS[key]}))


def test_neither_rounding_nor_an_unrelated_key_counts_as_a_change():
    assert not differ(result(learned, {}), result(learned, {"compute_path": "plain"}))
    assert not differ(result(heard, {}), result(heard, {"run_name": "other"}))
    assert result(read, {}) == result(read, {"run_name": "other"})


def passes(overrides):
    """For each forward pass of two steps, its number of clips and whether it was in 16 bits."""
    seen = []

    def note(_model, _inputs, prediction):
        seen.append((len(prediction.decoder), torch.is_autocast_enabled("cpu")))

    learned(parse_config({}, BASE | overrides), note)
    return seen


@pytest.mark.config_key("grad_accumulation", "precision")
def test_keys_that_change_how_a_step_is_computed_and_not_its_result():
    assert passes({}) == [(2, False)] * 2
    assert passes({"grad_accumulation": 2}) == [(1, False)] * 4
    assert passes({"precision": "bf16"}) == [(2, True)] * 2


@pytest.mark.config_key("audio.resample")
def test_another_sample_rate_is_refused_without_resampling():
    with pytest.raises(DataError, match=r"22050 Hz, not 16000\. Set audio\.resample"):
        result(heard, {"audio.sample_rate": 16000, "audio.resample": False})


def keys_of(config):
    for section in fields(config):
        prefix = f"{section.name}." if section.name in config.BLOCKS else ""
        for option in fields(getattr(config, section.name)):
            if option.name in BLOCKS:
                block = "datasets.N" if option.name == "datasets" else option.name
                yield from (f"{block}.{inner.name}" for inner in fields(BLOCKS[option.name]))
            else:
                yield prefix + option.name


def marked_keys(tests_folder):
    """pytest collects each file here, because this session may have selected only some."""
    for path in sorted(ROOT.glob("tests/**/test_*.py")):
        try:
            tests = pytest.Module.from_parent(tests_folder, path=path).collect()
        except pytest.skip.Exception:  # the file needs a package that is not installed
            continue
        for test in tests:
            for marker in test.iter_markers("config_key"):
                yield from marker.args


def test_every_key_is_covered(request):
    tests_folder = request.node.getparent(pytest.Dir)
    covered = {*AUDIO_ROWS, *TEXT_ROWS, *LEARNING_ROWS, *marked_keys(tests_folder)}
    every = {key for task in TASKS.values() for key in keys_of(task.config_type())}
    missing = sorted(every - covered)
    assert not missing, f"No row or marked test shows an effect of: {', '.join(missing)}"
