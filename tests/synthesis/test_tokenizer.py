"""All the text stages together: what reaches the model, lexicons, reports and `tts text`."""

import json
import subprocess
import sys
import unicodedata
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.config.load import parse_config
from TTS.config.schema import Config, TextConfig
from TTS.errors import DataError
from TTS.synthesis.tokenizer import NothingToSay, Tokenizer
from TTS.text.doubts import doubts
from TTS.text.frontend import MAX_CHARACTERS, transcribe
from TTS.text.lexicon import Lexicon
from TTS.text.reading import Span
from TTS.text.symbols import SymbolTable

ENGLISH = TextConfig()
ENTRIES = {"SQL": "sequel", "nguyen": "/wˈɪn/", "café": "kaffay, please"}


def tokenizer_for(entries=None, **keys):
    config = TextConfig(**keys)
    table = SymbolTable.default(config)
    spec = SimpleNamespace(
        config=Config(text=config), table=table, longest_text=56, unlearned_marks="", questions=0
    )
    return Tokenizer(spec, Lexicon(entries or {}))


def symbols(tokenizer, text, **options):
    return [
        "".join(line.symbols) for lines in tokenizer.sentences(text, **options) for line in lines
    ]


def phonemes(text, language, **keys):
    return transcribe(text, TextConfig(phoneme_language=language, **keys))


@pytest.mark.parametrize(
    "keys", [{}, {"text_rules": "mozilla_2021"}, {"text_cleaner": "no_cleaners"}]
)
def test_a_number_is_never_cut_into_other_numbers(keys):
    lines = [
        line
        for (*lines,) in tokenizer_for(**keys).sentences("It cost $12,500,000 in all.")
        for line in lines
    ]
    assert "$12,500,000" in " ".join(line.text for line in lines).split()
    assert "mˈɪliən" in "".join(symbol for line in lines for symbol in line.symbols)


def test_a_number_longer_than_a_line_is_cut_between_its_words():
    lines = symbols(tokenizer_for(use_phonemes=False), "777,777,777,777")
    assert len(lines) > 1 and max(map(len, lines)) <= 57
    whole = transcribe("777,777,777,777", TextConfig(use_phonemes=False))
    assert " ".join(line[:-1] for line in lines) == whole


def test_each_written_word_has_its_own_symbols():
    tokenizer = tokenizer_for(use_phonemes=False)
    ((line,),) = tokenizer.sentences("Run **10 km**, Dr. Lee")
    words = [(word, "".join(line.symbols[a:b])) for word, a, b in tokenizer.word_tokens(line)]
    assert words == [
        ("Run", "Run"),
        ("10", "ten"),
        ("km,", "kilometers"),
        ("Dr.", "doctor"),
        ("Lee", "Lee"),
    ]


def test_the_marks_of_other_scripts_reach_a_stored_voice_as_marks_that_it_has():
    assert [
        line[-1] for line in symbols(tokenizer_for(phoneme_language="hi"), "घर गया। वह आई।")
    ] == [
        ".",
        ".",
    ]
    assert (
        phonemes("سلام، خوبی؟", "fa")
        == phonemes("سلام, خوبی?", "fa")
        != phonemes("سلام خوبی", "fa")
    )


def test_stress_marks_capitals_and_french_hyphens_are_honoured():
    assert phonemes("за́мок замо́к зам+ок з+амок", "ru") == "zˈɑmʌk zamˈok zamˈok zˈɑmʌk"
    assert phonemes("IŞIK İYİ", "tr") == phonemes("ışık iyi", "tr")
    assert "atˈil" in phonemes("Y a-t-il", "fr-fr")
    assert phonemes("10am", "en-us") == "tˈɛn ˈeɪ ˈɛm"


def test_braces_hold_phonemes_or_else_words():
    assert transcribe("Say {this word} aloud.", ENGLISH) == transcribe(
        "Say this word aloud.", ENGLISH
    )
    assert transcribe("Go {L EH1 F T}, {h ə l oʊ}!", ENGLISH) == "ɡˈoʊ lˈɛft, həloʊ!"
    parts = ["Go (", Span.of_phonemes("x", "zɪp"), ") ", Span.of_words("y", "now"), "."]
    assert symbols(tokenizer_for(), parts) == ["ɡˈoʊ zɪp nˈaʊ."]


@pytest.mark.config_key("phoneme_input")
def test_transcripts_in_ipa_are_taken_as_they_are():
    assert transcribe("həlˈoʊ wˈɜːld.", ENGLISH) == "həlˈoʊ wˈɜːld."
    assert "phoneme_input" in doubts("həlˈoʊ wˈɜːld.", ENGLISH)[0]
    stated = TextConfig(phoneme_input=True, phoneme_language="cmn")
    assert transcribe("/ma55 ma51/", stated) == "ma55 ma51" != transcribe("ma55 ma51", ENGLISH)
    assert doubts("ma55 ma51", stated) == []


@pytest.mark.config_key("phoneme_format")
@pytest.mark.parametrize(
    ("language", "text"),
    [("en-us", 'A well-known "voice", is it?!'), ("es", "¿Qué tal?"), ("de", "Ich, die U-Bahn.")],
)
def test_the_piper_format_is_what_piper_gives(language, text):
    piper = pytest.importorskip("piper")
    # All voices share one phonemizer. A second would start Piper's espeak-ng again, which then
    # reads the last language's phonemes from freed memory, in whichever test comes next.
    config = piper.PiperConfig(0, 1, 22050, language, {}, piper.PhonemeType.ESPEAK)
    (theirs,) = piper.PiperVoice(None, config).phonemize(text)
    ours = phonemes(text, language, phoneme_format="piper")
    assert list(ours) == theirs
    assert ours == unicodedata.normalize("NFD", ours) != phonemes(text, language)


@pytest.mark.parametrize(
    ("language", "keys", "text", "told"),
    [
        ("ja", {}, "学校に行く。", "kana"),
        ("cmn", {}, "妈", "pinyin"),
        ("en-us", {}, "Say ж", "'ж'"),
        ("en-us", {}, "a ^ b", "'^' would be lost"),
        ("sw", {}, "ni -5", "'-' would be lost"),
        ("am", {"use_phonemes": False}, "123456789", "has no words in am"),
        ("en", {"use_phonemes": False, "text_cleaner": "english_cleaners"}, "Hi 😀", "lost"),
    ],
)
def test_what_is_lost_or_spoilt_is_reported(language, keys, text, told):
    (message,) = doubts(text, TextConfig(phoneme_language=language, **keys))
    assert told in message


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("fa", "می‌روم، ۱۲"),
        ("ja", "ラーメンです。"),
        ("ru", "Объём: 5 м², «за́мок»"),
        ("en-us", "Café, 5%"),
    ],
)
def test_ordinary_text_raises_no_doubt(language, text):
    assert doubts(text, TextConfig(phoneme_language=language)) == []


@pytest.mark.parametrize(
    ("language", "character"), [("en-us", "ꦲ"), ("en-us", "ꜗ"), ("de", "ꦲ"), ("fr-fr", "⚽")]
)
def test_an_odd_character_garbles_neither_its_text_nor_the_next(language, character):
    config = TextConfig(phoneme_language=language, text_cleaner="multilingual_phoneme_cleaners")
    first, last = transcribe("lampe", config), transcribe("minute", config)
    odd = transcribe(f"lampe {character} minute", config)
    assert odd.startswith(first) and odd.endswith(last)
    assert transcribe("minute", config) == last
    is_left_out = odd == f"{first} {last}"
    assert not is_left_out or "would be lost" in doubts(f"lampe {character} minute", config)[0]


@given(st.characters(categories=["L", "N"]), st.sampled_from(["en-us", "nl"]), st.booleans())
def test_no_letter_or_digit_vanishes_unreported(character, language, use_phonemes):
    config = TextConfig(phoneme_language=language, use_phonemes=use_phonemes)
    text = f"one {character} two"
    assert transcribe(text, config) != transcribe("one two", config) or doubts(text, config)


def test_limits_and_empty_texts_are_refused():
    with pytest.raises(DataError, match="limit is 2,000,000"):
        tokenizer_for().sentences("a" * (MAX_CHARACTERS + 1))
    with pytest.raises(NothingToSay):
        symbols(tokenizer_for(), "." * 20_000)


@pytest.mark.parametrize(
    ("language", "entry", "expected"),
    [
        ("en-us", "{W AA0 K IY1 N}", "wɑːkˈiːn"),
        ("en-us", "{w ɪ n}", "wɪn"),
        ("en-us", "/ˈwɪt.kəm/", "wˈɪtkəm"),
        ("en-us", "/'gri:n.wɪt͡ʃ/", "ɡɹˈiːnwɪtʃ"),
        ("en-us", "[ˌrɛd.ˈʤun]", "ɹˌɛddʒˈuːn"),
        ("de", "/ˈgøː.tə/", "ɡˈøːtə"),
        ("en-us", "shiv-ON", "ʃɪvˈɔn"),
        ("en-us", "KEEN-wah", "kˈiːnwɑː"),
        ("en-us", "muh-REE BELL", "məɹˈiː bˈɛl"),
    ],
)
def test_an_entry_is_written_as_dictionaries_write_it(language, entry, expected):
    config = TextConfig(phoneme_language=language)
    assert Lexicon({"name": entry}).transcribe("Name", config) == expected


@pytest.mark.parametrize("entry", ["Z IH1 P", "/Z IH1 P/", "[Z IH1 P]", "ˈzɪp"])
def test_phonemes_are_known_without_their_usual_marks(entry):
    assert Lexicon({"x": entry}).transcribe("x", ENGLISH) == "zˈɪp"


def test_capitals_in_an_entry_are_letters_unless_they_are_a_syllable():
    for letters in ("my-SQL", "U-S-A", "open AI"):
        assert Lexicon({"x": letters}).transcribe("x", ENGLISH) == transcribe(letters, ENGLISH)
    characters = TextConfig(use_phonemes=False)
    assert Lexicon({"x": "shiv-AWN"}).transcribe("x", characters) == "shiv awn"
    with pytest.raises(DataError, match="entry for 'x'"):
        Lexicon({"x": "{not sounds}"})


def test_lexicon_entries_match_whole_words_with_their_endings():
    lexicon = Lexicon({"nguyen": "/wˈɪn/", "don": "dawn", "o'neil": "oh kneel", "US": "U S"})
    assert lexicon.transcribe("Nguyen's", ENGLISH) == "wˈɪnz"
    for text, meant in [
        ("don't", "don't"),
        ("Don's", "dawn's"),
        ("O’Neil", "oh kneel"),
        ("us", "us"),
    ]:
        assert lexicon.transcribe(text, ENGLISH) == transcribe(meant, ENGLISH)
    hindi = TextConfig(phoneme_language="hi", use_phonemes=False)
    assert Lexicon({"घर": "x"}).transcribe("घर घरों", hindi) == "x घरों"


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff# mine\r\nSQL=sequel\r\n\r\nnguyen = /wˈɪn/ # a name\r\n"
        "cafe\u0301 = kaffay, please".encode(),
        "Word\tPronunciation\nSQL\tsequel\t\nnguyen\t/wˈɪn/\ncafé\tkaffay, please\n\t\n".encode(
            "utf-16"
        ),
        'SQL,sequel\nnguyen,/wˈɪn/\n"café","kaffay, please"\n,\nSQL,sequel'.encode(),
        "Notes;IPA;Word\nx;sequel;SQL\n;/wˈɪn/;nguyen\n;kaffay, please;café".encode(),
        "sep=;\nSQL;sequel;\nnguyen;/wˈɪn/;\ncafé;kaffay, please;".encode(),
        '"SQL = sequel",\nnguyen\u00a0=\u00a0/wˈɪn/,\n"café = kaffay, please",'.encode(),
    ],
)
def test_a_lexicon_is_read_however_it_was_saved(saved, tmp_path):
    (path := tmp_path / "lexicon.txt").write_bytes(saved)
    text = "The word SQL, Nguyen, café."
    assert Lexicon.read(path).transcribe(text, ENGLISH) == Lexicon(ENTRIES).transcribe(
        text, ENGLISH
    )


@pytest.mark.parametrize(
    "line", ["low", "a = /x", "a,b", "/a/ = b", "hi = other", "= x", "a = {W QQ1}", "a = {AA1"]
)
def test_an_unclear_lexicon_line_is_named(line, tmp_path):
    (path := tmp_path / "lexicon.txt").write_text(f"hi = high\n{line}\n")
    with pytest.raises(DataError, match=r"lexicon\.txt:2"):
        Lexicon.read(path)


def test_tts_text_shows_each_stage(config, cli, tmp_path):
    (lexicon := tmp_path / "lexicon.txt").write_text("SQL = sequel")
    command = [
        "text",
        "--config_path",
        config(),
        "--lexicon",
        lexicon,
        "--text",
        "**SQL** is $2. No",
    ]
    shown = cli(*command).out
    for part in ("SQL is $2. No", "SQL -> sequel (lexicon)", "$2 -> two dollars", "/sˈiːkwəl/"):
        assert part in shown
    shown = cli(*command[:-1], '<speak><sub alias="water">H2O</sub><desc>drip</desc></speak>')
    assert "Written out   water\n" in shown.out and not shown.err
    assert "UTF-8" in cli(*command[:-1], "caf\udce9", status=2).err
    assert "--model_path" in cli("text", "--text", "a", status=2).err


@pytest.mark.slow
def test_tts_text_gives_the_tokens_that_the_voice_reads(trained, cli):
    from TTS import Voice

    shown = json.loads(cli("text", "--model_path", trained.path, "--text", "At 5.", "--json").out)
    ((line,),) = Voice.load(trained.path).tokenizer.sentences("At 5.")
    assert shown["sentences"][0][0]["tokens"] == line.tokens


def test_plain_words_load_no_library_for_numbers_or_markup():
    program = (
        "import sys, TTS.synthesis.tokenizer as s; from TTS.config.schema import TextConfig; "
        "s.frontend.transcribe('Hello, Dr. Lee.', TextConfig(use_phonemes=False)); "
        "print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert not loaded & {"babel", "num2words", "markdown_it", "phonemizer", "torch", "scipy"}


def tunes(text, *, questions=0, question_tune="auto", unlearned_marks=""):
    config = parse_config({"question_tune": question_tune, "use_phonemes": False})
    table = SymbolTable.default(config.text)
    learned = {"longest_text": 56, "questions": questions, "unlearned_marks": unlearned_marks}
    tokenizer = Tokenizer(
        SimpleNamespace(config=config, table=table, lexicon=(), **learned), Lexicon({})
    )
    return [("".join(x.symbols), x.rises) for lines in tokenizer.sentences(text) for x in lines]


@pytest.mark.config_key("question_tune")
def test_a_question_rises_by_rule_unless_the_model_has_learned_enough_of_them():
    assert tunes("Is it? Why? Yes.") == [("Is it?", True), ("Why?", False), ("Yes.", False)]
    assert tunes("Is it?", questions=100) == tunes("Is it?", question_tune="model")
    assert tunes("Is it?", questions=100) == [("Is it?", False)]
    assert tunes("Is it?", questions=100, question_tune="rule") == [("Is it?", True)]


def test_a_quoted_question_rises_where_it_ends_and_an_unlearned_mark_gets_its_stand_in():
    spoken = tunes('"Is it?" she asked!', unlearned_marks="?")
    assert spoken == [("Is it.", True), ("she asked!", False)]
