"""The voice in the package: it speaks at once, and builds and runs start from it."""

import json
import shutil

import numpy as np
import pytest
import soundfile
from helpers import rows
from recognizers import needs_recognizer

import TTS
from TTS import Voice, base_voice
from TTS.building import scoring
from TTS.building.ledger import read_ledger
from TTS.building.request import Request
from TTS.checkpoint.opening import open_weights
from TTS.config.load import load_config
from TTS.evaluation.error_rates import error_rates
from TTS.plan.acoustic import plan_acoustic_model
from TTS.plan.machine import Gpu, Machine
from TTS.recognition.recognizer import Recognizer

LAPTOP = Machine("cpu", 2, ("fp32",))
QUICK = {"device": "cpu", "batch_size": 4, "vocoder.batch_size": 2, "verdict_sentences": 1}
QUICK |= {"recognizer": "/no/such/recognizer", "eval_split_size": 2, "test_delay_epochs": 999}
SENTENCE = "The kettle is on the table, next to the window."


def test_it_fits_in_twenty_megabytes_and_offers_no_real_person():
    files = [path for path in base_voice.WEIGHTS.parent.rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 20e6
    card = base_voice.WEIGHTS.with_name("CARD.md").read_text("utf-8")
    speakers = open_weights(base_voice.WEIGHTS).spec.speakers
    assert len(speakers) == 6 and all(f"`{speaker}`" in card for speaker in speakers)


@pytest.mark.slow
def test_it_is_understood_with_no_flag_but_the_text(cli, tmp_path, monkeypatch):
    needs_recognizer()
    monkeypatch.chdir(tmp_path)
    for text in (SENTENCE, "Hello"):
        cli("synthesize", "--text", text)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["speech-2.wav", "speech.wav"]
    heard = Recognizer("en")(*soundfile.read("speech.wav", dtype="float32"))
    assert error_rates([SENTENCE], [heard], "en").cer < 0.1, heard


def test_its_two_forms_are_one_voice_and_stop_after_any_mark():
    graphs, weights = Voice.load(), Voice.load(base_voice.WEIGHTS, device="cpu")
    assert graphs.spec.to_dict()["symbols"] == weights.spec.to_dict()["symbols"]
    first, second = (voice.speak("Good morning.").mel for voice in (graphs, weights))
    np.testing.assert_allclose(first, second, atol=0.02)
    for speaker, text in zip(
        graphs.speakers, ["Hi.", "No!", "So,", "Me?", "Look:", "Two;"], strict=True
    ):
        speech = graphs.speak(text, speaker=speaker)
        assert speech.stopped and 0.2 < len(speech.wave) / speech.sample_rate < 2


def test_a_folder_called_base_keeps_its_meaning(trained, tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    assert Voice.load("base").speakers
    assert Request.of(["a"], None, None, "base", {}).is_from_the_base
    shutil.copytree(trained.path, "base")
    assert not Voice.load("base").speakers and Voice.load().speakers
    assert Request.of(["a"], None, None, "base", {}).finetune_path == str(tmp_path / "base")
    assert "'base' is taken to mean" in caplog.text


@pytest.mark.parametrize(
    ("keys", "why_not"),
    [
        ({}, None),
        ({"lr": 0.001, "r": 2, "model_size": "small", "audio.sample_rate": 16000}, None),
        ({"model_size": "tiny"}, "model_size"),
        ({"use_phonemes": False, "prenet_dim": 32}, "use_phonemes, prenet_dim"),
    ],
)
def test_a_build_takes_it_unless_a_key_forbids_that(corpus, keys, why_not):
    plan = plan_acoustic_model(corpus, "de", keys, LAPTOP, may_choose_the_base=True)
    assert plan.starts_from_the_base == (why_not is None)
    assert (why_not or "starts from the base") in plan.reasons[0]
    audio = plan.config.audio
    assert audio.sample_rate == keys.get("audio.sample_rate", 22050)
    assert audio.hop_length / audio.sample_rate == pytest.approx(256 / 22050, rel=0.01)


def test_hours_of_speech_on_a_gpu_get_the_standard_model(corpus, monkeypatch):
    monkeypatch.setattr("TTS.plan.acoustic._MINUTES_FOR_THE_STANDARD_MODEL", 0)
    machine = Machine("cuda", 8, ("fp32", "tf32", "bf16"), (Gpu("H100", 80),))
    plan = plan_acoustic_model(corpus, "en", {}, machine, may_choose_the_base=True)
    assert not plan.starts_from_the_base and plan.config.model.model_size == "standard"


@pytest.mark.parametrize(
    ("began_from", "asked", "is_refused"),
    [
        ("base", None, 0),
        ("base", "none", 1),
        (None, "none", 0),
        (None, "base", 1),
        ("base", "/x", 1),
    ],
)
def test_a_build_goes_on_as_it_began(began_from, asked, is_refused):
    earlier, later = (Request(sources=["a"], finetune_path=each) for each in (began_from, asked))
    assert len(later.conflicts(earlier, "en-us", vocoder_has_begun=True)) == is_refused
    assert is_refused or later.after(earlier).finetune_path == began_from


@pytest.mark.slow
@pytest.mark.config_key("credits.speaker", "credits.licence", "credits.consent")
def test_a_built_voice_owes_nothing_to_the_installed_base_and_keeps_its_credits(
    corpus, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())
    monkeypatch.setattr("TTS.plan.machine.usable_cores", lambda: 1)
    monkeypatch.setattr("TTS.report.page.draw", lambda *_: None)
    monkeypatch.setattr(scoring, "sentences_to_score", lambda _: 2)
    credits = {"speaker": "Zoë <Z>", "consent": "In writing."}
    keys = QUICK | {f"credits.{key}": text for key, text in credits.items()}
    keys |= {"epochs": 1, "vocoder.epochs": 1, "vocoder.epoch_steps": 2}
    run = TTS.build(corpus, folder := tmp_path / "voice", language="en-us", overrides=keys)
    assert "this will take about" in capsys.readouterr().out
    assert read_ledger(folder).request.is_from_the_base and len(rows(folder)) == 3
    assert "critic_loss" in rows(folder / "vocoder")[0]
    assert run.voice().speakers == () and run.voice().speak(SENTENCE).stopped
    assert "started anew" not in (folder / "train.log").read_text("utf-8")

    monkeypatch.setattr(base_voice, "WEIGHTS", tmp_path / "gone.safetensors")
    shutil.rmtree(folder / "vocoder")
    TTS.build(corpus, folder, max_minutes=0.001)
    assert "Fine-tuning the weights" in (folder / "vocoder/train.log").read_text("utf-8")

    for name, kind in [("a.safetensors", None), ("b", None), ("c.onnx", "piper")]:
        exported = TTS.export(run, tmp_path / name, format=kind, credits={"licence": "CC0"})
        if kind == "piper":
            carried = json.loads(exported.files[1].read_text("utf-8"))["credits"]
        else:
            carried = Voice.load(exported.path).spec.config.credits.given()
        assert carried == credits | {"licence": "CC0"}


@pytest.mark.slow
def test_init_and_train_take_it_for_several_speakers_at_another_rate(own_corpus, cli, tmp_path):
    listing = own_corpus / "metadata.csv"
    lines = listing.read_text().splitlines()
    listing.write_text("".join(f"{line}|{'ab'[n % 2]}\n" for n, line in enumerate(lines)))
    flags = ["--finetune_path", "base", f"--set=output_path={tmp_path}"]
    path = tmp_path / "new.json"
    cli("init", own_corpus, "--out_path", path, "--set=audio.sample_rate=16000", *flags)
    assert load_config(path).model.use_speaker_embedding
    assert not load_config(path).credits.given()
    quick = ["--max_steps=1", "--set=run_eval=false", "--set=test_delay_epochs=9"]
    printed = cli("train", "--config_path", path, *flags, *quick).out
    assert "new speakers: 'a' 'b'" in printed and "started anew" not in printed
