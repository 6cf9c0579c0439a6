"""`tts prepare` on real files with real recognisers, and its review page in a real browser."""

import json
import os
import shutil

import av
import numpy as np
import pytest
import soundfile
from browser import chromium
from helpers import finish, start, wait_for
from scipy import signal
from selenium.webdriver import ActionChains, Keys

from TTS.audio.io import resample
from TTS.data.detect import detect_layout
from TTS.demo.espeak_voice import EspeakVoice
from TTS.preparation import listening
from TTS.preparation.clips import CutClip
from TTS.preparation.quality import bandwidth_hz, measure
from TTS.preparation.run import prepare
from TTS.preparation.sources import find_sources, is_raw
from TTS.preparation.voices import unlike_the_rest

RATE = 22050
TINY = "openai/whisper-tiny"
SENTENCES = [
    "The weather is very nice today.",
    "She has 3 children and a small house.",
    "Please open the window for me.",
    "We are going to the station in the morning.",
    "This is the first time that I have seen it.",
]
ASIDE = "Now I need a glass of water."
MARKUP = "</script><img src=x onerror=alert(1)> & <b>bold</b>"
CHAPTER = "Chapter &1;.mp3" if os.name == "nt" else "Chapter <1>.mp3"  # Windows refuses brackets
slow = pytest.mark.slow


def reading(sentences, voice="en-us", gain=1.0):
    """A wave with a pause around each sentence, and the span of each."""
    speak, noise = EspeakVoice(voice), np.random.default_rng(0)
    parts = [noise.normal(0, 1e-3, RATE // 2)]
    for sentence in sentences:
        parts += [speak(sentence), noise.normal(0, 1e-3, RATE // 2)]
    times = np.cumsum([len(part) for part in parts])[:-1].reshape(-1, 2) / RATE
    return (gain * np.concatenate(parts)).astype(np.float32), times


def write_m4a(path, wave):
    with av.open(str(path), "w") as file:
        stream = file.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(wave[None], format="fltp", layout="mono")
        frame.sample_rate = RATE
        file.mux([*stream.encode(frame), *stream.encode(None)])


def rows_of(folder):
    return list(map(json.loads, (folder / "clips.jsonl").read_text("utf-8").splitlines()))


def listed(folder):
    return dict(row.split("|") for row in (folder / "metadata.csv").read_text("utf-8").splitlines())


@pytest.fixture(scope="module")
def chapter(tmp_path_factory):
    """A recording with an aside and its text, prepared in `out`, and where its sentences lie."""
    folder = tmp_path_factory.mktemp("chapter")
    wave, spans = reading([*SENTENCES[:2], ASIDE, *SENTENCES[2:4]])
    (folder / "raw").mkdir()
    soundfile.write(folder / "raw" / CHAPTER, wave, RATE)
    (folder / "book.txt").write_text(f"{MARKUP}\n\n" + " ".join(SENTENCES))
    prepare([folder / "raw"], folder / "out", folder / "book.txt", "en")
    return folder, spans


@pytest.fixture
def again(chapter, tmp_path, cli):
    """Runs the chapter's command again, on a copy of its output in `tmp_path / "out"`."""
    folder, _ = chapter
    shutil.copytree(folder / "out", tmp_path / "out")
    flags = ["--out_path", tmp_path / "out", "--text_file", folder / "book.txt"]
    return lambda *more, status=0: cli("prepare", folder / "raw", *more, *flags, status=status)


@pytest.fixture
def no_recognizer(monkeypatch):
    monkeypatch.setattr(listening, "load_recognizer", lambda *_: pytest.fail("it listened again"))


@slow
def test_a_recording_and_its_text_become_a_dataset(chapter):
    folder, spans = chapter
    rows = rows_of(folder / "out")
    assert [row["kept"] for row in rows] == [True, True, False, True, True]
    assert "not in the text" in rows[2]["reason"] and "model-labelled" in rows[2]["reason"]
    assert list(listed(folder / "out").values()) == SENTENCES[:4]
    for row, (begins, ends) in zip(rows, spans, strict=True):
        assert list(row) == ["id", "source", "start", "end", "text", "kept", "reason"]
        assert begins - 0.2 < row["start"] <= begins + 0.01 and abs(row["end"] - ends) < 0.3
        info = soundfile.info(
            folder / "out" / ("wavs" if row["kept"] else "dropped") / f"{row['id']}.wav"
        )
        assert info.duration == pytest.approx(row["end"] - row["start"], abs=0.001)
    assert detect_layout(folder / "out", "en-us").name == "ljspeech"
    assert os.listdir(folder / "raw") == [CHAPTER]


@slow
def test_an_added_recording_is_the_only_work_and_gets_the_same_level(again, tmp_path):
    write_m4a(tmp_path / "memo.m4a", reading(SENTENCES[4:], gain=0.1)[0])
    soundfile.write(tmp_path / "silent.wav", np.zeros(3 * RATE), RATE)
    (tmp_path / "broken.mp3").write_bytes(b"not audio" * 100)
    before = {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/wavs/*")}
    output = again(*(tmp_path / name for name in ("broken.mp3", "silent.wav", "memo.m4a")))
    assert "silent.wav is silent" in output.err and "broken.mp3 cannot be decoded" in output.err
    assert output.out.count("is aligned to") == 1
    assert list(listed(tmp_path / "out").values()) == SENTENCES
    assert before == {path: path.stat().st_mtime_ns for path in before}
    levels = [20 * np.log10(soundfile.read(path)[0].std()) for path in tmp_path.glob("out/wavs/*")]
    assert max(levels) - min(levels) < 3


@slow
def test_edits_to_the_list_survive_and_bad_corrections_lose_nothing(again, tmp_path, no_recognizer):
    out = tmp_path / "out"
    first, second, *others = listed(out)
    lines = (out / "metadata.csv").read_text().splitlines()
    (out / "metadata.csv").write_text("\n".join([f"{first}|My own words.", *lines[2:]]))
    (out / "wavs" / "mine.wav").write_bytes(b"mine")
    again()
    again()
    assert list(listed(out)) == [first, *others] and listed(out)[first] == "My own words."
    assert (out / "dropped" / f"{second}.wav").exists() and (out / "wavs" / "mine.wav").exists()
    (out / "corrections.json").write_text(json.dumps({first: {"keep": False}}))
    assert f"corrections.json: {first}.keep" in again(status=2).err
    assert listed(out)[first] == "My own words."


@slow
def test_the_wrong_book_is_named(chapter, tmp_path, cli, monkeypatch):
    folder, _ = chapter
    monkeypatch.setattr("TTS.preparation.run.IDENTIFIER", TINY)
    shutil.copytree(folder / "out" / ".prepare", tmp_path / "out" / ".prepare")
    (book := tmp_path / "other.txt").write_text("Call me later. Whales are large animals.")
    flags = ["--out_path", tmp_path / "out", "--text_file", book]
    error = cli("prepare", folder / "raw", *flags, status=2).err
    assert f"0% of its words are in {book}" in error and error.count("Error:") == 1


@slow
def test_without_a_text_whisper_names_the_language_and_transcribes(tmp_path, cli):
    soundfile.write(tmp_path / "memo.flac", reading(SENTENCES)[0], RATE)
    command = [
        "prepare",
        tmp_path / "memo.flac",
        "--out_path",
        tmp_path / "out",
        "--recognizer",
        TINY,
    ]
    assert (
        "sounds like English (en-us), not Dutch (nl)"
        in cli(*command, "--language", "nl", status=2).err
    )
    assert "does not know the language 'eo'" in cli(*command, "--language", "eo", status=2).err
    assert "sounds like English (en-us)" in cli(*command).out
    kept = [row for row in rows_of(tmp_path / "out") if row["kept"]]
    assert len({row["text"] for row in kept} & set(SENTENCES)) >= 3
    assert all(f"model-labelled by {TINY}" in row["reason"] for row in kept)


@slow
def test_a_killed_run_hears_only_what_is_left(tmp_path, cli):
    soundfile.write(tmp_path / "long.ogg", reading(SENTENCES * 2)[0], RATE)
    (tmp_path / "long.txt").write_text(" ".join(SENTENCES * 2))
    command = ["prepare", tmp_path / "long.ogg", "--out_path", tmp_path / "out", "--language", "en"]
    process = start("TTS/__main__.py", *command)
    journal = wait_for(
        lambda: [p for p in tmp_path.glob("out/.prepare/*/*.jsonl") if p.stat().st_size], process
    )[0]
    process.kill()
    finish(process, -9)
    heard = journal.read_text()
    journal.write_text(heard + '\n{"window": [1')
    cli(*command)
    windows = [
        line.split("]")[0] for line in journal.read_text().splitlines() if line.endswith("}")
    ]
    assert journal.read_text().startswith(heard) and len(windows) == len(set(windows)) > 1
    assert list(listed(tmp_path / "out").values()) == SENTENCES * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.mp3"], "missing.mp3 does not exist"),
        (["book.txt"], "Give it with --text_file"),
        (["empty"], "has no recordings"),
        (["a.wav", "--text_file", "missing.txt"], "missing.txt does not exist"),
        (["a.wav", "--text_file", "book.pdf"], "is not plain text"),
        (["a.wav", "--text_file", "empty"], "such as a.txt"),
        (["a.wav", "--out_path", "."], "did not make it"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_written(
    cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    for name in ("a.wav", "book.txt", "book.pdf"):
        (tmp_path / name).write_text("words")
    assert message in cli("prepare", "--out_path", "out", *arguments, status=2).err
    assert len(os.listdir()) == 4


def test_texts_are_found_by_name_and_earlier_clips_are_no_sources(tmp_path):
    for name in (
        "a.mp3",
        "A.md",
        "b.webm",
        "b.nl.vtt",
        "c.wav",
        "out/wavs/x.wav",
        "out/.prepare/x",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    found = [(audio.name, text and text.name) for audio, text in find_sources([tmp_path], None)]
    assert found == [("a.mp3", "A.md"), ("b.webm", "b.nl.vtt"), ("c.wav", None)]


def test_raw_recordings_are_told_from_datasets(corpus, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(3 * 8000), 8000)
    assert is_raw(tmp_path) and is_raw(tmp_path / "a.wav") and not is_raw(corpus)
    (tmp_path / "a.txt").write_text("A clip with its transcript.")
    assert not is_raw(tmp_path)
    soundfile.write(tmp_path / "a.wav", np.zeros(60 * 8000), 8000)
    assert is_raw(tmp_path)


def test_clipping_and_a_narrow_band_are_measured():
    wave = reading(SENTENCES[1:2])[0]
    clean = measure(wave, RATE)
    assert clean.clipped_share < 0.001 < measure(np.clip(6 * wave, -1, 1) / 2, RATE).clipped_share
    telephone = resample(resample(wave, RATE, 8000), 8000, RATE)
    assert bandwidth_hz(measure(telephone, RATE).spectrum) <= 4000 < bandwidth_hz(clean.spectrum)


@slow
def test_music_under_one_sentence_drops_it_and_faults_are_flagged(again, tmp_path):
    wave, spans = reading([*SENTENCES[:4]])
    time = np.arange(len(wave)) / RATE
    wave += 0.02 * signal.sawtooth(2 * np.pi * 220 * time) * (time > spans[3][0] - 0.35)
    soundfile.write(tmp_path / "phone.wav", np.clip(3 * resample(wave, RATE, 8000), -1, 1), 8000)
    warnings = again(tmp_path / "phone.wav").err
    assert all(f"phone.wav: {fault}" in warnings for fault in ("clipping", "noise", "band-limited"))
    assert f"{CHAPTER}: clipping" not in warnings and f"{CHAPTER}: noise" not in warnings
    last = rows_of(tmp_path / "out")[-1]
    assert not last["kept"] and "noise or music" in last["reason"]


def test_another_voice_is_noticed_and_one_voice_is_not():
    def clips(voice, sentences):
        voices = (measure(reading([sentence], voice)[0], RATE).voice for sentence in sentences)
        return [CutClip(voice, 0, 1, "", "", False, 0, "", voice=values) for values in voices]

    main = clips("en-us", [*SENTENCES, *(f"{a} {b}" for a in SENTENCES[:3] for b in SENTENCES[3:])])
    guest = clips("en-us+f3", SENTENCES[:3])
    assert unlike_the_rest(main) == [] and unlike_the_rest(main[:5] + guest + main[5:]) == guest


@pytest.fixture
def browser(tmp_path):
    """Its downloads go to the dataset's folder."""
    with chromium(tmp_path / "out") as driver:
        yield driver


@slow
def test_a_review_by_keyboard_survives_a_reload_and_further_runs(
    again, browser, tmp_path, no_recognizer
):
    def press(*keys):
        ActionChains(browser).send_keys(*keys).perform()

    def press_with_control(key):
        ActionChains(browser).key_down(Keys.CONTROL).send_keys(key).key_up(Keys.CONTROL).perform()

    out = tmp_path / "out"
    browser.get((out / "review.html").as_uri())
    aside, dropped, edited, *_ = (
        row.get_attribute("id") for row in browser.find_elements("tag name", "article")
    )
    assert aside == rows_of(out)[2]["id"]
    press(Keys.SPACE)
    wait_for(lambda: browser.execute_script("return document.querySelector('audio').played.length"))
    press("k", Keys.DOWN, "d", Keys.DOWN, Keys.ENTER)
    press_with_control("a")
    press(MARKUP, Keys.ENTER, Keys.ENTER, "undone", Keys.ESCAPE)
    browser.refresh()
    assert "not yet in the dataset: 3" in browser.find_element("id", "summary").text
    press_with_control("s")
    wait_for((out / "corrections.json").exists)

    again()
    again()
    assert aside in listed(out) and dropped not in listed(out) and listed(out)[edited] == MARKUP
    assert {path.stem for path in out.glob("wavs/*")} == set(listed(out))
    browser.refresh()
    assert "not yet" not in browser.find_element("id", "summary").text
    assert (
        browser.find_element("css selector", f"#{edited} textarea").get_property("value") == MARKUP
    )
    assert MARKUP in browser.find_element("tag name", "details").get_property("textContent")
    assert not browser.find_elements("css selector", "img, b")
