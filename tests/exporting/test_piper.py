"""`tts export --format piper`, spoken by the real piper-tts package."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest
import soundfile
import torch
from exported_voices import difference, variant
from piper import PiperVoice, SynthesisConfig
from piper.config import PiperConfig

from TTS import Voice
from TTS.checkpoint.folder import open_checkpoint
from TTS.checkpoint.format import save_checkpoint
from TTS.cli.main import main
from TTS.exporting.piper.alphabet import alphabet_of
from TTS.exporting.piper.export import settings_of
from TTS.exporting.piper.pieces import Pieces
from TTS.synthesis.tokenizer import Tokenizer
from TTS.text.lexicon import Lexicon

slow = pytest.mark.slow
CHARACTERS = {"use_phonemes": False, "text_cleaner": "multilingual_cleaners"}
# The vocoder sums its phase in fp32. One last bit of that sum moves every later pulse, which
# changes a wave by about a thousandth. Another frame or token changes it wholly.
ROUNDED_PHASE = 5e-3


def export(source, vocoder, out, *flags):
    command = ["export", "--model_path", source, "--vocoder_path", vocoder, "--out_path", out]
    assert main([str(part) for part in (*command, *flags)]) == 0
    return out


def says(piper, text, **settings):
    (chunk,) = piper.synthesize(text, SynthesisConfig(normalize_audio=False, **settings))
    return chunk.audio_float_array


@pytest.fixture(scope="module")
def exported(trained, tiny_vocoder, tmp_path_factory):
    out = tmp_path_factory.mktemp("piper") / "voice.onnx"
    return export(trained.path, tiny_vocoder, out, "--format", "piper")


@slow
def test_pipers_command_speaks_it(exported, tmp_path):
    onnx.checker.check_model(exported)
    command = [sys.executable, "-m", "piper", "--model", exported, "-f", tmp_path / "a.wav"]
    text = "Hello; there: you! Is it 5? The area."
    done = subprocess.run(command, input=text, text=True, capture_output=True, check=True)
    assert not done.stderr  # neither a missing phoneme nor a warning of onnxruntime
    wave, rate = soundfile.read(tmp_path / "a.wav")
    assert rate == 22050 and len(wave) > rate and wave.std() > 0.01
    assert b"pytest-" not in exported.read_bytes()


@slow
def test_it_has_what_other_runtimes_look_for(exported, cli, tmp_path):
    settings = json.loads(exported.with_suffix(".onnx.json").read_text("utf-8"))
    assert (settings["language"]["code"], settings["phoneme_map"]) == ("en_US", {})
    stated = {entry.key: entry.value for entry in onnx.load(exported).metadata_props}
    assert stated.items() >= {"comment": "piper", "n_speakers": "1", "sample_rate": "22050"}.items()
    rows = exported.with_suffix(".tokens.txt").read_text("utf-8").splitlines()
    assert {row[0]: [int(row[2:])] for row in rows} == settings["phoneme_id_map"]
    flags = ["--model_path", exported, "--text", "Hi", "--out_path", tmp_path / "a.wav"]
    assert "a voice for Piper" in cli("synthesize", *flags, status=2).err


@slow
@pytest.mark.parametrize(
    ("keys", "flags"),
    [
        ({"prenet_dropout_at_inference": True, "enable_eos_bos_chars": True}, []),
        ({"use_speaker_embedding": True, "use_gst": True, "stop_threshold": 0.99}, ["--int8"]),
        ({"use_forward_attn": True, "windowing": True, "add_blank": True, "stopnet": False}, []),
        ({"attention_type": "graves", "postnet_layers": 0, "stop_threshold": 0.3}, []),
        ({"attention_type": "dynamic_convolution", "phoneme_stress": False}, []),
    ],
)
def test_it_says_what_our_runtime_says(trained, tiny_vocoder, tmp_path, keys, flags):
    """Untrained attention stalls, skips and goes back, so the guards and retries all act."""
    source = variant(trained, tmp_path / "a.pth.tar", phoneme_format="piper", **keys)
    voice = Voice.load(export(source, tiny_vocoder, tmp_path / "folder", *flags))
    out = export(source, tiny_vocoder, tmp_path / "a.onnx", "--format=piper", *flags)
    piper, speaker = PiperVoice.load(out), "b" if voice.speakers else None
    speaker_id = piper.config.speaker_id_map.get(speaker)
    texts = {"Hi": 1, "Go on; say it!": 0.5, "This is a much longer sentence.": 2, "Who, me?": 1}
    for text, speed in texts.items():
        ours = voice.speak(text, speaker=speaker, speed=speed).wave
        pipers = says(piper, text, speaker_id=speaker_id, length_scale=1 / speed)
        assert difference(ours, pipers[: len(ours)]) < ROUNDED_PHASE
        pause = pipers[len(ours) :]
        assert not pause.any() and len(pause) / 22050 == pytest.approx(0.3 / speed - 0.1, abs=1e-3)
    if speaker:
        assert not np.array_equal(pipers, says(piper, text, speaker_id=0))


@slow
def test_any_input_gives_a_wave_within_full_scale(exported):
    piper = PiperVoice.load(exported)

    def raw(phonemes, length_scale=1.0):
        settings = SynthesisConfig(length_scale=length_scale)
        wave = piper.phoneme_ids_to_audio(piper.phonemes_to_ids(list(phonemes)), settings)
        assert np.abs(wave).max() <= 1  # NaN fails this too
        return wave

    for nothing in ("", "?", " , . "):
        assert len(raw(nothing)) == 2205 and not raw(nothing).any()
    assert len(raw("a" * 300)) > 3 * len(raw("a" * 30))
    for beyond, limit in ((0.0, 0.25), (-1.0, 0.25), (1e9, 4.0), (float("nan"), 1.0)):
        np.testing.assert_array_equal(raw("haɪ", beyond), raw("haɪ", limit))


@slow
@pytest.mark.parametrize("bias", [50.0, 1e38])
def test_a_model_gone_wild_is_neither_clipped_nor_nan(trained, tiny_vocoder, tmp_path, bias):
    checkpoint = open_checkpoint(trained.path)
    checkpoint.speaking_weights["decoder.projection.bias"].fill_(bias)
    save_checkpoint(checkpoint, source := tmp_path / "a.pth.tar")
    piper = PiperVoice.load(export(source, tiny_vocoder, tmp_path / "a.onnx", "--format=piper"))
    wave = piper.phoneme_ids_to_audio(piper.phonemes_to_ids(list("haɪ")))
    assert np.abs(wave).max() <= 1 and (np.abs(wave) == 1).sum() <= 1


def pieces_in_piper(spec, text):
    """The graph's first steps, run in torch on Piper's own ids: each piece as a tuple.

    It has the tokens, the pause, and the token from which a question rises, if it does.
    """
    alphabet = alphabet_of(spec)
    piper = PiperVoice(None, PiperConfig.from_dict(settings_of(spec, alphabet)))
    pieces, found = Pieces(spec, alphabet), []
    for phonemes in piper.phonemize(text):
        ids = torch.tensor([piper.phonemes_to_ids(phonemes)])
        values = pieces.start(ids, torch.tensor([ids.shape[1]]))
        while values["has_more"]:
            values = pieces.next_piece(values["rest"], values["opening"])
            assert values["tokens"].numel() <= pieces.most_tokens
            accent = values["accent_token"].item() if values["rises"] else None
            pause = pytest.approx(values["pause"].item())
            found.append((values["tokens"][0].tolist(), pause, accent))
    return found


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ({"phoneme_format": "piper"}, "A well-known man; he said: no"),
        ({"phoneme_language": "en-gb", "add_blank": True}, "Half a bath, please!"),
        ({"phoneme_language": "fr-fr", "more_symbols": "\u0303"}, "Un bon vin."),
        ({"phoneme_language": "de"}, "Ich bin nicht hier."),  # Piper takes the ç apart
        ({"phoneme_language": "de", "phoneme_format": "piper", "more_symbols": "\u0327"}, "Ich."),
        ({}, "He trimmed the wick of the lamp, then looked out over the water."),
        ({"described": {"unlearned_marks": "?!"}, "add_blank": True}, "Is it red? Go!"),
        ({"phoneme_input": True}, "həlˈoʊ ðˈɛɹ"),
        (CHARACTERS | {"more_symbols": "éü"}, 'Été; "Über"  well-read! Yes? Go'),
        (CHARACTERS | {"text_cleaner": "english_cleaners"}, "It’s a CAFÉ."),
    ],
)
def test_the_model_gets_the_tokens_that_it_would_get_from_us(trained, tmp_path, keys, text):
    spec = open_checkpoint(variant(trained, tmp_path / "a.pth.tar", **keys)).spec
    tokenizer = Tokenizer(spec, Lexicon({}))
    assert pieces_in_piper(spec, text) == [
        (line.tokens, min(line.pause, 1), tokenizer.accent_token(line) if line.rises else None)
        for sentence in tokenizer.sentences(text)
        for line in sentence
    ]


@pytest.mark.parametrize(
    ("language", "rising", "falling"),
    [
        (
            "en-us",
            "Were you? Do you know who? Is it Paris, where he is? "
            "Is the old house by the river at the end of town for sale?",
            "What is it? What's that? And who? In which year? Tell me, how are you? "
            "Thanks for calling, how may I help? "
            "Why is the old house by the river at the end of town for sale? It is.",
        ),
        (
            "de",
            "Wohnst du hier? Werden sie kommen? Weißt du, wo?",
            "Wo wohnst du? Mit wem? Wer ist das?",
        ),
    ],
)
def test_only_yes_no_questions_rise(trained, tmp_path, language, rising, falling):
    keys = {"phoneme_language": language, "phoneme_format": "piper"}
    spec = open_checkpoint(variant(trained, tmp_path / "a.pth.tar", **keys)).spec

    def rises(text):
        return sum(accent is not None for *_, accent in pieces_in_piper(spec, text))

    assert (rises(rising), rises(falling)) == (rising.count("?"), 0)


def test_no_piece_ends_in_an_article_or_a_preposition(trained):
    text = "They stopped on the top of the hill and looked across a bay at the horizon for an hour"
    for longest in range(40, 70, 3):
        spec = replace(open_checkpoint(trained.path).spec, longest_text=longest)
        *early, _ = ("".join(spec.symbols[t] for t in x[0]) for x in pieces_in_piper(spec, text))
        assert early and all(
            x.endswith(("hˈɪl,", "lˈʊkt,", "bˈeɪ,", "zən,", "tˈɑːp,")) for x in early
        )


def test_a_long_sentence_is_cut_between_words_and_loses_none(trained):
    spec = open_checkpoint(trained.path).spec
    pieces = [
        "".join(spec.symbols[t] for t in ids) for ids, *_ in pieces_in_piper(spec, "go " * 99)
    ]
    assert all(20 < len(piece) <= 47 for piece in pieces)
    assert "".join(piece[-1] for piece in pieces) == "," * (len(pieces) - 1) + "."
    assert " ".join(piece[:-1] for piece in pieces).split() == ["ɡˌoʊ"] * 98 + ["ɡˈoʊ"]


@slow
def test_it_says_what_piper_will_lose(trained, tiny_vocoder, tmp_path, cli):
    def warnings(name, **keys):
        source = variant(trained, tmp_path / f"{name}.pth.tar", **keys)
        flags = ["--vocoder_path", tiny_vocoder, "--out_path", tmp_path / f"{name}.onnx"]
        return "".join(cli("export", "--format=piper", "--model_path", source, *flags))

    printed = warnings("old", described={"espeak_version": "1.51"})
    assert "phoneme_format" in printed and "espeak-ng 1.51" in printed
    assert "spell out numbers" in warnings("letters", more_symbols="é", **CHARACTERS)
    assert json.loads((tmp_path / "letters.onnx.json").read_text())["phoneme_type"] == "text"
    piper = PiperVoice.load(tmp_path / "letters.onnx")
    np.testing.assert_array_equal(says(piper, "Été. Go"), says(piper, "été. go."))
    assert not np.array_equal(says(piper, "Été."), says(piper, "Ete."))


@slow
def test_what_cannot_be_exported_is_refused_with_the_reason(trained, tiny_vocoder, tmp_path, cli):
    (folder := tmp_path / "out").mkdir()

    def refusal(source, *flags, out="a.onnx", kind="piper", vocoder=tiny_vocoder):
        flags += ("--model_path", source, "--out_path", folder / out, "--vocoder_path", vocoder)
        return cli("export", *(["--format", kind] if kind else []), *flags, status=2).err

    assert "tts train-vocoder" in refusal(trained.path, vocoder="")
    assert "cannot use Griffin-Lim" in refusal(trained.path, vocoder="griffin_lim")
    assert "NAME.onnx" in refusal(trained.path, out="a")
    assert "a folder" in refusal(trained.path, kind="onnx")
    assert "--format piper" in refusal(trained.path, kind=None)
    source = tmp_path / "a.pth.tar"
    assert "text_rules" in refusal(variant(trained, source, text_rules="coqui"))
    assert "한" in refusal(variant(trained, source, more_symbols="한", **CHARACTERS))
    assert not any(folder.iterdir())

    (folder / "a.onnx.json").write_text("mine")
    assert "already exists" in refusal(trained.path)
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]
