"""What each column of a list holds is decided once, from all its rows, or the list is refused."""

import numpy as np
import pytest
import soundfile

from TTS.config.schema import DatasetConfig
from TTS.data.clips import Entry
from TTS.data.readers import read_dataset
from TTS.errors import DataError

THINGS = "apples boats candles doors eagles forests gardens horses".split()
DEEDS = ["We counted the", "Nobody saw those", "Anna paints", "They wrote about"]
TEXTS = [f"{deed} {thing}." for deed in DEEDS for thing in THINGS]
ANYONE = ["speaker0"] * len(TEXTS)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("columns")
    for index in range(len(TEXTS)):
        soundfile.write(folder / f"c{index}.wav", np.zeros(1000 * (1 + index % 5)), 1000)
    return folder


@pytest.fixture
def read(root):
    def run(rows, **keys):
        (root / "metadata.csv").write_text("\n".join(rows), "utf-8")
        dataset = DatasetConfig(path=str(root), **keys)
        rows, notes = read_dataset(dataset, 0, dataset.meta_file_val, "en")
        notes.announce()
        return rows

    return run


def rows(pattern, cells, texts=TEXTS):
    return [
        pattern.format(id=f"c{i}", text=text, other=cells[i % len(cells)])
        for i, text in enumerate(texts)
    ]


def cycled(cells):
    return [cells[index % len(cells)] for index in range(len(TEXTS))]


@pytest.mark.parametrize(
    "order", ["{id}|{text}|{other}", "{id}|{other}|{text}", "{other}|{id}|{text}"]
)
@pytest.mark.parametrize(
    "names",
    [
        ["Speaker 1"],
        ["Speaker 1", "Dr. Lee", "O'Brien", "Anna K.", "Jean-Luc de Vries", "田中"],
        ["Anna", "female_1"],
        ["0", "1", "2"],
        [f"p{number}" for number in range(20)],
    ],
)
def test_a_speaker_is_never_taken_for_the_text(read, caplog, order, names):
    caplog.set_level("INFO")
    entries = read(rows(order, names))
    assert [(e.text, e.speaker) for e in entries] == list(zip(TEXTS, cycled(names), strict=True))
    assert "is the speaker" in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        ["0:07", "0:12"],
        ["5.88", "6,1", "7"],
        ["1", "2", "3", "4", "5"],  # each clip's length in whole seconds
        [str(40_000 + size) for size in range(32)],
        ["ok", "noisy", "too quiet", "ok"],
        ["neutral", "angry"],
        ["", "", "", "retake"],
        ["train", "test"],
        [f"EN{number:04}" for number in range(32)],
    ],
)
def test_lengths_and_remarks_are_neither_text_nor_speakers(read, cells):
    entries = read(rows("{id}|{text}|{other}", cells))
    assert [(e.text, e.speaker) for e in entries] == list(zip(TEXTS, ANYONE, strict=True))


@pytest.mark.parametrize(
    ("raw", "normalized"),
    [
        ("In 1963 Dr. Lee left.", "In nineteen sixty-three Doctor Lee left."),
        ("1984", "nineteen eighty-four"),
        ("Mr. & Mrs. Day", "Mister and Missus Day"),
        ("Это 2 замка.", "Э́то два за́мка."),
        ("6월에 갑니다.", "유월에 갑니다."),
        ("我有2本书。", "我有两本书。"),
        ("मैं 2 किताबें लाया।", "मैं दो किताबें लाया।"),
    ],
)
def test_a_text_written_out_is_used(read, raw, normalized):
    for others in ("{id}|{text}|{text}", "{id}|{text}"):
        entries = read([*rows(others, [""])[:-1], f"c31|{raw}|{normalized}"])
        assert [entry.text for entry in entries] == [*TEXTS[:-1], normalized]


@pytest.mark.parametrize("other", ["", "|{text}", "|Anna", "|5.88"])
@pytest.mark.parametrize(
    "odd", ["c31|We left early | and came home.", "c31|At 5 | we came home.", "c31|No.|Speaker 1|x"]
)
def test_the_row_that_disagrees_is_flagged(read, other, odd):
    *good, flagged = read([*rows("{id}|{text}" + other, [""])[:-1], odd])
    assert [entry.text for entry in good] == TEXTS[:-1]
    assert not isinstance(flagged, Entry) and flagged.line == 32


def test_a_column_of_one_row_is_flagged_though_it_resembles_the_text(read):
    first, flagged, last = read(["c0|One text.", "c1|left part | right part", "c2|Another text."])
    assert (first.text, last.text) == ("One text.", "Another text.")
    assert not isinstance(flagged, Entry) and flagged.line == 2


def test_a_held_out_list_is_read_as_the_training_list_is(read, root):
    names = [f"name{index}" for index in range(8)]
    (root / "val.csv").write_text("\n".join(rows("{id}|{other}|{text}", names)[:8]))
    held_out = read(rows("{id}|{other}|{text}", names)[8:], meta_file_val="val.csv")
    assert [(e.text, e.speaker) for e in held_out] == list(zip(TEXTS, names, strict=False))


@pytest.mark.config_key("datasets.N.columns")
@pytest.mark.parametrize(
    "cells",
    [
        [f"Une phrase traduite, numéro {word}." for word in THINGS[::-1]],
        ["door slams", "sounds tired"],
        [f"Person {number}" for number in range(32)],
    ],
)
def test_two_readings_are_refused_until_the_key_settles_it(read, cells):
    listed = rows("{id}|{text}|{other}", cells)
    with pytest.raises(DataError, match=r"column 3 .* does not resemble.*datasets\.0\.columns="):
        read(listed)
    assert [e.text for e in read(listed, columns=("audio", "text", "ignore"))] == TEXTS
    assert [e.text for e in read(listed, columns=("audio", "ignore", "text"))] == cycled(cells)


def test_two_columns_of_names_are_refused(read):
    listed = [f"{row}|{'AB'[i % 2]}ook" for i, row in enumerate(rows("{id}|{text}|{other}", "PQR"))]
    with pytest.raises(DataError, match="column 4"):
        read(listed)


@pytest.mark.parametrize(
    "header",
    [
        "Datei;Bemerkung;Text;Sprecher",
        "No;notes;Transcript (edited);Speaker Name",
        "clip;x;frase;spk",
    ],
)
def test_a_header_settles_the_columns(read, header):
    entries = read([header, *rows("{id};Some words about it;{text};{other}", ["ok"])])
    assert [(e.text, e.speaker) for e in entries] == [(text, "ok") for text in TEXTS]


def test_a_list_without_a_text_column_is_refused(read):
    with pytest.raises(DataError, match="no column is named text"):
        read(["file,speaker,seconds", *rows("{id},{other},1.5", ["Anna", "Ben"])])


def test_single_words_are_text_beside_their_speaker(read):
    for order in ("{id}|{text}|{other}", "{id}|{other}|{text}"):
        assert [e.text for e in read(rows(order, ["eva", "max"], THINGS))] == THINGS
