import dataclasses
import json
import sys

import pytest
from helpers import ROOT, SHARED, needs_shared

from TTS.config.load import load_config, parse_config, parse_overrides
from TTS.config.render import commented, reference
from TTS.config.syntax import read_document
from TTS.errors import ConfigError


@pytest.fixture
def load(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "c.json").write_bytes(text.encode(encoding))
        return load_config(tmp_path / "c.json")

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_comments_trailing_commas_and_encodings(load, encoding):
    text = '{\r\n// one\r\n"run_name": "a//b #ʃ", # two\r\n"epochs": 1e2,\r\n}// end'
    config = load(text, encoding)
    assert (config.run.run_name, config.training.epochs) == ("a//b #ʃ", 100)


def test_a_config_extends_a_recipe_and_its_own_keys_hold(load):
    config = load('{"extends": "standard", "batch_size": 8, "audio": {"trim_db": 30}}')
    assert config.optimizer.optimizer == "muon" and config.model.model_size == "standard"
    assert (config.audio.trim_db, config.audio.band_norm) == (30, "mean_std")
    assert {size for _, _, size in config.training.gradual_training} == {8}
    with pytest.raises(ConfigError, match=r"c.json:2: extends.*small, standard"):
        load('{\n"extends": "../big"}')


def test_a_batch_size_from_set_reaches_the_schedule():
    keys = {"r": 5, "gradual_training": [[0, 5, 32], [9, 2, 16]]}
    assert parse_config(keys, {"batch_size": 4}).training.gradual_training == ((0, 5, 4), (9, 2, 4))


def test_commentjson_reads_configs_and_without_it_they_read_the_same(monkeypatch):
    commentjson = pytest.importorskip("commentjson")
    loads, results = commentjson.loads, []
    monkeypatch.setattr(
        commentjson, "loads", lambda text: results.append(loads(text)) or results[0]
    )
    values = read_document(ROOT / "config.json").values
    assert values is results[0]
    monkeypatch.setitem(sys.modules, "commentjson", None)
    assert read_document(ROOT / "config.json").values == values and len(results) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{\n// c\n"r": 2\n"lr": 1}', r"c.json:4:1: .*comma"),
        ('{\n"output_path": "C:\\Users"}', r"c.json:2:.*doubled backslashes"),
        ('{\n"output_path": "D:\\new\\train"}', r"c.json:2: output_path.*control character"),
        ("{/* c */}", r"c.json:1:2: .*start with //"),
        ("{“r”: 2}", "straight double quotes"),
        ('{"r": 2,\n"r": 3}', r"c.json:2: r is also on line 1"),
        ('{"run_name": "a\\\nb",\n"r": 0}', r"c.json:3: r is 0"),
        ("[" * 5000, "nested"),
        ("[]", "one object"),
        ("", "c.json:1.*is empty"),
        ('```json\n{"r": 2}\n```', "backticks"),
        ('{"r": "2"}', "integer, without quotes"),
    ],
)
def test_syntax_errors_are_placed(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_all_problems_come_in_one_message(load):
    with pytest.raises(ConfigError) as error:
        load('{"batch_sise": 3,\n"lr": "fast",\n"audio": {\n"num_mels": 0},\n"sample_rate": 8000}')
    for part in (
        ":1: batch_sise",
        "mean batch_size",
        ":2: lr",
        ":4: audio.num_mels",
        "audio.sample",
    ):
        assert part in str(error.value)


@pytest.mark.parametrize(
    "values",
    [
        {"model": "Tacotron"},
        {"use_external_speaker_embedding_file": True, "use_speaker_embedding": True},
        {"run_eval": "false"},
        {"epochs": True},
        {"lr": float("nan")},
        {"gradual_training": [[0, 8, 32]]},
        {"gradual_training": [[5, 2, 32]]},
        {"gradual_training": [[0, 2]]},
        {"lr_schedule": [[0, 1]], "noam_schedule": True},
        {"best_metric": "cer"},
        {"datasets": {"path": "x"}},
        {"location_kernel": 4},
    ],
)
@pytest.mark.config_key("model")
def test_unusable_keys_are_refused_by_name(values):
    with pytest.raises(ConfigError, match=f": {next(iter(values))} "):
        parse_config(values)


def test_a_foreign_key_is_a_warning(caplog):
    parse_config({"my_notes": 1})
    assert "my_notes" in caplog.text


def test_overrides(tmp_path):
    flags = [f"datasets.0.path={tmp_path}", "run_name=007", "audio.power=1.1", "output_path="]
    config = parse_config({"output_path": "x"}, parse_overrides([*flags, "optimizer=muon"]))
    assert config.data.datasets[0].path == str(tmp_path)
    assert (config.run.run_name, config.run.output_path) == ("007", None)
    assert (config.audio.power, config.optimizer.optimizer) == (1.1, "muon")
    with pytest.raises(ConfigError, match=r"--set: datasets\.3\.path"):
        parse_config({}, {"datasets.3.path": "x"})
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.audio.power = 2


def test_old_names():
    audio = {"num_freq": 1025, "hop_length": None, "frame_shift_ms": 12.5, "frame_length_ms": 50}
    config = parse_config({"audio": audio, "mixed_precision": True})
    assert (config.audio.fft_size, config.audio.hop_length, config.audio.win_length) == (
        2048,
        275,
        1100,
    )
    assert (config.audio.stft_pad_mode, config.training.precision) == ("constant", "fp16")


@needs_shared
def test_a_2020_config_loads_with_one_note(caplog):
    caplog.set_level("INFO")
    config = load_config(SHARED / "config-2020.json")
    assert config.training.gradual_training[2] == (50000, 3, 32)
    assert [record.levelname for record in caplog.records] == ["INFO"]


@pytest.mark.parametrize(
    "path", [ROOT / "config.json", *sorted(ROOT.glob("recipes/*/*.json"))], ids=str
)
def test_shipped_configs_load_and_survive_storage(path, load, caplog):
    config = load_config(path)
    assert (
        load(commented(config)) == config == parse_config(json.loads(json.dumps(config.to_dict())))
    )
    assert not caplog.records


def test_the_reference_is_current():
    assert (ROOT / "docs/config-reference.md").read_text("utf-8") == reference(), "run `make docs`"


def test_a_new_config_fits_the_teacher_voice_and_learns_as_it_does():
    teacher = load_config(ROOT / "recipes/teacher_voice/config.json")
    new = load_config(ROOT / "TTS/config/recipes/small.json", {"audio.preset": "hifigan"})
    for section in ("audio", "model", "loss", "optimizer"):
        assert getattr(new, section) == getattr(teacher, section)
