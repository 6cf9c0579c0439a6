"""No key may be accepted and then ignored: each is changed, and something must change with it."""

import json
import re
from dataclasses import fields
from functools import cache

import numpy as np
import pytest
import soundfile
import torch
from conftest import write_config
from helpers import ROOT, rows
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from TTS import train
from TTS.audio.normalization import Normalizer, Statistics
from TTS.audio.processor import AudioProcessor
from TTS.config.load import BLOCKS, parse_config
from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.errors import TTSError
from TTS.model.tacotron2 import Tacotron2
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.step import Stepper
from TTS.text.frontend import split_symbols, transcribe
from TTS.text.symbols import SymbolTable
from TTS.vocoders.griffin_lim import GriffinLim


def keys_of(section):
    for option in fields(type(getattr(Config(), section))):
        if option.name in BLOCKS:
            index = "0." if option.name == "datasets" else ""
            yield from (
                f"{option.name}.{index}{inner.name}" for inner in fields(BLOCKS[option.name])
            )
        else:
            yield "audio." * (section == "audio") + option.name


GST, FORWARD = {"use_gst": True, "gst.gst_embedding_dim": 8}, {"use_forward_attn": True}
SPEAKERS = {"use_speaker_embedding": True}
# What a key needs before it can matter.
NEEDS = {
    "transition_agent": FORWARD,
    "forward_attn_mask": FORWARD,
    "attention_heads": {"attention_type": "graves"},
    "speaker_mixing": SPEAKERS,
    "speaker_embedding_dim": SPEAKERS,
    "ddc_r": {"double_decoder_consistency": True},
    "warmup_steps": {"noam_schedule": True},
    "characters.characters": {"use_phonemes": False},
    "audio.resample": {"audio.sample_rate": 16000},
    **{key: GST | SPEAKERS for key in keys_of("model") if key.startswith("gst.")},
}
# Another value, where flipping a switch or halving a number does not give one.
VALUES = {
    "audio.preset": "hifigan",
    "audio.sample_rate": 16000,
    "audio.fft_size": 2048,
    "audio.stft_pad_mode": "constant",
    "audio.mel_fmin": 90,
    "audio.log_func": "np.log",
    "audio.log_floor": 0.1,
    "audio.band_norm": "mean",
    "audio.stats_path": "s.json",
    "audio.trim_db": 10,
    "phoneme_language": "de",
    "text_cleaner": "basic_cleaners",
    "text_rules": "mozilla_2020",
    **{
        f"characters.{key}": "#"
        for key in ("pad", "eos", "bos", "characters", "punctuations", "phonemes")
    },
    "model_size": "small",
    "encoder_dim": 8,
    "prenet_type": "bn",
    "attention_type": "graves",
    "attention_norm": "softmax",
    "speaker_mixing": "add",
    "frame_loss": "l1",
    "optimizer": "muon",
    "wd": 0.5,
    "lr_schedule": [[0, 0.5]],
    "grad_accumulation": 2,
    "precision": "bf16",
    "compute_path": "plain",
    "grad_clip": 0.01,
}
COMPUTED = [
    key for part in ("audio", "text", "model", "loss", "optimizer") for key in keys_of(part)
]
COMPUTED += ["grad_accumulation", "precision", "compute_path", "seed"]
FOR_SYNTHESIS = {"model", "stop_threshold", "prenet_dropout_at_inference", "gst.gst_style_input"}
FOR_SYNTHESIS |= {"use_external_speaker_embedding_file", "external_speaker_embedding_file"}
COMPUTED = [key for key in COMPUTED if key not in FOR_SYNTHESIS]


def heard(config, wav):
    processor, statistics = AudioProcessor(config.audio), Statistics((1.0,), (2.0,))
    mel = processor.log_mel(processor.load(wav))
    normalised = Normalizer(config.audio, statistics).normalize(mel)
    return normalised.tobytes(), GriffinLim(config.audio)(mel[:6]).tobytes()


def read(config):
    table = SymbolTable.default(config.text)
    return table.symbols, table.encode(split_symbols(transcribe("Dr. Who: 1963", config.text)))


def learned(config):
    torch.manual_seed(0)
    model = Tacotron2(config.model, num_symbols=9, num_mels=8, num_speakers=2)
    stepper, lengths = Stepper(model, config, Ranks(), torch.device("cpu")), torch.tensor([12, 9])
    batch = Batch(
        torch.randint(9, (2, 12)), lengths, torch.randn(2, 24, 8), 2 * lengths, torch.arange(2)
    )
    totals = Totals.of(2 * lengths.numpy(), lengths.numpy(), config.model.r)
    stepper.step(batch, config.model.r, totals, 1)
    stepper.step(batch, config.model.r, totals, 2)
    final = stepper.part.speaking_model.eval()
    output = final(batch.tokens, lengths, batch.mels, 2 * lengths, 2, batch.speakers)
    return [x.detach().numpy().tobytes() for x in (*output[:4], *final.parameters())]


@pytest.mark.parametrize("key", COMPUTED)
def test_a_key_changes_what_is_computed(key, tmp_path):
    swell = np.r_[np.zeros(3000), np.geomspace(0.001, 0.5, 6000)]
    soundfile.write(wav := tmp_path / "a.wav", swell * np.sin(np.arange(9000) / 9), 22050)
    base = {"model_size": "tiny", "r": 4, "lr": 0.01, "audio.griffin_lim_iters": 4} | NEEDS.get(
        key, {}
    )
    now = parse_config({}, base).to_dict()
    for part in key.split("."):
        now = (now or {}).get(part)
    if key in VALUES or now is None:
        other = VALUES.get(key, 3)
    else:
        other = not now if isinstance(now, bool) else type(now)(now / 2 or 0.1)

    def result(keys):
        config = parse_config({}, keys)
        try:
            if key.startswith("audio."):
                return heard(config, wav)
        except TTSError as error:
            return str(error)
        return read(config) if key in keys_of("text") else learned(config)

    assert result(base) == result(base) != result(base | {key: other})


RUN_KEYS = {
    "run_name": "other",
    "run_description": "Mine",
    "output_path": "elsewhere",
    "print_step": 1,
    "print_eval": True,
    "tb_plot_step": 1,
    "tb_model_param_stats": True,
    "checkpoint": False,
    "save_step": 2,
    "save_minutes": 1e-9,
    "keep_checkpoints": 2,
    "datasets.0.name": "nancy",
    "datasets.0.path": "absent",
    "datasets.0.meta_file_train": "absent.csv",
    "datasets.0.meta_file_val": "absent.csv",
    "datasets.0.speaker": "me",
    "min_seq_len": 20,
    "max_seq_len": 20,
    "min_audio_seconds": 1.2,
    "max_audio_seconds": 1.2,
    "eval_split_size": 2,
    "train_portion": 0.5,
    "eval_portion": 0.3,
    "batch_group_size": 3,
    "cache_path": "cache",
    "phoneme_cache_path": "phonemes",
    "epochs": 2,
    "batch_size": 11,
    "gradual_training": [[0, 2, 4]],
    "memory_limit_gb": 0.1,
    "num_threads": 2,
    "run_eval": False,
    "eval_every_epochs": 2,
    "eval_batch_size": 1,
    "test_delay_epochs": 5,
    "test_sentences_file": "absent.txt",
    "style_wav_for_test": "absent.wav",
    "gst.gst_style_input": {"0": 1},
    "verdict_sentences": 3,
    "alignment_due_step": 0,
    "stop_threshold": 1e-9,
    "prenet_dropout_at_inference": True,
}
RUN_NEEDS = {
    "stop_threshold": {"stop_threshold": 0.99999},
    "checkpoint": {"save_step": 1},
    "keep_checkpoints": {"save_step": 1},
    "eval_every_epochs": {"epochs": 2},
    "eval_batch_size": {"print_eval": True},
    "test_delay_epochs": {"test_delay_epochs": -1},
    "style_wav_for_test": GST,
    "gst.gst_style_input": GST | {"test_delay_epochs": -1},
}
# These need a fault, a recogniser, a GPU or several processes: the test named shows their effect.
ELSEWHERE = {
    "model": "unusable_keys_are_refused_by_name",
    "max_bad_fraction": "check_lists_every_problem_and_training_refuses_too_many",
    "num_loader_workers": "workers_live_through_every_epoch_and_stage",
    "max_bad_steps": "repeated_non_finite_steps_stop_the_run_and_name_the_clips",
    "reinit_layers": "weights_that_cannot_fit_are_refused",
    "device": "a_device_that_is_absent_is_refused",
    "distributed.backend": "two_ranks_make_one_run",
    "distributed.timeout_seconds": "however_it_ends_no_process_is_left",
    "eval_cer": "cer_can_choose_the_best_model",
    "recognizer": "cer_can_choose_the_best_model",
    "best_metric": "cer_can_choose_the_best_model",
    "use_external_speaker_embedding_file": "styles_and_speaker_vectors_from_a_file",
    "external_speaker_embedding_file": "styles_and_speaker_vectors_from_a_file",
}


@pytest.fixture(scope="module")
def trace(tmp_path_factory, corpus):
    """What a one-epoch run leaves and says, less its times and its copies of the config."""

    @cache
    def run(overrides):
        folder = tmp_path_factory.mktemp("key")
        (sentence := folder / "s.txt").write_text("Hi")
        path = write_config(
            folder,
            corpus,
            epochs=1,
            gradual_training=None,
            batch_size=4,
            test_sentences_file=sentence,
        )
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            try:
                place = train(path, overrides=json.loads(overrides)).path
            except TTSError as error:
                return str(error)
        said = re.sub(
            r"EPOCH TIME.*| -- [\d.]+ s a step.*|.* to do\n|/\S+",
            "",
            (place / "train.log").read_text("utf-8"),
        )
        board = EventAccumulator(str(place)).Reload().Tags()
        names = {
            re.sub(r"events.*|-20\d\d-[\d_-]+", "", str(p.relative_to(folder)))
            for p in folder.rglob("*")
        }
        return (
            said,
            board,
            names,
            [wav.read_bytes() for wav in place.rglob("*.wav")],
            [r["frames"] for r in rows(place)],
        )

    return lambda keys: run(json.dumps(keys))


def test_the_same_run_leaves_the_same_trace(trace):
    assert trace({}) == trace({"seed": 54321})


@pytest.mark.parametrize("key", RUN_KEYS)
def test_a_key_changes_a_run(key, trace):
    base = RUN_NEEDS.get(key, {"test_delay_epochs": -1} if "dropout" in key else {})
    assert trace(base) != trace(base | {key: RUN_KEYS[key]})


def test_a_device_that_is_absent_is_refused(trace, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "no GPU" in trace({"device": "cuda"})


def test_every_key_is_covered():
    every = {key for section in fields(Config) for key in keys_of(section.name)}
    assert every == {*COMPUTED, *RUN_KEYS, *ELSEWHERE}
    tests = "".join(path.read_text("utf-8") for path in ROOT.glob("tests/test_*.py"))
    assert all(f"def test_{name}(" in tests for name in ELSEWHERE.values())
