"""`tts train-vocoder`, and voices that have a vocoder."""

import json
import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from helpers import assert_same_weights, rows, stored

from TTS import Voice, export, train
from TTS.audio.processor import AudioProcessor
from TTS.config.load import load_config
from TTS.errors import CheckpointError, ConfigError
from TTS.plan.vocoder import vocoder_job
from TTS.tasks.table import run_job
from TTS.tasks.vocoder.frame_files import FrameFiles
from TTS.vocoders.griffin_lim import GriffinLim
from TTS.vocoders.source_filter.speaking import TrainedVocoder

key = pytest.mark.config_key
pytestmark = pytest.mark.slow
_MORE_THAN_ROUNDING = 1e-4  # of a loss, which another order of sums moves by about 1e-7
TINY = {
    "vocoder.size": "tiny",
    "vocoder.crop_frames": 16,
    "vocoder.epoch_steps": 3,
    "vocoder.adversarial_from_step": 3,
    "batch_size": 2,
    "epochs": 2,
    "precision": "fp32",
    "device": "cpu",
    "lr_decay_share": 0,
}


def flags(**keys):
    return [x for k, v in (TINY | keys).items() for x in ("--set", f"{k}={json.dumps(v)}")]


@pytest.fixture(scope="module")
def plain_run(trained):
    return trained.path


@pytest.fixture(scope="module")
def vocoded(tmp_path_factory, plain_run):
    """A run folder with its vocoder, which tests only read."""
    run = shutil.copytree(plain_run, tmp_path_factory.mktemp("vocoded") / "run")
    run_job(vocoder_job(run, overrides=TINY))
    return run


@pytest.fixture
def unspoken(monkeypatch):
    """Test sentences take longer than these runs do."""
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())


@pytest.fixture
def learn(plain_run, tmp_path, unspoken):
    def run(name="out", keys=None, **limits):
        return run_job(
            vocoder_job(plain_run, tmp_path / name, TINY | (keys or {}), **limits)
        ).folder

    return run


def says(path, **options):
    return Voice.load(path, overrides={"stop_threshold": 0.01}, **options).speak("Go on.").wave


@key("voice_path", "vocoder.epoch_steps", "vocoder.adversarial_from_step")
def test_it_leaves_an_ordinary_run_folder(vocoded):
    folder = vocoded / "vocoder"
    steps = rows(folder)
    assert [row["epoch"] for row in steps] == [0, 0, 0, 1, 1, 1]
    assert ["critic_loss" in row for row in steps] == [False, False, True, True, True, True]
    assert "failed" not in (folder / "train.log").read_text()
    assert 0 < rows(folder, "eval")[-1]["texture_distance"] < 10
    assert stored(folder)["config"]["voice_path"] == str(vocoded)
    assert (folder / "best_model.pth.tar").exists() and list(folder.glob("events.out.tfevents.*"))
    assert np.abs(soundfile.read(folder / "test_audios/6/TestSentence_0.wav")[0]).max() > 0.1


def test_a_voice_speaks_with_its_vocoder_unless_told_otherwise(vocoded, plain_run):
    own, plain = says(vocoded), says(plain_run)
    assert own.shape == plain.shape and not np.allclose(own, plain, atol=1e-3)
    assert np.isfinite(own).all() and np.abs(own).max() <= 1 and own[0] == own[-1] == 0
    np.testing.assert_array_equal(says(vocoded, vocoder_path="griffin_lim"), plain)
    for elsewhere in (vocoded, vocoded / "vocoder", vocoded / "vocoder/checkpoint_6.pth.tar"):
        np.testing.assert_array_equal(says(plain_run, vocoder_path=elsewhere), own)
    assert isinstance(Voice.load(vocoded / "best_model.pth.tar").vocoder, TrainedVocoder)
    assert isinstance(Voice.load(plain_run).vocoder, GriffinLim)


def test_a_checkpoint_and_its_export_keep_what_was_fitted(learn, plain_run, tmp_path):
    fitted = learn(keys={"vocoder.aspiration": 0.1}, max_steps=1)
    exported = export(plain_run, tmp_path / "voice.safetensors", vocoder_path=fitted).path
    calibration = Voice.load(plain_run, vocoder_path=fitted).vocoder.model.calibration
    assert calibration.aspiration == 0.1 and len(set(calibration.equalizer)) > 1
    assert Voice.load(exported).vocoder.model.calibration == calibration


def test_a_safetensors_export_carries_the_vocoder(vocoded, tmp_path, cli):
    cli("export", "--model_path", vocoded, "--out_path", tmp_path / "voice.safetensors")
    np.testing.assert_array_equal(says(tmp_path / "voice.safetensors"), says(vocoded))


def test_the_voices_own_test_sentences_use_it(vocoded, tmp_path, monkeypatch):
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ("Go on.",))
    run = shutil.copytree(vocoded, tmp_path / "run")
    train(continue_path=run, overrides={"epochs": 5})
    written = soundfile.read(run / f"test_audios/{stored(run)['step']}/TestSentence_0.wav")[0]
    spoken = Voice.load(run).speak("Go on.", guards=False).wave
    assert np.corrcoef(written[:20000], spoken[:20000])[0, 1] > 0.99


def test_other_mels_are_refused_by_name(vocoded, plain_run, config, learn):
    other = train(config(audio={"stft_center": False, "mel_fmax": 7000}), max_steps=1).path
    with pytest.raises(
        ConfigError, match=r"(?s)audio.stft_center is False.*audio.mel_fmax is 7000"
    ):
        Voice.load(other, vocoder_path=vocoded / "vocoder")
    with pytest.raises(ConfigError, match=r"audio\.hop_length is 512 in the voice"):
        learn(keys={"audio.hop_length": 256})
    with pytest.raises(CheckpointError, match="kind 'Tacotron2'"):
        Voice.load(plain_run, vocoder_path=plain_run)
    with pytest.raises(CheckpointError, match="kind 'vocoder'"):
        Voice.load(vocoded / "vocoder")


def test_a_stopped_run_with_a_damaged_cache_ends_with_the_same_weights(vocoded, learn):
    learn(max_steps=4)
    cached = list(Path(os.environ["XDG_CACHE_HOME"]).glob("*/waves-*/*/*.f16"))
    assert cached
    for file in cached:
        file.write_bytes(bytes(file.stat().st_size))
    assert_same_weights(stored(learn()), stored(vocoded / "vocoder"))


def test_waves_and_mels_are_trimmed_alike(plain_run, tmp_path, cli, unspoken):
    cache = tmp_path / "cache"
    keys = flags(**{"audio.trim_db": 20, "cache_path": str(cache), "run_eval": False})
    common = ("--model_path", plain_run, "--out_path", tmp_path / "out", "--max_steps", 1)
    cli("train-vocoder", *common, *keys)
    audio = load_config(plain_run / "config.json", {"audio.trim_db": 20}).audio
    processor, usual = AudioProcessor(audio), AudioProcessor(replace(audio, trim_db=60))
    clips = sorted(Path(stored(plain_run)["config"]["datasets"][0]["path"]).glob("wavs/*"))
    assert any(len(processor.load(clip)) < len(usual.load(clip)) for clip in clips)
    (waves,) = cache.glob("waves-*")
    tables = FrameFiles(waves, audio.hop_length + 2)
    learned = [tables.read(file.stem)[:, :-2].ravel() for file in waves.glob("*/*.f16")]
    for clip in clips:
        wave = np.pad(processor.load(clip), audio.hop_length // 2 * audio.stft_center)
        frames = len(processor.log_mel(processor.load(clip)))
        same_length = [one for one in learned if len(one) == frames * audio.hop_length]
        assert any(np.allclose(one[:2000], wave[:2000], atol=1e-3) for one in same_length)


def test_a_voice_that_has_trained_on_loses_its_old_predictions(plain_run, tmp_path, unspoken):
    run, cache = shutil.copytree(plain_run, tmp_path / "run"), tmp_path / "cache"

    def predictions_after(steps):
        keys = TINY | {"cache_path": str(cache), "run_eval": False}
        run_job(vocoder_job(run, overrides=keys, max_steps=steps))
        return set(cache.glob("predictions-*/*/*/*.f16"))

    first = predictions_after(1)
    train(continue_path=run, overrides={"epochs": 5, "test_delay_epochs": 99})
    second = predictions_after(2)
    assert len(first) == len(second) == 14 and not first & second


def test_two_ranks_resume_exactly(plain_run, tmp_path, cli):
    def run(name, *more):
        common = ("--model_path", plain_run, "--out_path", tmp_path / name, "--nproc", 2)
        cli("train-vocoder", *common, *flags(run_eval=False), *more)
        return stored(tmp_path / name)

    whole = run("run", "--set", "save_step=4")
    assert rows(tmp_path / "run")[0]["frames"] == 2 * 2 * 16
    for later in ("checkpoint_6.pth.tar", "best_model.pth.tar"):
        (tmp_path / "run" / later).unlink()
    assert_same_weights(run("run"), whole)


def test_it_learns_the_pitch_and_the_spectrum(learn):
    keys = {"batch_size": 8, "lr": 0.02, "vocoder.adversarial_from_step": 999, "epochs": 20}
    steps = rows(learn(keys=keys | {"vocoder.predicted_share": 0, "eval_every_epochs": 99}))
    for name, share in {"pitch_loss": 0.7, "mel_loss": 0.85}.items():
        first, last = (np.mean([row[name] for row in part]) for part in (steps[:5], steps[-5:]))
        assert last < share * first, name


@key("vocoder.adversarial_weight", "vocoder.predicted_share", "vocoder.blur")
@key("vocoder.crop_frames", "vocoder.waveform_critics", "vocoder.size")
@pytest.mark.parametrize(
    "change",
    [
        {"vocoder.adversarial_weight": 5},
        {"vocoder.predicted_share": 0},
        {"vocoder.blur": 0},
        {"vocoder.crop_frames": 200},  # longer than any clip
        {"vocoder.waveform_critics": True},
        {"vocoder.size": "small"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_each_key_changes_what_is_learned(vocoded, learn, change):
    changed, usual = rows(learn(keys=change, max_steps=3))[-1], rows(vocoded / "vocoder")[2]
    assert np.isfinite(changed["loss"])
    assert changed["loss"] != pytest.approx(usual["loss"], rel=_MORE_THAN_ROUNDING)


def test_what_cannot_be_done_is_refused_and_loses_nothing(vocoded, plain_run, tmp_path, cli):
    def refusal(*arguments):
        return cli("train-vocoder", *arguments, status=2).err

    (tmp_path / "notes.txt").write_text("mine")
    assert "holds other files" in refusal("--model_path", plain_run, "--out_path", tmp_path)
    assert "kind 'Tacotron2'" in refusal("--model_path", vocoded, "--out_path", plain_run)
    alone = shutil.copy(plain_run / "best_model.pth.tar", tmp_path)
    assert "Give --out_path" in refusal("--model_path", alone)
    run = shutil.copytree(vocoded, tmp_path / "run")
    assert "vocoder.size" in refusal("--model_path", run, "--set", "vocoder.size=large")
    assert "num_loader_workers" in refusal("--model_path", run, "--set", "num_loader_workers=2")
    torch.testing.assert_close(
        stored(run / "vocoder")["model"], stored(vocoded / "vocoder")["model"]
    )
