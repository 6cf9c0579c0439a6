from concurrent.futures import ThreadPoolExecutor
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.config.schema import Characters, Cleaner, TextConfig
from TTS.errors import ConfigError
from TTS.text.cleaners import clean
from TTS.text.frontend import split_symbols, transcribe
from TTS.text.phrasing import split_long
from TTS.text.sentences import split_sentences
from TTS.text.symbols import SymbolTable


@pytest.mark.parametrize(
    ("cleaner", "language", "text", "cleaned"),
    [
        ("english", "en", "Dr. Café paid $2.50", "doctor cafe paid two dollars, fifty cents"),
        ("english", "en", "the 21st, in 1963", "the twenty first, in nineteen sixty three"),
        ("english", "en", "1,200 at 9:05", "one thousand two hundred at nine oh five"),
        ("english", "en", "B52: 4.16% (-3)", "b fifty two, four point one six percent minus three"),
        ("english", "en", "$1,000 in the 1960s", "one thousand dollars in the nineteen sixties"),
        ("phoneme", "it", "Perche\u0301 25 città?", "Perché venticinque città?"),
        ("phoneme", "de", "Für 1.000 & 2,5", "Für eintausend und zwei Komma fünf"),
        ("phoneme", "fr-fr", "-5 et 1 000", "moins cinq et mille"),
        ("phoneme", "en", "$.50 on the 21ST", "fifty cents on the twenty first"),
        ("phoneme", "es", "Sr. Muñoz, 16", "señor Muñoz, dieciséis"),
        ("french", "en-us", "M. Éric & 3 amis", "monsieur éric et trois amis"),
        ("portuguese", "pt-br", "São 16", "são dezesseis"),
        ("basic", "en", " A\tB  ", "a b"),
        ("basic_german", "de", "Größe", "größe"),
        ("basic_turkish", "tr", "IŞIK İyi", "ışık iyi"),
        ("transliteration", "en", "Über", "uber"),
    ],
)
def test_cleaners(cleaner, language, text, cleaned):
    config = TextConfig(
        use_phonemes=False, text_cleaner=f"{cleaner}_cleaners", phoneme_language=language
    )
    assert clean(text, config) == cleaned


@given(
    st.text() | st.text("0123456789$£.,:%- sth", max_size=60), st.sampled_from(get_args(Cleaner))
)
def test_cleaners_take_any_text(text, cleaner):
    cleaned = clean(text, TextConfig(use_phonemes=False, text_cleaner=cleaner))
    assert cleaned == " ".join(cleaned.split())


def test_phonemes_follow_the_language_and_keep_punctuation():
    assert transcribe("Be a voice, not an echo!", TextConfig(phoneme_stress=False)) == (
        "biː ɐ vɔɪs, nɑːt ɐn ɛkoʊ!"
    )
    italian = TextConfig(phoneme_language="it")
    assert transcribe("Perché 25?", italian) == transcribe("Perché venticinque?", italian)
    assert transcribe("città", italian) != transcribe("citta", italian)
    with pytest.raises(ConfigError, match="en-us"):
        transcribe("Hi", TextConfig(phoneme_language="en_US"))


def test_threads_and_languages_do_not_disturb_each_other():
    jobs = [(f"Numero {n}", TextConfig(phoneme_language=("it", "en-us")[n % 2])) for n in range(80)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda job: transcribe(*job), jobs)) == [transcribe(*j) for j in jobs]


def test_tables_keep_the_old_ids_and_grow_at_the_end():
    table = SymbolTable.default(TextConfig(enable_eos_bos_chars=True))
    assert (len(table.symbols), table.encode("a_ ")) == (129, [2, 3, 128, 1])
    assert table.extended("\u0303a~").symbols == (*table.symbols, "\u0303")
    config = TextConfig(use_phonemes=False, text_cleaner="basic_cleaners")
    letters = SymbolTable.default(config)
    assert len(letters.symbols) == 181
    assert letters.encode(split_symbols(transcribe("A {a b}", config))) == [29, 65, 66, 67]


def test_custom_symbols_and_blanks():
    config = TextConfig(characters=Characters(phonemes="cab", punctuations="! "), add_blank=True)
    table = SymbolTable.default(config)
    assert "".join(table.symbols[:-1]) == "_~^abc! "
    assert table.encode("b!") == [8, 4, 8, 6, 8]


def test_empty_marks_take_no_row():
    config = TextConfig(characters=Characters(pad="", eos="", bos="", phonemes="ab"))
    assert config.mark_count == 0
    assert SymbolTable.default(config).extended("c").encode("ab") == [0, 1]


def test_sentences_are_split_where_they_end():
    text = 'Dr. J. Smith paid 4.50. "Why?" Nobody knew\n\nThe end'
    assert split_sentences(text, "en") == [
        "Dr. J. Smith paid 4.50.",
        '"Why?"',
        "Nobody knew",
        "The end",
    ]


def test_titles_and_german_ordinals_end_no_sentence():
    assert len(split_sentences("Ms. Lee met Prof. Kim at No. 5.", "en-us")) == 1
    assert len(split_sentences("Am 3. Mai kam er. Gut.", "de")) == 2


@given(st.text("ab ,", max_size=400))
def test_long_text_is_cut_without_loss(text):
    pieces = split_long(text.strip(), 40)
    assert all(0 < len(piece) <= 41 for piece in pieces)
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")
