"""Checkpoints as other trainers wrote them, made here with tiny widths."""

import collections
import json
import re
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import rows, stored

from TTS import TTSError, Voice, train
from TTS.checkpoint.opening import open_weights
from TTS.config.load import load_config, parse_config
from TTS.config.schema import TextConfig
from TTS.legacy.weights import convert_state_dict
from TTS.model.tacotron2 import Tacotron2
from TTS.text.frontend import transcribe
from TTS.text.legacy_cleaners import clean_as_then

OLD_NAMES = [
    (r"stack\.", ""),
    (r"convs\.(\d)", r"convolutions.\1.convolution1d"),
    (r"norms\.(\d)", r"convolutions.\1.batch_normalization"),
    (r"prenet\.layers\.(\d)", r"prenet.linear_layers.\1.linear_layer"),
    ("projection", "linear_projection.linear_layer"),
    ("stopnet", "stopnet.1.linear_layer"),
    ("query", "query_layer.linear_layer"),
    (r"\.key", ".inputs_layer.linear_layer"),
    ("score", "v.linear_layer"),
    ("location_conv", "location_layer.location_conv1d"),
    ("location_dense", "location_layer.location_dense.linear_layer"),
    ("agent", "ta"),
]
AUDIO = {"num_mels": 20, "hop_length": 512, "griffin_lim_iters": 2}


def old_state(symbols=129, speakers=0, **keys):
    config = parse_config({"model_size": "tiny", "r": 5} | keys).model
    model, state = Tacotron2(config, num_symbols=symbols, num_mels=20, num_speakers=speakers), {}
    for name, tensor in model.state_dict().items():
        for pattern, replacement in OLD_NAMES:
            name = re.sub(pattern, replacement, name)
        state[name] = tensor
    return state


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a checkpoint with Mozilla's pickled optimiser object in it."""

    def run(state, zipped=True, package="TTS", **more):
        name = f"{package}.utils.radam"
        module = types.ModuleType(name)
        module.RAdam = type("RAdam", (), {"__module__": name})
        optimizer = module.RAdam()
        weight = torch.nn.Parameter(torch.ones(2))
        optimizer.state = collections.defaultdict(dict, {weight: {"step": 3}})
        content = {"model": state, "step": 40, "r": 2, "optimizer_st": optimizer}
        (path := tmp_path / "old/checkpoint_40.pth.tar").parent.mkdir(exist_ok=True)
        with monkeypatch.context() as patch:
            for part in (package, f"{package}.utils", name):
                patch.setitem(sys.modules, part, module)
            content |= {"model_loss": np.float64(0.5)} | more
            torch.save(content, path, _use_new_zipfile_serialization=zipped)
        return path

    return run


@pytest.mark.parametrize("zipped", [False, True])
def test_a_2020_checkpoint_speaks_and_trains_on_in_its_era(save, config, cli, tmp_path, zipped):
    path = save(state := old_state(), zipped)
    settings = config(audio={"num_freq": 513})
    with pytest.raises(TTSError, match="`config_path`"):
        Voice.load(path)
    voice = Voice.load(path, config_path=settings)
    era = voice.spec.config
    assert (voice.r, era.model.stop_threshold, era.audio.stft_pad_mode) == (2, 0.7, "constant")
    ((line,),) = voice.tokenizer.sentences("Be a voice: 1963")
    assert "".join(line.symbols).startswith("biː ɐ vɔɪs wʌn θaʊzənd")
    cli(
        "synthesize",
        "--model_path",
        path,
        "--config_path",
        settings,
        "--text=Hi",
        "--out_path",
        tmp_path,
    )
    run = train(settings, restore_path=path, max_steps=41)
    assert [(row["step"], row["r"]) for row in rows(run.path)] == [(41, 3)]
    assert torch.equal(
        stored(run.path, 40)["model"]["embedding.weight"][:129], state["embedding.weight"]
    )
    assert run.voice().spec.config.text == era.text
    assert (
        stored(train(settings, finetune_path=path, max_steps=1).path)["config"]["stop_threshold"]
        == 0.7
    )


@pytest.mark.slow
@pytest.mark.config_key("voice_config_path")
def test_a_2020_checkpoint_gets_a_vocoder_of_its_own(save, config, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())
    path, out = save(old_state()), tmp_path / "vocoder"
    settings = config(audio={"num_freq": 513, "preemphasis": 0.98})
    voice = ("--model_path", path, "--config_path", settings)
    cli("train-vocoder", *voice, "--out_path", out, "--max_steps=2", "--set=vocoder.size=tiny")
    assert [file.name for file in path.parent.iterdir()] == [path.name]
    own, plain = (
        Voice.load(path, config_path=settings, vocoder_path=vocoder).speak("Hi").wave
        for vocoder in (out, None)
    )
    assert own.shape == plain.shape and not np.allclose(own, plain, atol=1e-3)


def test_a_2021_run_folder_with_speakers_and_statistics(save, config, tmp_path):
    path = save(
        old_state(speakers=2, use_speaker_embedding=True), package="mozilla_voice_tts", scaler=None
    )
    settings = config(
        use_speaker_embedding=True, audio={"stats_path": "/elsewhere/scale_stats.npy"}
    )
    settings.rename(path.with_name("config.json"))
    path.with_name("speakers.json").write_text('{"zoe": 1, "al": 0}')
    statistics = {
        "mel_mean": np.arange(20.0),
        "mel_std": np.ones(20, np.float32),
        "audio_config": AUDIO,
    }
    np.save(path.with_name("scale_stats.npy"), statistics)
    voice, before = Voice.load(path.parent), set(path.parent.iterdir())
    assert (voice.speakers, voice.spec.statistics.mean[7]) == (("al", "zoe"), 7)
    assert (voice.spec.config.text.text_rules, voice.spec.config.model.stop_threshold) == (
        "mozilla_2021",
        0.5,
    )
    assert voice.speak("Hi", speaker="zoe").wave.any()
    with pytest.raises(TTSError, match="`restore_path`"):
        train(continue_path=path.parent)
    assert set(path.parent.iterdir()) == before
    np.save(path.with_name("scale_stats.npy"), statistics | {"audio_config": {"mel_fmax": 7000}})
    with pytest.raises(TTSError, match="mel_fmax"):
        Voice.load(path)


def test_what_mozilla_ignored_does_not_block_an_import(save, config):
    path, settings = save(old_state()), config(use_gst=True, seq_len_norm=True, loss_masking=False)
    settings.write_text(settings.read_text().replace("{", '{"r": 9, "batch_sise": 1,', 1))
    assert Voice.load(path, config_path=settings).speak("Hi").wave.any()


def test_fine_tuning_into_another_language_uses_todays_text_rules(save, config):
    config().rename((path := save(old_state())).with_name("config.json"))
    run = train(config(phoneme_language="de"), finetune_path=path, max_steps=1)
    assert stored(run.path)["config"]["text_rules"] is None


def test_a_coqui_checkpoint_brings_its_own_config(save):
    table = {"pad": "<PAD>", "eos": "<EOS>", "bos": "<BOS>", "blank": "<BLNK>"}
    table |= {"characters": "cab", "punctuations": ". "}
    own = {"model": "tacotron2", "model_size": "tiny", "lr_scheduler": "NoamLR", "audio": AUDIO}
    own |= {
        "use_phonemes": False,
        "characters": table,
        "add_blank": True,
        "max_text_len": float("inf"),
    }
    own |= {"enable_eos_bos_chars": True, "attention_win": True, "r": 5}
    voice = Voice.load(save(old_state(9), config=own, r=None))
    assert next(voice.tokenizer.sentences("b a"))[0].tokens == [2, 3, 5, 3, 8, 3, 4, 3, 7, 3, 1]
    assert (voice.r, voice.spec.config.audio.log_floor, voice.spec.config.model.windowing) == (
        5,
        1e-8,
        True,
    )
    with pytest.raises(TTSError, match="gruut"):
        Voice.load(save(old_state(9), config=own | {"use_phonemes": True, "phonemizer": "gruut"}))


def test_nothing_is_half_loaded_and_no_other_object_is_built(save, config, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    with pytest.raises(TTSError, match=r"embedding.weight: \(130, 32\)"):
        Voice.load(save(old_state(130)), config_path=config())
    with pytest.raises(TTSError, match="pickled object"):
        Voice.load(save(old_state(), zipped=False, extra=Trap()), config_path=config())
    np.save(tmp_path / "stats.npy", {"mel_mean": Trap()})
    with pytest.raises(TTSError, match="pickled object"):
        train(config(audio={"stats_path": tmp_path / "stats.npy"}))
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    ("era", "cleaned"),
    [
        ("mozilla_2020", "cafe two dollars, fifty cents in one thousand nine hundred five aandb"),
        ("mozilla_2021", "cafe, two dollars fifty cents in nineteen oh five a and b"),
        ("coqui_0.27", "café, two dollars fifty cents in nineteen oh five a and b"),
        ("coqui", "café, two dollars fifty cents in nineteen oh five a&b"),
    ],
)
def test_each_era_cleans_text_its_own_way(era, cleaned):
    config = TextConfig(
        text_rules=era, text_cleaner="english_cleaners", use_phonemes=False, phoneme_language="en"
    )
    assert clean_as_then("Café: $2.50 in 1905 (a&b)", config) == cleaned
    assert transcribe("see", TextConfig(text_rules=era)).endswith(" ") == era.startswith("mozilla")


@pytest.mark.parametrize(("era", "cleaned"), [("2020", "five"), ("2021", "minus five")])
def test_mozilla_read_a_minus_from_2021(era, cleaned):
    assert clean_as_then("-5", TextConfig(text_rules=f"mozilla_{era}")) == cleaned


NO_MARKS = {"pad": "", "eos": "", "bos": "", "punctuations": "", "phonemes": "", "is_sorted": False}
COQUI = {"model": "Tacotron2", "model_size": "tiny", "r": 5, "audio": AUDIO, "use_phonemes": False}
COQUI |= {"characters": NO_MARKS | {"characters": "_-!'. abcdefghijklmnopqrstuvwxyz"}}
COQUI |= {"text_cleaner": "english_cleaners"}


def tokens(voice, text):
    return next(voice.tokenizer.sentences(text, guarded=False))[0].tokens


@pytest.mark.parametrize(
    ("keys", "spoken"),
    [
        ({}, "mister a and b!"),
        ({"languages": []}, "mr. ab!"),  # version 0.28
        ({"languages": [], "datasets": [{"language": "en"}]}, "mister a and b!"),
    ],
)
def test_a_coqui_table_without_marks_keeps_its_ids(save, keys, spoken):
    voice = Voice.load(save(old_state(32), config=COQUI | keys))
    assert tokens(voice, "Mr. A&B!") == list(map(COQUI["characters"]["characters"].index, spoken))


@pytest.mark.slow
def test_such_a_model_is_fine_tuned_with_its_rows_in_place(save, config):
    path = save(state := old_state(32), config=COQUI)
    run = train(config(lr=1e-9), finetune_path=path, max_steps=1)
    rows_now = stored(run.path)["model"]["embedding.weight"]
    torch.testing.assert_close(rows_now[:32], state["embedding.weight"])
    assert tokens(run.voice(), "a!") == [6, 2]


def test_a_coqui_config_trains_a_new_model(tmp_path, caplog):
    caplog.set_level("INFO")
    keys = {
        "model": "tacotron2",
        "optimizer": "AdamW",
        "optimizer_params": {"betas": [0.9, 0.998], "weight_decay": 0.01},
        "lr_scheduler": "NoamLR",
        "lr_scheduler_params": {"warmup_steps": 90},
        "scheduler_after_epoch": False,
        "use_phonemes": True,
        "phonemizer": "gruut",
        "phoneme_language": "de",
        "max_text_len": float("inf"),
        "eval_split_size": 0.01,
        "characters": {"pad": "<PAD>", "eos": "<EOS>", "bos": "<BOS>", "blank": "<BLNK>"},
        "datasets": [{"formatter": "thorsten", "path": "x", "meta_file_val": "", "language": ""}],
    }
    (path := tmp_path / "config.json").write_text(json.dumps(keys))
    config = load_config(path)
    optimizer = config.optimizer
    assert (optimizer.optimizer, optimizer.wd, optimizer.warmup_steps) == ("adamw", 0.01, 90)
    assert (config.data.datasets[0].name, config.text.text_rules) == ("thorsten", None)
    assert "no effect: phonemizer, eval_split_size, optimizer_params.betas." in caplog.text
    path.write_text('{"lr_scheduler": [[0, 1]]}')  # a slip in one of ours
    with pytest.raises(TTSError, match="Did you mean lr_schedule"):
        load_config(path)


def test_a_published_german_config_loads_with_notes(save, config, caplog):
    caplog.set_level("INFO")
    keys = {"text_cleaner": "german_phoneme_cleaners", "phoneme_language": "de"}
    settings = config(audio={"num_freq": 1025, "fft_size": 1024}, use_phonemes=False, **keys)
    imported = open_weights(save(old_state(181)), settings).spec.config
    assert "stands in for it" in caplog.text and "disagrees with fft_size" in caplog.text
    for loaded in (imported, load_config(settings)):
        assert (loaded.audio.fft_size, loaded.audio.stft_pad_mode) == (1024, "reflect")
        assert transcribe("Nur 3 Tage.", loaded.text) == "nur drei tage."


@pytest.mark.parametrize(("mixing", "era"), [("add", "mozilla_2020"), ("concat", "mozilla_2021")])
@pytest.mark.parametrize("audio", [{"fft_size": 1024}, {"num_freq": 513}])
def test_the_shapes_decide_the_era(save, config, mixing, era, audio):
    path = save(old_state(speakers=2, use_speaker_embedding=True, speaker_mixing=mixing))
    loaded = open_weights(path, config(use_speaker_embedding=True, audio=audio)).spec.config
    assert (loaded.text.text_rules, loaded.model.speaker_mixing) == (era, mixing)


def test_a_style_that_was_added_gives_the_same_frames_when_joined(save, config):
    keys = {"use_forward_attn": True, "transition_agent": True}
    gst = {"gst_embedding_dim": 32, "gst_num_heads": 2}
    style = Tacotron2(
        parse_config({"model_size": "tiny", "use_gst": True, "gst": gst}).model,
        num_symbols=129,
        num_mels=20,
    ).style
    state = old_state(**keys)
    own = {k: v for k, v in style.state_dict().items() if not k.startswith("usual")}
    path = save(state | {f"gst_layer.encoder.{name}": tensor for name, tensor in own.items()})
    imported = open_weights(path, config(use_gst=True, audio={"fft_size": 1024}, **keys))
    joined = imported.spec.new_model().eval()
    joined.load_state_dict(imported.model)

    # A model that adds its speaker's vector stands in for one that adds its style's.
    keys |= {"model_size": "tiny", "r": 5, "use_speaker_embedding": True, "speaker_mixing": "add"}
    added = Tacotron2(parse_config(keys).model, num_symbols=129, num_mels=20, num_speakers=1).eval()
    mels, frames = torch.randn(1, 20, 20), torch.tensor([20])
    batch = (torch.arange(3, 12)[None], torch.tensor([9]), mels, frames, 5)
    with torch.no_grad():
        vector = 5 * joined.style(mels, frames, None)
        joined.style.value.weight *= 5
        added.load_state_dict(convert_state_dict(state) | {"speaker_embedding.weight": vector})
        torch.testing.assert_close(joined(*batch)[0], added(*batch, torch.tensor([0]))[0])
