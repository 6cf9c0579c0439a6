import csv
import io
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.config.schema import DatasetConfig
from TTS.data.clips import Entry, Problem, Source
from TTS.data.detect import detect_layout, guess_language
from TTS.data.readers import READERS, read_dataset
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.errors import DataError

EXPECTED = [("a.wav", "Hello, you."), ("b.wav", '"Open quote'), ("take.1.wav", "Città")]
TEXT = "Grüß dich, du."

# name: (the list's file, its content, the audio, the speaker)
LAYOUTS = {
    "ljspeech": ("metadata.csv", f"a|{TEXT}", "wavs/a.flac", "speaker0"),
    "custom_turkish": ("metadata.csv", f"a|{TEXT}", "wavs/a.wav", "speaker0"),
    "tweb": ("transcript.txt", f"x/a\t{TEXT}\t3.2", "x/a.wav", "speaker0"),
    "mozilla": ("metadata.txt", f"{TEXT}|a.wav", "wavs/a.wav", "speaker0"),
    "mozilla_de": ("metadata.txt", f"7_1.wav|{TEXT}", "BATCH_7_FINAL/7_1.wav", "speaker0"),
    "nancy": ("prompts.data", f'( a "{TEXT}" )', "wavn/a.wav", "speaker0"),
    "mailabs": (
        "by_book/male/karl/b/metadata.csv",
        f"a|x|{TEXT}",
        "by_book/male/karl/b/wavs/a.wav",
        "karl",
    ),
    "common_voice": (
        "train.tsv",
        f"client_id\tpath\tsentence_id\tsentence\tage\n9f\ta.mp3\t1\t{TEXT}\t",
        "clips/a.wav",
        "MCV_9f",
    ),
    "libri_tts": ("19/4/19_4.trans.tsv", f"19_4_0\tx\t{TEXT}", "19/4/19_4_0.wav", "LTTS_19"),
    "brspeech": (
        "metadata.csv",
        f"wav_filename|wav_filesize|transcript|speaker\nx/a.wav|9|{TEXT}|ana",
        "x/a.wav",
        "ana",
    ),
    "vctk": ("txt/p1/p1_1.txt", f"{TEXT}\n", "wav48/p1/p1_1.wav", "VCTK_p1"),
    "nvidia": ("train.txt", f"DUMMY/a.wav|{TEXT}|3", "wavs/a.wav", "3"),
    "sidecar": ("eva/a.txt", TEXT.replace(" ", "\r\n"), "eva/a.mp3", "eva"),
    "audiofolder": (
        "train/metadata.jsonl",
        f'{{"text": "{TEXT}", "file_name": "x/a.ogg", "speaker_id": 4}}',
        "train/x/a.ogg",
        "4",
    ),
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    root = tmp_path_factory.mktemp("lists")
    (root / "wavs").mkdir()
    for name, _ in EXPECTED:
        (root / "wavs" / name).touch()

    def run(text, encoding="utf-8", language="it"):
        (root / "metadata.csv").write_bytes(text.encode(encoding) if encoding else text)
        return list(READERS["ljspeech"](Source(root, language=language)))

    return run


@pytest.mark.parametrize("name", READERS)
def test_every_layout_is_read_and_detected(tmp_path, name):
    file, content, audio, speaker = LAYOUTS[name]
    for path in (tmp_path / file, tmp_path / audio):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / file).write_bytes(content.encode("latin-1" if name == "mozilla_de" else "utf-8"))
    detected = detect_layout(tmp_path, None)
    for layout, lists in ((name.upper(), None), (detected.name, detected.meta_file_train)):
        (entry,) = read_dataset(DatasetConfig(name=layout, path=str(tmp_path)), 0, lists, "de")
        assert (Path(entry.audio), entry.text, entry.speaker) == (tmp_path / audio, TEXT, speaker)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        'a|Hello, you.\nb|"Open quote\ntake.1|Città',
        'a|Hi|Hello, you.\nb.wav|"Open quote|\nwavs\\take.1.wav|Città\n',
        'My list\nid|text\r\n\r\n a | Hello, you. \r\nb|"Open quote\r\n||\r\ntake.1|Città\r\n',
        'Transcripts\na\tHello, you.\nb\t"Open quote\ntake.1\tCittà',
        'sep=;\nfile_name;text\na;Hello, you.\nb;"""Open quote"\ntake.1;Città\n;\n',
        'a|"Hello,\nyou."\nb|"Open\u00a0quote\ntake.1|Città',
        '"a|Hello, you.";;\n"b|""Open quote";;\ntake.1|Città;;',
        'id|text\na|Hi|Hello, you.\nb|"Open quote\ntake.1|Città',
        '\tfile\ttext\tenglish_text\n0\ta\tHello, you.\tx\n1\tb\t"Open quote\tx\n2\ttake.1\tCittà',
        'a,"Hello,\nyou."\nb,"""Open quote"\ntake.1,Città',
        'Sentence,Seconds,File\n"Hello, you.",1,a\n"""Open quote",2,b\nCittà,3,take.1',
        '"a"|"Hello, you."\nb|"""Open quote"\n"take.1"|"Città"',
    ],
)
def test_lists_as_people_save_them(read, text, encoding):
    assert [(Path(e.audio).name, e.text) for e in read(text, encoding)] == EXPECTED


@given(
    st.lists(st.from_regex(r"\A[A-Zé]( ?[a-zà,;\"']){0,20}[a-z?]\Z"), min_size=3, max_size=3),
    st.sampled_from("|\t;,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be"]),
    st.sampled_from(["\n", "\r\n", "\r", "\r\n\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.booleans(),
)
def test_whatever_a_spreadsheet_writes_is_read_back(
    read, texts, mark, encoding, end, quoting, head
):
    rows = [(name, text) for (name, _), text in zip(EXPECTED, texts, strict=True)]
    writer = csv.writer(file := io.StringIO(), delimiter=mark, lineterminator=end, quoting=quoting)
    writer.writerows([("ID", "Text")] * head + rows)
    entries = read(unicodedata.normalize("NFD", file.getvalue()), encoding)
    assert [(Path(entry.audio).name, entry.text) for entry in entries] == rows


@given(st.binary(max_size=60) | st.text('ab|,;"\t\n\0./\\', max_size=60).map(str.encode))
def test_any_bytes_give_rows_or_a_named_error(read, content):
    try:
        assert all(isinstance(row, Entry | Problem) and row.line for row in read(content, None))
    except DataError as error:
        assert "metadata.csv:" in str(error)


def test_bad_rows_are_named_with_their_line(read):
    rows = f"a|Hi\n\nb;Hi\nc|Hi\nb|1|2|3\nb|Hi\nb|{'x' * 20000}"
    _, wrong, missing, wide, _, long = map(str, read(rows))
    assert "metadata.csv:3" in wrong and "semicolons" in wrong
    assert "metadata.csv:4" in missing and "wavs/c.wav" in missing
    assert "4 columns" in wide and "over 20000" in long
    assert "3 columns" in str(read("a,Hello, my friend")[0])


@pytest.mark.parametrize(
    ("text", "encoding", "language"),
    [("Čeká", "cp1250", "cs"), ("Привет", "cp1251", "en-us"), ("mały", "cp1250", None)],
)
def test_other_code_pages_are_refused(read, text, encoding, language):
    with pytest.raises(DataError, match=r"metadata.csv:2: .*UTF-8"):
        read(f"a|Hi\nb|{text}", encoding, language)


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


@pytest.mark.parametrize("row", ["{0}|{1}|{2}", "{0}|{2}|{1}"])
def test_a_speaker_column_is_never_taken_for_text(read, row):
    rows = [("a", "Hello there.", "7"), ("b", "Good morning.", "eva")]
    entries = read("\n".join(row.format(*cells) for cells in rows))
    assert [(Path(e.audio).stem, e.text, e.speaker) for e in entries] == rows


def test_languages_are_guessed_only_when_plain():
    texts = ["Der Hund ist nicht da.", "Non è più il mio cane.", "The dog is out.", "Kolme koiraa."]
    assert [guess_language([text]) for text in texts] == ["de", "it", "en-us", None]
