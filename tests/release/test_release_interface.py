"""A program written against a release keeps working. These tests stay for good.

Each release/COMMIT.json lists its Python names, flags, config keys and routes, and the JSON keys
are listed here. Each may gain company, but none may go, or change its default.
"""

import json
from itertools import takewhile

import pytest
from helpers import ROOT, rows, stored
from recognizers import needs_recognizer
from release import interface
from serving import serving

from TTS import Voice, train
from TTS.config.schema import Config
from TTS.config.vocoder_schema import VocoderRunConfig


def released(commit):
    return json.loads((ROOT / f"tests/release/{commit}.json").read_text())


each_release = pytest.mark.parametrize("commit", ["a919e4a", "339bc71"])


def positional(parameters):
    return list(takewhile(lambda parameter: not parameter.startswith("*"), parameters))


def accepts_the_same_calls(then, now):
    def is_optional(parameter):
        return "=" in parameter or parameter.startswith("*")

    # A parameter that was required may have gained a default.
    now = [name if (name := each.partition("=")[0]) in then else each for each in now]
    keeps_order = positional(now)[: len(positional(then))] == positional(then)
    keeps_defaults = set(then) - {"*"} <= set(now)
    return keeps_order and keeps_defaults and all(map(is_optional, set(now) - set(then)))


@each_release
def test_python_names_take_the_same_arguments(commit):
    names, today = released(commit)["python"], interface.python_names()
    assert not names.keys() - today.keys()
    broken = {
        name: (then, today[name])
        for name, then in names.items()
        if not accepts_the_same_calls(then, today[name])
    }
    assert not broken


@each_release
def test_commands_take_the_same_flags(commit):
    flags, today = released(commit)["flags"], interface.flags()
    assert not flags.keys() - today.keys()
    for name, then in flags.items():
        now = today[name]
        assert (now["default"], now["takes_value"]) == (then["default"], then["takes_value"]), name
        assert not now["choices"] or set(then["choices"]) <= set(now["choices"]), name
    commands = {name.split()[0] for name in flags}
    for name, now in today.items():
        if now["required"] and name.split()[0] in commands:
            assert flags.get(name, {}).get("required"), f"{name} is newly required"


@pytest.mark.parametrize(
    ("commit", "part", "kind"),
    [
        ("a919e4a", "config", Config),
        ("339bc71", "config", Config),
        ("339bc71", "vocoder config", VocoderRunConfig),
    ],
)
def test_config_keys_keep_their_defaults_and_choices(commit, part, kind):
    keys, today = released(commit)[part], interface.config_keys(kind())
    assert not keys.keys() - today.keys()
    for key, then in keys.items():
        now = today[key]
        assert now["default"] == then["default"], key
        assert not now["choices"] or set(then["choices"]) <= set(now["choices"]), key


def test_routes_take_the_same_fields(trained):
    with serving({"mine": Voice.load(trained.path)}) as server:
        today = interface.routes(json.loads(server.call("GET", "/openapi.json").body))
        assert [server.call("GET", page).status for page in ("/", "/docs")] == [200, 200]
        assert_has(json.loads(server.call("GET", "/health").body), "status requests")
    for route, fields in released("339bc71")["routes"].items():
        assert route in today and set(fields) <= set(today[route]), route


def assert_has(document, keys):
    assert not set(keys.split()) - document.keys()


def read(path):
    return json.loads(path.read_text("utf-8"))


def test_keys_of_metrics_and_checkpoints(config):
    run = train(config(epochs=1)).path
    shared = "phase step epoch r time decoder_loss postnet_loss stopnet_loss ga_loss loss"
    of_steps = "frames step_time loader_time lr grad_norm grad_norm_st memory_mb"
    of_speech = "verdict coverage monotonicity focus stop_rate length_ratio"
    assert_has(rows(run)[0], f"{shared} align_error {of_steps}")
    assert_has(rows(run, "eval")[0], f"{shared} align_error {of_speech}")
    assert rows(run, "eval")[0]["verdict"] == "not aligned yet"
    of_voice = "config symbols speakers statistics espeak_version longest_text frames_per_token"
    of_run = "format_version model averaged_model step epoch r training"
    assert_has(stored(run), f"{of_voice} speaker_dim {of_run}")


def test_keys_of_check(trained, config, cli):
    flags = ["--config_path", config(max_seq_len=20), "--model_path", trained.path]
    result = json.loads(cli("check", *flags, "--json").out)
    assert_has(result["clips"][0], "audio text phonemes seconds speaker")
    assert_has(result["problems"][0], "file line message")
    assert_has(result["ranking"][0], "file line audio text loss misalignment suspicion")


def test_keys_of_timings_statistics_and_extracted_mels(trained, config, cli, tmp_path):
    voice = ["--model_path", trained.path]
    cli("synthesize", *voice, "--text", "Hello.", "--timings", "--out_path", tmp_path / "a.wav")
    assert_has(read(tmp_path / "a.json")[0], "text start end")

    cli("stats", "--config_path", config(), "--out_path", tmp_path / "stats.json")
    assert_has(read(tmp_path / "stats.json"), "format_version mel_mean mel_std audio")

    cli("extract", *voice, "--out_path", tmp_path / "mels")
    first_row = (tmp_path / "mels/metadata.jsonl").read_text("utf-8").splitlines()[0]
    assert_has(json.loads(first_row), "id audio text speaker tokens frames held_out")
    of_hifigan = "sampling_rate n_fft win_size hop_size num_mels fmin fmax"
    assert_has(read(tmp_path / "mels/audio.json"), f"format_version audio symbols {of_hifigan}")


@pytest.mark.slow
def test_keys_of_evaluate(trained, cli):
    needs_recognizer()
    result = json.loads(cli("evaluate", "--model_path", trained.path, "--floor", "--json").out)
    assert_has(result, "recognizer cer wer stop_rate skips repeats sentences floor")
    assert_has(result["sentences"][0], "text heard cer stopped skips repeats")
    assert_has(result["floor"], "clips recordings griffin_lim")
    assert_has(result["floor"]["recordings"], "cer wer")
    assert_has(result["floor"]["griffin_lim"], "cer wer")
