"""Transcript lists and sentence files, as editors and spreadsheets save them."""

import csv
import io
import os
import unicodedata
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from TTS.data.clips import DatasetSource, Entry, Problem
from TTS.data.readers import READERS
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.errors import DataError

EXPECTED = [("a.wav", "Hello, you."), ("b.wav", '"Open quote'), ("take.1.wav", "Città")]
WORDS = st.sampled_from(
    [*"Hello città text id 12 1,000 3.5 - it's Straße привет 学校".split(), *',;|"', '"so"', "no,"]
)
SENTENCES = st.lists(WORDS, max_size=6).map(lambda words: " ".join(["Say", *words]))
HEADINGS = {"audio": "File Name", "text": "Transcript", "speaker": "Speaker", "length": "Seconds"}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    root = tmp_path_factory.mktemp("lists")
    (root / "wavs").mkdir()
    for name, _ in EXPECTED:
        (root / "wavs" / name).touch()

    def run(text, encoding="utf-8", language="it"):
        (root / "metadata.csv").write_bytes(text.encode(encoding) if encoding else text)
        source = DatasetSource(root, language=language)
        rows = list(READERS["ljspeech"](source))
        source.notes.announce()
        return rows

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'a|Hello, you.\nb|"Open quote\ntake.1|Città',
        'a|Hello, U.|Hello, you.\nb.wav|"Open quote|\nwavs\\take.1.wav|Città\n',
        'My list\nid|text\r\n\r\n a | Hello, you. \r\nb|"Open quote\r\n||\r\ntake.1|Città\r\n',
        'Transcripts\na\tHello, you.\nb\t"Open quote\ntake.1\tCittà',
        'sep=;\nfile_name;text\na;Hello, you.\nb;"""Open quote"\ntake.1;Città\n;\n',
        'a|"Hello,\nyou."\nb|"Open\u00a0quote\ntake.1|Città',
        '"a|Hello, you.";;\n"b|""Open quote";;\ntake.1|Città;;',
        'id|text\na|Hello, U.|Hello, you.\nb|"Open quote\ntake.1|Città',
        '\tfile\ttext\tenglish_text\n0\ta\tHello, you.\tx\n1\tb\t"Open quote\tx\n2\ttake.1\tCittà',
        'a,"Hello,\nyou."\nb,"""Open quote"\ntake.1,Città',
        'Sentence,Seconds,File\n"Hello, you.",1,a\n"""Open quote",2,b\nCittà,3,take.1',
        '| id | text |\n|---|---|\n| a | Hello, you. |\n| b | "Open quote |\n| take.1 | Città |',
        'id|text\na|Hello, you.\nid|text\nb|"Open quote\ntake.1|Città\x1a',
        '"a"|"Hello, you."\nb|"""Open quote"\n"take.1"|"Città"',
    ],
)
def test_lists_as_people_save_them(read, text, encoding):
    assert [(Path(e.audio).name, e.text) for e in read(text, encoding)] == EXPECTED


@settings(max_examples=150)
@given(
    texts=st.lists(SENTENCES, min_size=3, max_size=3),
    order=st.permutations(list(HEADINGS)),
    extras=st.sets(st.sampled_from(["speaker", "length"])),
    has_header=st.booleans(),
    mark=st.sampled_from("|\t;,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\r\n\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
)
def test_whatever_a_spreadsheet_writes_is_read_back(
    read, texts, order, extras, has_header, mark, quoting, end, encoding
):
    names = [name for name in order if name in {"audio", "text", *extras}]
    assume(names[0] == "audio" or sum("|" in text for text in texts) < 2)  # else pipes could be it
    clips = [
        {"audio": audio, "text": f"{text}.", "speaker": speaker, "length": 2.5}
        for (audio, _), text, speaker in zip(EXPECTED, texts, ["Al", "Bo", "Al"], strict=True)
    ]
    writer = csv.writer(file := io.StringIO(), delimiter=mark, lineterminator=end, quoting=quoting)
    writer.writerows([row[name] for name in names] for row in [HEADINGS] * has_header + clips)
    entries = read(unicodedata.normalize("NFD", file.getvalue()), encoding)
    assert [(Path(e.audio).name, e.text, e.speaker) for e in entries] == [
        (clip["audio"], clip["text"], clip["speaker"] if "speaker" in names else "speaker0")
        for clip in clips
    ]


@given(st.binary(max_size=60) | st.text('ab|,;"\t\n\0./\\', max_size=60).map(str.encode))
def test_any_bytes_give_rows_or_a_named_error(read, content):
    try:
        assert all(isinstance(row, Entry | Problem) and row.line for row in read(content, None))
    except DataError as error:
        assert "metadata.csv" in str(error)


def test_bad_rows_are_named_with_their_line(read):
    rows = f"a|Hi\n\nb;Hi\nc|Hi\nb|1|2|3\nb|Hi\nb|{'x' * 20000}"
    _, wrong, missing, wide, _, long = map(str, read(rows))
    assert "metadata.csv:3" in wrong and "semicolons" in wrong
    assert "metadata.csv:4" in missing and os.path.join("wavs", "c.wav") in missing
    assert "4 columns" in wide and "over 20000" in long
    assert "3 columns" in str(read("a,Hello, my friend")[0])


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [
        ("Čeká", "cp1250", "cs"),
        ("mały", "cp1250", "pl"),
        ("Привет", "cp1251", "ru"),
        ("Καλημέρα", "cp1253", "el"),
        ("ışık", "cp1254", "tr"),
        ("学校に行く。", "cp932", "ja"),
        ("我有两本书。", "gb18030", "cmn"),
        ("é", "cp1252", None),
    ],
)
def test_a_language_brings_its_windows_code_page(read, caplog, text, encoding, language):
    assert read(f"a|Hi\nb|{text}", encoding, language)[1].text == text
    assert f"metadata.csv:2 is not UTF-8, so the file was read as {encoding}" in caplog.text


def test_bytes_of_no_known_encoding_are_refused_with_their_line(read):
    with pytest.raises(DataError, match=r"metadata.csv:2: .*UTF-8"):
        read("a|Hi\nb|chuť", "cp1250", "en-us")


@pytest.mark.parametrize(
    "text",
    [
        'LJ1|1|One\r\n\r\n"Say ""two"", please"\r\n',
        'text\nOne\nSay "two", please',
        'id,text\n1,One\n2,"Say ""two"", please"',
        'a|One|eva\nb|Say "two", please|max',
        'a|1|One\nb|Say "2", please|Say "two", please',
    ],
)
def test_sentence_files(tmp_path, text):
    (tmp_path / "s.txt").write_bytes(text.encode("utf-16"))
    assert read_sentences(tmp_path / "s.txt") == ["One", 'Say "two", please']


def test_a_word_before_a_pipe_is_spoken(tmp_path):
    (tmp_path / "s.txt").write_text("Left | right\nand back")
    assert read_sentences(tmp_path / "s.txt") == ["Left | right", "and back"]


def test_a_sentence_file_never_speaks_the_wrong_column(tmp_path):
    (path := tmp_path / "s.txt").write_text("a1|Good morning.|Speaker 1\na2|Good night.|Speaker 1")
    assert read_sentences(path) == ["Good morning.", "Good night."]
    for text in ("a1|Good morning.|Bonjour à tous.", "Hello.\na1|We left early | and came home."):
        path.write_text(text, "utf-8")
        with pytest.raises(DataError, match=r"s\.txt.*Add a header"):
            read_sentences(path)


@pytest.mark.parametrize("first", ["Words", "Well, text", "The sentence", "Line, please."])
def test_a_first_sentence_is_not_taken_for_a_header(tmp_path, first):
    (tmp_path / "s.txt").write_text(f"{first}\nAnd more.")
    assert read_sentences(tmp_path / "s.txt") == [first, "And more."]
