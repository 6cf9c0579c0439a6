"""`tts init` gets the language right or asks, and plans a run that suits the data."""

import os
import re
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from helpers import ROOT, SHARED, needs_shared

from TTS.config.load import load_config
from TTS.data.language import LanguageGuesser
from TTS.data.survey import survey_folder
from TTS.errors import ConfigError, DataError
from TTS.languages import espeak_name
from TTS.plan.acoustic import plan_acoustic_model
from TTS.plan.machine import Machine

SENTENCES = {
    "en-us": ["Thank you.", "Frank grabbed the radio,", "Busy birds.", "Did you carry my bottle?"],
    "nl": ["Wat is dit voor raar schip?", "Ik ben hier.", "Dat weet ik niet zeker."],
    "de": ["Der Hund ist nicht da.", "Wir gehen heute ins Kino."],
    "fr-fr": ["Le chien n'est pas là.", "Nous allons au cinéma ce soir."],
    "pl": ["Psa tu nie ma.", "Dziś wieczorem idziemy do kina.", "Mały żółw śpi."],
    "ru": ["Собаки здесь нет.", "Сегодня вечером мы идём в кино.", "Это очень хорошо."],
    "hi": ["कुत्ता यहाँ नहीं है।", "आज शाम हम सिनेमा जा रहे हैं।"],
    "ja": ["犬はここにいません。", "今夜は映画に行きます。"],
}


def suggest_config(root, language, overrides, **options):
    machine = Machine("cpu", 2, ("fp32",))
    return plan_acoustic_model(root, language, overrides, machine, **options).config


@pytest.fixture(scope="module")
def guesser():
    return LanguageGuesser()


@pytest.fixture
def folder(tmp_path, guesser, monkeypatch):
    """Makes a dataset whose clips are all links to one silent file."""
    monkeypatch.setattr("TTS.data.survey.LanguageGuesser", lambda: guesser)

    def make(texts, seconds=1, rate=22050, encoding="utf-8"):
        soundfile.write(first := tmp_path / "c0.wav", np.zeros(seconds * rate), rate)
        for index in range(1, len(texts)):
            os.link(first, tmp_path / f"c{index}.wav")
        rows = (f"c{index}|{text}\n" for index, text in enumerate(texts))
        (tmp_path / "metadata.csv").write_text("".join(rows), encoding)
        return tmp_path

    return make


@pytest.mark.parametrize("language", SENTENCES)
def test_a_few_sentences_show_their_language(guesser, language):
    assert guesser.guess(SENTENCES[language]) == (language, True)


@pytest.mark.parametrize(
    "texts",
    [
        ["Au.", "Ok.", "Hm."],
        ["xkq zzt prr", "vvb lkj qqw"],
        [f"{text} {n}" for code in ("de", "nl") for n in range(30) for text in SENTENCES[code][:2]],
    ],
)
def test_an_unclear_or_mixed_language_is_asked_for(folder, texts):
    with pytest.raises(ConfigError, match="--language"):
        suggest_config(root := folder(texts), None, {})
    assert suggest_config(root, "nl_NL", {}).text.phoneme_language == "nl"


def test_language_names_are_taken_as_people_write_them():
    names = {"EN": "en-us", "en_GB": "en-gb", "de-DE": "de", "pt-PT": "pt", "pt_BR": "pt-br"}
    names |= {"fr": "fr-fr", "zh": "cmn", "es-419": "es-419", "en-gb-x-rp": "en-gb-x-rp"}
    assert {name: espeak_name(name) for name in names} == names


def test_a_code_page_follows_the_language_that_was_found(folder):
    survey = survey_folder(folder(SENTENCES["pl"], encoding="cp1250"), "pl", {})
    assert survey.texts == SENTENCES["pl"]


def test_transcripts_in_ipa_need_no_language(folder):
    assert suggest_config(
        folder(["həlˈoʊ wˈɜːld.", "ðɪs ɪz ɐ tˈɛst."]), None, {}
    ).text.phoneme_input


def test_dataset_keys_settle_an_ambiguous_list(folder):
    root = folder([f"{a}|{b}" for a, b in zip(SENTENCES["de"], SENTENCES["fr-fr"], strict=True)])
    with pytest.raises(DataError, match=r"--set 'datasets\.0\.columns="):
        suggest_config(root, None, {})
    config = suggest_config(root, None, {"datasets.0.columns": ["audio", "ignore", "text"]})
    assert config.text.phoneme_language == "fr-fr"


@pytest.mark.parametrize(
    ("clips", "fewest", "most"), [(100, 900, 1200), (900, 3000, 4000), (2700, 6000, 9000)]
)
def test_the_length_suits_the_data(folder, clips, fewest, most):
    config = suggest_config(folder(["Thank you."] * clips, seconds=4), "en", {"device": "cpu"})
    steps = config.training.epochs * (clips - config.data.eval_split_size) / 16
    assert fewest < steps < most and config.run.keep_checkpoints
    assert config.optimizer.lr_decay_share > 0  # so the rate falls as those steps end


def test_long_clips_and_other_rates_are_kept(folder):
    config = suggest_config(folder(["Thank you."] * 3, seconds=17, rate=16000), "en", {})
    assert config.data.max_audio_seconds >= 17
    assert (config.audio.sample_rate, config.audio.hop_length) == (16000, 200)


def test_the_small_dataset_recipe_fits_the_teacher_voice():
    teacher = load_config(ROOT / "recipes/teacher_voice/config.json")
    small = load_config(ROOT / "recipes/small_dataset/config.json")
    assert (small.audio, small.text) == (teacher.audio, teacher.text)
    assert (small.model.widths, small.model.r) == (teacher.model.widths, teacher.model.r)


@pytest.mark.slow
def test_a_config_for_fine_tuning_fits_its_base(trained, corpus, cli, tmp_path):
    flags = ["--finetune_path", trained.path, f"--set=output_path={tmp_path}"]
    cli("init", corpus, "--out_path", path := tmp_path / "new.json", *flags)
    base, new = trained.voice().spec.config, load_config(path)
    assert (new.audio, new.text, new.model.widths) == (base.audio, base.text, base.model.widths)
    assert new.training.gradual_training == ((0, 3, 16),)  # the r that the base reached
    quick = ["--max_steps=1", "--set=run_eval=false", "--set=test_delay_epochs=9"]
    printed = cli("train", "--config_path", path, *flags, *quick)
    assert "other audio settings" not in printed.err
    differences = re.search(r"differ from the checkpoint:\n((?:\s+.*\n)*)", printed.out)[1]
    assert len(differences.splitlines()) == 1 and "shape: listener.layers.0" in differences
    assert "the training loss chooses the best model" in printed.err
    german = suggest_config(corpus, "de", {}, finetune_path=trained.path).text
    assert german == replace(base.text, phoneme_language="de")


@needs_shared
def test_lists_beside_the_main_one_are_left_alone():
    (dataset,) = suggest_config(SHARED / "kathleen", "en", {}).data.datasets
    assert (dataset.name, dataset.meta_file_train, dataset.meta_file_val) == (
        "ljspeech",
        None,
        None,
    )
