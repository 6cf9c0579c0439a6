"""`tts synthesize --document`, and a long text on standard input."""

import copy
import errno
import io
import json
import re
import subprocess
import sys
from itertools import count

import av
import numpy as np
import pytest
import soundfile
from books import write_epub
from loudness import integrated_loudness

from TTS.cli.main import main
from TTS.errors import DataError
from TTS.text import frontend
from TTS.vocoders import NO_RISE

RATE = 22050
TONE = (0.1 * np.sin(2 * np.pi * 440 * np.arange(RATE) / RATE)).astype(np.float32)
BOOK = "Hi.\n\n# One\n\nYes. No.\n\nGo.\n\n### Aside\n\nUp.\n\n* * *\n\nOn.\n\n# Twó\n\nEnd.\n"


@pytest.fixture(scope="module")
def loaded(trained):
    return trained.voice()


@pytest.fixture
def voice(loaded, monkeypatch):
    """The voice of every command. Each of its sentences is a tone of one second."""
    voice = copy.copy(loaded)
    voice.vocoder = lambda log_mel: TONE
    monkeypatch.setattr("TTS.cli.synthesize.load_voice", lambda args: voice)
    return voice


@pytest.fixture
def speak(cli, voice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.md").write_text(BOOK, encoding="utf-8")

    def run(out, *flags, document="book.md", status=0):
        source = ["--document", document] if document else []
        return cli(
            "synthesize", "--model_path=any", *source, "--out_path", out, *flags, status=status
        )

    return run


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def pauses(wave, rate=RATE):
    """The seconds of silence between the sounds."""
    gaps = np.diff(np.flatnonzero(np.abs(wave) > 0.01)) / rate
    return gaps[gaps > 0.05].round(1).tolist()


def pipe_in(monkeypatch, text):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))


@pytest.mark.parametrize("kind", ["wav", "mp3", "opus", "ogg", "flac"])
def test_headings_and_scene_breaks_get_their_pauses(speak, tmp_path, kind):
    assert "Speaking, in characters" in speak(f"a.{kind}", "--loudness", -23).out
    wave, rate = soundfile.read(tmp_path / f"a.{kind}", dtype="float32")
    assert pauses(wave, rate) == [2.4, 1.2, 0.3, 0.6, 1.5, 1.2, 2.1, 2.4, 1.2]
    assert integrated_loudness(wave, rate) == pytest.approx(-23, abs=1)
    assert names(tmp_path) == [f"a.{kind}", "book.md"]


def test_an_m4b_has_chapters_that_begin_where_their_headings_are_spoken(speak, tmp_path):
    speak("a.m4b", "--subtitles", "vtt", "--timings")
    with av.open(tmp_path / "a.m4b") as book:
        marks = [(c["metadata"]["title"], c["start"] * c["time_base"]) for c in book.chapters()]
        wave = np.concatenate([frame.to_ndarray()[0] for frame in book.decode(audio=0)])
    assert [title for title, _ in marks] == ["book", "One", "Twó"]
    for _, start in marks:
        onset = np.flatnonzero(np.abs(wave[int(start * RATE) :]) > 0.01)[0]
        assert onset / RATE == pytest.approx(0.1, abs=0.02)
    assert integrated_loudness(wave, RATE) == pytest.approx(-18.6, abs=1)
    words = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"))
    assert [word["text"] for word in words] == "Hi. One Yes. No. Go. Aside Up. On. Twó End.".split()
    assert 0 < words[-2]["start"] - marks[2][1] < 1.1
    cues = (tmp_path / "a.vtt").read_text(encoding="utf-8").split("\n\n")
    assert cues[0] == "WEBVTT" and cues[2] == "2\n00:00:03.500 --> 00:00:04.500\nOne"
    assert len(cues) == 11


def test_an_epub_gives_its_title_and_author(speak, tmp_path):
    write_epub(tmp_path / "a.epub", {"a": "<h1>One</h1>Hi.", "b": "<h1>Two</h1>Bye."})
    assert "2 chapters" in speak("a.m4b", document="a.epub").out
    with av.open(tmp_path / "a.m4b") as book:
        assert (book.metadata["title"], book.metadata["artist"]) == ("Café Tales", "A. Writer")


def test_a_document_may_come_from_a_pipe_and_go_to_one(voice, monkeypatch, capsysbinary):
    pipe_in(monkeypatch, "Chapter 1\n\nThis line is wrapped in the middle\nof a sentence.")
    assert main(["synthesize", "--model_path=any", "--document=-", "--out_path=-"]) == 0
    assert pauses(soundfile.read(io.BytesIO(capsysbinary.readouterr().out))[0])[0] == 1.2


def test_a_sentence_that_cannot_be_spoken_is_left_out_and_named(
    speak, voice, tmp_path, monkeypatch
):
    def pronounce(reading, *arguments, plain=frontend.pronounce, **options):
        if reading.written == "Yes.":
            raise DataError("'Yes.' is beyond it.")
        return plain(reading, *arguments, **options)

    monkeypatch.setattr(frontend, "pronounce", pronounce)
    calls = count(1)
    voice.vocoder = lambda log_mel: TONE * (np.nan if next(calls) in (1, 2) else 1)
    warnings = speak("a.wav", "--timings").err
    assert "lacks 2 sentences:\n  - book.md:5: 'Yes.' is beyond it.\n  - book.md:1: " in warnings
    words = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"))
    assert [word["text"] for word in words] == "One No. Go. Aside Up. On. Twó End.".split()


def test_a_chat_answer_is_read_without_its_asides_unless_verbatim(speak, tmp_path):
    answer = (
        "<think>\nHm.\n\nSo.\n</think>\n\nYes.[1] ✅\n\n$$\n\\pi^2\n$$\n\n```\nrun\n```\n\nBye."
    )
    (tmp_path / "a.txt").write_text(answer, encoding="utf-8")

    def said(name, *flags):
        warnings = speak(f"{name}.wav", "--timings", *flags, document="a.txt").err
        words = json.loads((tmp_path / f"{name}.json").read_text(encoding="utf-8"))
        return [word["text"] for word in words], re.findall(r"Not spoken: (\w+)", warnings)

    kinds = ["reasoning", "code", "citation", "emoji", "formula"]
    assert said("plain") == (["Yes.", "Bye."], kinds)
    words, left_out = said("verbatim", "--verbatim")
    assert {"Hm.", "So.", "✅", "run"} <= set(words) and not set(left_out) & set(kinds)


def test_only_yes_no_questions_rise_also_in_headings_and_wrapped_lines(speak, voice, tmp_path):
    class Vocoder:
        def render(self, log_mel, *, speed, semitones, accent):
            rises.append(accent != NO_RISE)
            return TONE

    rises, voice.vocoder = [], Vocoder()
    (tmp_path / "a.md").write_text('# Is it late?\n\nWhy ask? "Can you\nsee it?" she said.')
    speak("a.wav", document="a.md")
    assert rises == [True, False, True, False]


def test_a_sentence_that_crashes_espeak_costs_only_itself(trained, cli, tmp_path):
    (book := tmp_path / "a.txt").write_text("Aluu.\n\nAap. Ålandi. Naamik.", encoding="utf-8")
    flags = ["--model_path", trained.path, "--set", "phoneme_language=kl", "--timings"]
    warnings = cli("synthesize", *flags, "--document", book, "--out_path", tmp_path / "a.wav").err
    assert f"lacks 1 sentence:\n  - {book}:3: espeak-ng crashes" in warnings
    words = json.loads((tmp_path / "a.json").read_text(encoding="utf-8"))
    assert [word["text"] for word in words] == ["Aluu.", "Aap.", "Naamik."]


def test_a_failed_run_keeps_the_users_files_and_leaves_no_other(speak, voice, tmp_path):
    (tmp_path / "a.m4b").write_text("mine")
    assert "already exists" in speak("a.m4b", status=2).err
    voice.vocoder = lambda log_mel: TONE * np.nan
    assert "Nothing in book.md" in speak("a.m4b", "--overwrite", "--subtitles", status=2).err
    assert names(tmp_path) == ["a.m4b", "book.md"] and (tmp_path / "a.m4b").read_text() == "mine"


@pytest.mark.parametrize("kind", ["mp3", "m4b"])
def test_a_full_disk_is_an_error_and_no_short_file(speak, tmp_path, monkeypatch, kind):
    class SmallDisk(io.BytesIO):
        def write(self, data):
            if self.tell() > 5000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data[:1000])

    monkeypatch.setattr("tempfile.TemporaryFile", lambda **options: SmallDisk())
    assert f"a.{kind}: No space left on device. Free" in speak(f"a.{kind}", status=2).err
    assert names(tmp_path) == ["book.md"]


def test_a_file_that_appears_during_the_run_is_kept_and_so_is_the_speech(speak, voice, tmp_path):
    voice.vocoder = lambda log_mel: (tmp_path / "a.wav").write_text("mine") and TONE
    assert "saved as a-2.wav" in speak("a.wav").err
    assert (tmp_path / "a.wav").read_text() == "mine"
    assert soundfile.info(tmp_path / "a-2.wav").duration > 20


@pytest.mark.slow
def test_a_killed_run_leaves_nothing(trained, tmp_path):
    (book := tmp_path / "book.txt").write_text("Good morning.\n\n" * 5000)
    flags = ["--model_path", trained.path, "--document", book, "--out_path", tmp_path / "a.wav"]
    command = [sys.executable, "-m", "TTS", "synthesize", *flags, "--subtitles"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        has_begun = any(line.startswith(b"Speaking") for line in process.stdout)
        process.kill()
    assert has_begun and names(tmp_path) == ["book.txt"]


def test_a_long_text_on_standard_input_gives_the_files_of_a_short_one(
    speak, voice, tmp_path, monkeypatch
):
    voice.vocoder = lambda log_mel: TONE * len(log_mel) / 100
    for name, longest in (("whole", 5000), ("streamed", 10)):
        monkeypatch.setattr("TTS.cli.synthesize._LONGEST_IN_MEMORY", longest)
        pipe_in(monkeypatch, "Hi. Good morning to you.\n\nYes.")
        shown = speak(f"{name}.wav", "--subtitles", "--timings", document=None).out
        assert ("Speaking" in shown) == (name == "streamed")
    for suffix in ("wav", "srt"):
        whole, streamed = (tmp_path / f"{name}.{suffix}" for name in ("whole", "streamed"))
        assert whole.read_bytes() == streamed.read_bytes()
    whole, streamed = (json.loads(path.read_text()) for path in tmp_path.glob("*.json"))
    assert whole == [pytest.approx(word, abs=0.002) for word in streamed]


def test_a_text_with_no_paragraphs_is_cut_between_sentences(speak, tmp_path, monkeypatch):
    monkeypatch.setattr("TTS.documents.narration._LONGEST_PARAGRAPH", 40)
    (tmp_path / "a.txt").write_text("Good morning. Ask Mr. Li today. See Mr. Li later. Goodbye.")
    speak("a.wav", "--subtitles", document="a.txt")
    said = (tmp_path / "a.srt").read_text().splitlines()[2::4]
    assert said == ["Good morning.", "Ask Mr. Li today.", "See Mr. Li later.", "Goodbye."]


def test_flags_that_cannot_work_are_refused_before_the_work(speak, tmp_path):
    def refusal(*arguments, **source):
        return speak(*arguments, status=2, **source).err

    assert "to --document" in refusal("a.mp3", "--text_file=book.md", document=None)
    assert "with --document in .m4b" in refusal("a.m4b", "--text=Hi.", document=None)
    assert "--no_guards does not go" in refusal("a.wav", "--no_guards")
    assert "without speakers" in refusal("a.wav", "--speaker=x")
    (tmp_path / "a.srt").write_text("Hi.")
    assert "document itself" in refusal("a.wav", "--subtitles", "--overwrite", document="a.srt")
    (tmp_path / "a.srt").write_text("Good morning. " * 40_000)
    assert "holds 13.5 hours" in refusal("a.aiff", "--speed=0.25", document="a.srt")
    assert names(tmp_path) == ["a.srt", "book.md"]
