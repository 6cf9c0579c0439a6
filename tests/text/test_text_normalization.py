"""How numbers, dates and abbreviations are spoken. The expected readings are model-written."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from TTS.errors import ConfigError, DataError
from TTS.text.markup import strip_markdown
from TTS.text.normalization import read, write_out
from TTS.text.phrasing import lines_of
from TTS.text.say_as import say_as
from TTS.text.sentences import sentences_of, split_sentences

LANGUAGES = "en-us en-gb de fr-fr es it nl pt pt-br pl ru".split()
ROWS = Path(__file__).with_name("readings.txt").read_text("utf-8").splitlines()
READINGS = [row.split(" | ") for row in ROWS if row and not row.startswith("#")]
PIECES = (
    "0 1 2 12 21 100 1999 2024 1234567 12345678901234567890 . , : - / $ € % ° º ½ k M km h th er e "
    "-й г. r. XX I Dr. St. a.m. May Mai mln руб. Uhr в w word Word U.S. + ? ( ) & #"
).split()
busy_texts = st.lists(st.sampled_from(PIECES + [" "] * 25), max_size=40).map("".join)


@pytest.mark.parametrize("language", sorted({row[0] for row in READINGS}))
def test_texts_are_read_as_a_person_reads_them(language):
    expected = {text: spoken for code, text, spoken in READINGS if code == language}
    assert {text: write_out(text, language) for text in expected} == expected


@settings(max_examples=300)
@given(busy_texts, st.sampled_from(LANGUAGES))
def test_every_digit_becomes_words_and_no_letter_is_dropped(text, language):
    reading = read(text, language)
    assert reading.written == " ".join(text.split())
    assert not re.search(r"\d", reading.spoken)
    for span in reading.spans:
        assert any(map(str.isalpha, span.spoken)) or not any(map(str.isalnum, span.written))


@settings(max_examples=200)
@given(busy_texts, st.sampled_from([*LANGUAGES, "sv", "hi"]), st.integers(20, 80))
def test_splitting_never_changes_what_is_spoken(text, language, limit):
    reading = read(text, language)
    lines = [line.spoken for part in sentences_of(reading) for line in lines_of(part, limit)]
    assert "".join(lines).split() == reading.spoken.split()
    if all(len(word) <= limit for word in reading.spoken.split()):
        assert all(len(line.strip()) <= limit for line in lines)
        words = re.findall(r"\w+", reading.spoken)
        assert [word for line in lines for word in re.findall(r"\w+", line)] == words


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["He lives on Main St.", "It is 6 ft. wide, e.g. here.", "The U.S. Army came."]),
        ("en", ['"Why?" she asked.', "So did I.", "Meet at 5 p.m.", "Then go."]),
        ("en", ["He left.", "Mr. Lee came.", "5 more came.", "$5 each."]),
        ("en", ["no capitals here.", "none at all."]),
        ("de", ["Der 4. Versuch, z. B. am 3. Mai.", "Sie ist 20.", "„Gut.“", "Er auch."]),
        ("nl", ["Neem bijv. Jan enz.", "Klaar."]),
        ("fr", ["Il mesure 10 m.", "« Vraiment ? »", "M. Dupont le dit."]),
        ("ru", ["А. С. Пушкин родился в 1799 г.", "Он писал стихи и т. д."]),
        ("hi", ["मैं घर गया।", "वह आई।"]),
        ("fa", ["سلام، خوبی؟", "بله."]),
        ("ja", ["「行く。」", "はい！", "そう"]),
        ("el", ["Τι κάνεις;", "Καλά."]),
        ("am", ["ሰላም ነው።", "አዎ።"]),
    ],
)
def test_sentences_end_where_they_end_in_every_script(language, sentences):
    assert split_sentences(("" if language == "ja" else " ").join(sentences), language) == sentences


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        ("# Title\nIt is **very** _good_.", "Title\n\nIt is very good."),
        ("See the [guide](https://example.com) ![a cat](c.png)", "See the guide a cat"),
        ("- one\n- `two`\n\n> said\n> so", "one\n\ntwo\n\nsaid so"),
        ("1. Mix\n2. Bake\n\n---\n| a | b |\n|---|---|", "1. Mix\n\n2. Bake\n\na, b"),
        ("<b>Fish</b> &amp; <chips>", "Fish & <chips>"),
        ("2*3*4 in snake_case_name, #1", "2*3*4 in snake_case_name, #1"),
        ("```python\nx = 1\n```", "x = 1"),
    ],
)
def test_markdown_leaves_its_words(marked, plain):
    assert strip_markdown(marked) == plain


def test_a_text_is_said_as_its_writer_states():
    assert say_as("a1-b", "characters", "en") == "A, one, B"
    assert say_as("120", "digits", "de") == "eins zwei null"
    assert say_as("1984", "cardinal", "en") == "one thousand nine hundred eighty four"
    assert say_as("21", "ordinal", "fr") == "vingt et unième"
    assert say_as("4/5/2021", "date", "en-us", "dmy") == "May fourth, twenty twenty one"
    assert say_as("2:30pm", "time", "en") == "two thirty P M"
    assert say_as("+1 (55) 10", "telephone", "en") == "plus one, five five, one zero"
    for text, kind, language in [("31/31/20", "date", "en"), ("3", "ordinal", "am")]:
        with pytest.raises(DataError, match=kind):
            say_as(text, kind, language)
    with pytest.raises(ConfigError, match="telephone"):
        say_as("1", "money", "en")
