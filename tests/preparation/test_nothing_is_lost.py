"""Clips and corrections outlast deleted files, spreadsheets, renaming and stale pages."""

import csv
import json
import shutil

import numpy as np
import pytest
import soundfile
from browser import chromium
from helpers import wait_for
from preparation.test_prepare import RATE, SENTENCES, listed, reading, rows_of
from selenium.webdriver import ActionChains, Keys
from studio.studio_process import running_studio

import TTS
from TTS.audio.cleaning import find_hum
from TTS.errors import DataError
from TTS.preparation import listening

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """`a.wav` has two sentences and a hum, and `b.wav` two more. Each was prepared in its turn."""
    folder = tmp_path_factory.mktemp("two")
    for name, sentences, hum in (("a", SENTENCES[:2], 0.003), ("b", SENTENCES[2:4], 0)):
        wave = reading(sentences)[0]
        wave += hum * np.sin(2 * np.pi * 50 * np.arange(len(wave)) / RATE)
        soundfile.write(folder / f"{name}.wav", wave, RATE)
        (folder / f"{name}.txt").write_text(" ".join(sentences))
        TTS.prepare(folder / f"{name}.wav", folder / "out", language="en")
    return folder


@pytest.fixture
def out(original, tmp_path, monkeypatch):
    monkeypatch.setattr(listening, "load_recognizer", lambda *_: pytest.fail("it listened again"))
    monkeypatch.setattr("TTS.preparation.run._Run._languages", lambda *_: {"en": 1.0})
    return shutil.copytree(original, tmp_path / "copy") / "out"


def again(out, name="a.wav", **options):
    TTS.prepare(out.parent / name, out, **options)
    return list(listed(out).values())


def test_hum_is_named_and_removed_unless_it_is_to_stay(out, capsys):
    def hum():
        return find_hum(*soundfile.read(out / "wavs" / f"{rows_of(out)[-1]['id']}.wav"))

    again(out)
    assert "a.wav: a 50 Hz hum, which is removed" in capsys.readouterr().err and not hum()
    again(out, keep_hum=True)
    assert hum().mains_hz == 50


def test_a_deleted_clip_or_a_lost_state_costs_nothing_else(out):
    (out / ".prepare" / "state.json").write_text("")
    assert sorted(again(out)) == sorted(SENTENCES[:4])
    max(out.glob("wavs/b-*")).unlink()
    assert sorted(again(out)) == sorted(SENTENCES[:3]) and len(list(out.glob("wavs/*"))) == 3
    assert sorted(again(out, "b.wav")) == sorted(SENTENCES[:4])


@pytest.mark.parametrize(
    "save",
    [
        lambda file, rows: file.writelines(f"{name}|{text}|{text}\n" for name, text in rows),
        lambda file, rows: file.writelines(f"{name}|{text},,\n" for name, text in rows),
        lambda file, rows: csv.writer(file, quoting=csv.QUOTE_ALL, delimiter="|").writerows(rows),
        lambda file, rows: csv.writer(file).writerows([("id", "text"), *rows]),
    ],
)
def test_a_list_as_a_spreadsheet_saves_it_changes_only_what_was_edited(out, save):
    texts = listed(out) | {min(listed(out)): "Mine, and only mine."}
    with (out / "metadata.csv").open("w", newline="") as file:
        save(file, texts.items())
    again(out)
    assert listed(out) == texts and len(json.loads((out / "corrections.json").read_text())) == 1


def test_corrections_follow_a_renamed_recording_with_a_changed_text(out):
    first, second, *_ = listed(out)
    changes = {first: {"text": "Mine."}, second: {"kept": False}}
    (out / "corrections.json").write_text(json.dumps(changes))
    again(out)
    (out.parent / "a.wav").rename(out.parent / "new.wav")
    (out.parent / "new.txt").write_text(" ".join(SENTENCES[:2]).replace("today.", "today!"))
    assert again(out, "new.wav") == [*SENTENCES[2:4], "Mine."]
    assert not list(out.glob("*/a-*"))


def test_speakers_of_subtitles_are_kept_apart(out, capsys):
    cues = [f"1\n00:00:0{2 * n},000 --> 0\n[SPEAKER_0{n}]: {SENTENCES[n]}\n" for n in (0, 1)]
    (subtitles := out.parent / "talk.srt").write_text("\n".join(cues))
    assert again(out, text_file=subtitles)[2:] == [SENTENCES[1]]
    assert "Only SPEAKER_01, who says the most, is kept" in capsys.readouterr().err
    assert again(out, text_file=subtitles, speaker="speaker_00")[2:] == [SENTENCES[0]]
    assert "spoken by SPEAKER_01" in rows_of(out)[-1]["reason"]
    again(out, text_file=subtitles, speaker="Nobody")
    assert "Its labels are SPEAKER_01, SPEAKER_00" in capsys.readouterr().err
    (data := out.parent / "talk.json").write_text('{"segments": []}')
    with pytest.raises(DataError, match="SRT or WebVTT"):
        again(out, text_file=data)


def test_stale_pages_and_two_tabs_erase_nothing(out, tmp_path):
    def edit(clip_id, *keys):
        browser.execute_script("document.getElementById(arguments[0]).focus()", clip_id)
        ActionChains(browser).send_keys(*keys).perform()

    def save_and_run():
        browser.find_element("id", "save").click()
        wait_for((tmp_path / "corrections.json").exists)
        (tmp_path / "corrections.json").replace(out / "corrections.json")
        again(out)

    first, second, third, fourth = listed(out)
    with chromium(tmp_path) as browser:
        browser.get((out / "review.html").as_uri())
        stale_tab = browser.current_window_handle
        browser.switch_to.new_window("tab")
        browser.get((out / "review.html").as_uri())
        edit(first, "d")
        (out / "corrections.json").write_text(json.dumps({fourth: {"text": "By hand."}}))
        again(out)
        browser.switch_to.window(stale_tab)
        edit(second, "d")
        save_and_run()
        assert listed(out) == {third: SENTENCES[2], fourth: "By hand."}
        edit(third, "d")
        save_and_run()

        edit(third, "k", Keys.SPACE)  # its file is not where the page now expects it
        played = f"return document.querySelector('#{third} audio').played.length"
        wait_for(lambda: browser.execute_script(played), seconds=20)
        edit(second, Keys.ENTER, Keys.END, " More.", Keys.ENTER)
        save_and_run()
    assert listed(out).keys() == {second, third, fourth} and listed(out)[second].endswith(" More.")


def test_the_studio_saves_an_edit_to_a_prepared_clip_at_once(out):
    first = min(listed(out))
    with running_studio(out) as studio:
        assert len(studio.json("GET", "/api/clips")["clips"]) == 4
        studio.json("PUT", f"/api/clips/{first}", {"text": "From the studio."})
        assert listed(out)[first] == "From the studio."
    assert "From the studio." in again(out)
