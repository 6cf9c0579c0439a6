"""Keys that choose a run's clips, and what it saves and says. Each has an effect of its own."""

import re
import shutil

import numpy as np
import pytest
import torch
from helpers import rows
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from TTS import Voice, train
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus, seconds
from TTS.errors import TTSError
from TTS.evaluation.verdict import FreeRunning

key = pytest.mark.config_key
STEPS_OF_FOUR = {"gradual_training": None, "batch_size": 4}  # four steps, if no clip is held out


@pytest.fixture
def clips(config):
    return lambda **keys: read_corpus(load_config(config(**keys)))


def texts(clips):
    return [clip.entry.text for clip in clips]


def saved_steps(run):
    return [int(re.search(r"\d+", path.name)[0]) for path in run.checkpoints]


@key("datasets.N.path", "datasets.N.meta_file_train", "datasets.N.meta_file_val")
@key("datasets.N.name", "datasets.N.speaker")
def test_a_dataset_is_read_as_its_keys_say(clips, corpus, tmp_path):
    data = shutil.copytree(corpus / "wavs", tmp_path / "data" / "wavs").parent
    first, second = (path.name for path in sorted(data.glob("wavs/*"))[:2])
    (data / "a.txt").write_text(f'( {first} "To learn." )')
    (data / "b.txt").write_text(f'( {second} "To test." )')
    (data / "wavs").rename(data / "wavn")
    lists = {"meta_file_train": "a.txt", "meta_file_val": "b.txt"}
    found = clips(datasets=[{"name": "nancy", "path": data, "speaker": "me", **lists}])
    assert (texts(found.train), texts(found.eval)) == (["To learn."], ["To test."])
    assert found.train[0].entry.speaker == "me"


@key("min_seq_len", "max_seq_len", "min_audio_seconds", "max_audio_seconds")
@pytest.mark.parametrize(("unit", "limit"), [("seq_len", 20), ("audio_seconds", 1.2)])
def test_length_limits_leave_clips_out(clips, config, unit, limit):
    settings = load_config(config())

    def lengths(**keys):
        return sorted(
            len(clip.entry.text) if unit == "seq_len" else seconds(clip.mel, settings)
            for clip in clips(**keys).clips
        )

    every = lengths()
    assert every[0] < limit < every[-1]
    assert lengths(**{f"min_{unit}": limit}) == [each for each in every if each >= limit]
    assert lengths(**{f"max_{unit}": limit}) == [each for each in every if each <= limit]


@key("eval_split_size", "train_portion", "eval_portion")
def test_shares_of_the_clips(clips):
    whole, part = (
        clips(eval_split_size=4),
        clips(eval_split_size=4, train_portion=0.5, eval_portion=0.25),
    )
    assert (len(whole.train), len(whole.eval), len(part.train), len(part.eval)) == (10, 4, 5, 1)


@key("cache_path", "phoneme_cache_path")
def test_caches_go_where_they_are_told(clips, tmp_path):
    clips(cache_path=tmp_path / "mels", phoneme_cache_path=tmp_path / "phonemes")
    for name in ("mels", "phonemes"):
        assert any(path.is_file() for path in (tmp_path / name).rglob("*"))


@key("stop_threshold", "prenet_dropout_at_inference")
def test_keys_of_synthesis(trained):
    def mel(seed=0, **overrides):
        voice = Voice.load(trained.path, overrides=overrides)
        return voice.speak("Hi.", seed=seed, guards=False).mel

    assert len(mel(stop_threshold=1e-9)) < len(mel(stop_threshold=0.99999))
    assert np.array_equal(mel(seed=0)[:3], mel(seed=1)[:3])
    first, second = (mel(seed, prenet_dropout_at_inference=True)[:9] for seed in (0, 1))
    assert np.abs(first - second).max() > 1e-3


@key("device")
def test_a_device_that_is_absent_is_refused(config, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(TTSError, match="no GPU"):
        train(config(device="cuda"))


@key("run_name", "output_path", "run_description", "print_step", "print_eval", "eval_batch_size")
@key("tb_plot_step", "tb_model_param_stats", "alignment_due_step")
@pytest.mark.slow
@pytest.mark.parametrize("changed", [False, True])
def test_keys_of_reporting(config, tmp_path, changed):
    keys = {
        "run_name": "other",
        "output_path": tmp_path / "elsewhere",
        "run_description": "Mine",
        "print_step": 1,
        "print_eval": True,
        "eval_batch_size": 1,
        "tb_plot_step": 1,
        "tb_model_param_stats": True,
        "alignment_due_step": 0,
    }
    run = train(config(epochs=1, **(keys if changed else {}))).path
    said, board = (run / "train.log").read_text("utf-8"), EventAccumulator(str(run)).Reload().Tags()
    effects = {
        "run_name": run.name.startswith("other-"),
        "output_path": run.parent.name == "elsewhere",
        "run_description": any("description" in tag for tag in board["tensors"]),
        "print_step": said.count("--> STEP") == 3,
        "print_eval": "EVAL BATCH" in said,
        "eval_batch_size": "EVAL BATCH: 3/3" in said,
        "tb_plot_step": "TrainIterStats/loss" in board["scalars"],
        "tb_model_param_stats": bool(board["histograms"]),
        "alignment_due_step": "Attention is overdue" in said,
    }
    assert effects == dict.fromkeys(keys, changed)


@key("save_step", "checkpoint", "save_minutes", "keep_checkpoints")
@pytest.mark.parametrize(
    ("keys", "steps"),
    [
        ({"save_step": 2}, [2, 4]),
        ({"save_step": 2, "checkpoint": False}, [4]),
        ({"save_minutes": 1e-9}, [1, 2, 3, 4]),
        ({"save_minutes": 1e-9, "keep_checkpoints": 2}, [3, 4]),
    ],
)
def test_keys_of_saving(config, keys, steps):
    assert saved_steps(train(config(epochs=1, run_eval=False, **keys))) == steps


@key("epochs", "batch_size", "gradual_training", "batch_group_size", "run_eval")
def test_keys_of_the_schedule(config):
    def run(**keys):
        return train(config(run_eval=False, **keys)).path

    plain = run(epochs=2, **STEPS_OF_FOUR)
    assert [row["epoch"] for row in rows(plain)] == [0] * 4 + [1] * 4 and not rows(plain, "eval")
    staged = rows(run(epochs=2, gradual_training=[[0, 5, 14], [1, 2, 7]]))
    assert [row["r"] for row in staged] == [5, 2, 2]
    mixed = rows(run(epochs=1, batch_group_size=3, **STEPS_OF_FOUR))
    assert {row["frames"] for row in mixed} != {row["frames"] for row in rows(plain)[:4]}


@key("eval_every_epochs", "test_delay_epochs", "test_sentences_file", "verdict_sentences")
@key("num_threads")
@pytest.mark.slow
def test_keys_of_evaluation(config, tmp_path, monkeypatch):
    measure, seen = FreeRunning.measure, []

    def spy(decodings, frames):
        seen.append({"sentences": len(decodings), "threads": torch.get_num_threads()})
        return measure(decodings, frames)

    monkeypatch.setattr(FreeRunning, "measure", spy)
    (sentences := tmp_path / "s.txt").write_text("Hi.")
    keys = {"eval_every_epochs": 2, "test_delay_epochs": 2, "verdict_sentences": 2}
    keys |= {"gradual_training": None, "batch_size": 11, "num_threads": 3}
    run = train(config(epochs=4, test_sentences_file=sentences, **keys)).path
    assert [row["step"] for row in rows(run, "eval")] == [2, 4]
    assert seen == [{"sentences": 2, "threads": 3}] * 2
    spoken = {path.parent.name: path.read_text() for path in run.glob("test_audios/*/*.txt")}
    assert spoken == {"4": "Hi."}


@key("style_wav_for_test", "gst.gst_style_input")
@pytest.mark.slow
def test_test_sentences_take_the_style_that_is_named(config, corpus, tmp_path):
    (sentences := tmp_path / "s.txt").write_text("Hi.")
    keys = {"use_gst": True, "test_sentences_file": sentences, "test_delay_epochs": -1}
    path = config(epochs=1, run_eval=False, gst={"gst_embedding_dim": 8}, **keys)

    def spoken(overrides):
        (wav,) = train(path, overrides=overrides).path.glob("test_audios/*/*.wav")
        return wav.read_bytes()

    usual = spoken({})
    assert spoken({"style_wav_for_test": str(min(corpus.glob("wavs/*")))}) != usual
    assert spoken({"gst.gst_style_input": {"0": 1}}) != usual
    assert spoken({}) == usual
