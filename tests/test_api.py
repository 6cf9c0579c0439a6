"""What all of the public API shares: errors in its own terms, and notebooks that keep to it."""

import ast

import nbformat
import pytest
from helpers import ROOT

import TTS
from TTS.errors import ConfigError, naming_arguments


def message_of(call, *arguments, **keywords):
    with pytest.raises(TTS.TTSError) as raised:
        call(*arguments, **keywords)
    return str(raised.value)


def test_an_error_names_the_argument_in_python_and_the_flag_in_a_command(trained, cli, tmp_path):
    message = message_of(TTS.Voice.load, trained.path, vocoder_config_path="a.json")
    assert message == "`vocoder_config_path` needs a vocoder's file in `vocoder_path`."
    flags = ["--model_path", trained.path, "--text", "Hi.", "--out_path", tmp_path]
    error = cli("synthesize", *flags, "--vocoder_config_path", "a.json", status=2).err
    assert "--vocoder_config_path needs a vocoder's file in --vocoder_path." in error


def test_every_public_function_names_its_arguments(trained, tmp_path):
    out, absent = tmp_path / "voice.safetensors", tmp_path / "absent.txt"
    messages = {
        "max_minutes": message_of(TTS.build, tmp_path, out, max_minutes=0),
        "text_file": message_of(TTS.prepare, tmp_path, out, text_file=absent),
        "config_path": message_of(TTS.train),
        "max_sentences": message_of(TTS.evaluate, trained, max_sentences=0),
        "int8": message_of(TTS.export, trained, out, int8=True),
        "format": message_of(TTS.export, trained, out, format="zip"),
        "overrides": message_of(TTS.Voice.load, trained.path, overrides={"audio.num_mels": 9}),
    }
    for argument, message in messages.items():
        assert f"`{argument}`" in message and "--" not in message


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Pass --set epochs=MORE.", "Pass epochs=MORE in `overrides`."),
        (
            "Choose an --out_path, or: tts build a --out_path b",
            "Choose an `out_path`, or: tts build a --out_path b",
        ),
        (
            "Run `tts init --out_path a`, or give --out_path.",
            "Run `tts init --out_path a`, or give `out_path`.",
        ),
        ("There is nothing in 'a --out_path b', or in a/--out_path.", None),
        ("Only a command has --nnodes.", None),
    ],
)
def test_commands_and_users_texts_in_an_error_stay_as_they_are(written, shown):
    @naming_arguments
    def fail(out_path=None, overrides=None):
        raise ConfigError(written)

    assert message_of(fail) == (shown or written)


def test_export_says_what_it_wrote(trained, tiny_vocoder, tmp_path):
    out = tmp_path / "voice.safetensors"
    exported = TTS.export(trained, str(out), vocoder_path=tiny_vocoder)
    assert exported == TTS.Exported(out, "safetensors", (out,), has_vocoder=True)
    assert 'src="data:audio/wav;base64,UklGR' in TTS.Voice.load(out).speak("Hi.")._repr_html_()


def test_resynthesis_follows_the_audio_settings(config, corpus):
    clip = min(corpus.glob("wavs/*.wav"))
    usual = TTS.resynthesize(clip, config())
    trimmed = TTS.resynthesize(clip, config(), overrides={"audio.trim_db": 3})
    assert 0 < len(trimmed.wave) < len(usual.wave) and usual.wave.any()


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_use_only_the_public_api(path):
    code = "\n".join(c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code")
    names = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            names.add(f"{node.value.id}.{node.attr}")
    used = {name.removeprefix("TTS.") for name in names if name.startswith("TTS.")}
    assert used and used <= set(TTS.__all__)
