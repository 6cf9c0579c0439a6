"""Checkpoints as other trainers wrote them, made here with tiny widths."""

import collections
import re
import sys
import types
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import rows, stored

from TTS import TTSError, Voice, train
from TTS.config.load import parse_config
from TTS.config.schema import TextConfig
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
    with pytest.raises(TTSError, match="--config_path"):
        Voice.load(path)
    voice = Voice.load(path, config_path=settings)
    era = voice.spec.config
    assert (voice.r, era.model.stop_threshold, era.audio.stft_pad_mode) == (2, 0.7, "constant")
    ((line,),) = voice.script.sentences("Be a voice: 1963")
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
    with pytest.raises(TTSError, match="--restore_path"):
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
    assert next(voice.script.sentences("b a"))[0].tokens == [2, 3, 5, 3, 8, 3, 4, 3, 7, 3, 1]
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
        ("coqui", "café, two dollars fifty cents in nineteen oh five a&b"),
    ],
)
def test_each_era_cleans_text_its_own_way(era, cleaned):
    config = TextConfig(
        text_rules=era, text_cleaner="english_cleaners", use_phonemes=False, phoneme_language="en"
    )
    assert clean_as_then("Café: $2.50 in 1905 (a&b)", config) == cleaned
    assert transcribe("see", TextConfig(text_rules=era)).endswith(" ") == (era != "coqui")
