"""Reading books and subtitles, aligning them, and cutting. Timed words stand in for speech."""

import random
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.errors import DataError
from TTS.preparation.alignment import NOT_IN_TEXT, REPEATED, align
from TTS.preparation.book import Book
from TTS.preparation.cutting import MAX_SECONDS, MIN_SECONDS, TOO_LONG, WORDLESS, cut
from TTS.preparation.pauses import Loudness
from TTS.preparation.transcription import INVENTED, LOOP, UNSURE, transcript
from TTS.recognition.words import HeardWord, split_words

ONE = "The keeper climbed the stairs before dawn."
TWO = "“Nobody,” she said, “has trimmed this lamp.”"
THREE = "A grey boat waited behind the harbour wall."
FOUR = "Its owner was mending nets in the rain."


def speech(script):
    """`/` is a pause and `//` a long one. `~` is wordless sound, `?word` is heard unsurely, and
    `!word` is heard in silence."""
    levels, heard = [-70] * 50, []
    for token in script.split():
        word = token.lstrip("?!")
        if token in ("/", "//"):
            levels += [-70] * (40 if token == "/" else 200)
            continue
        start = len(levels) / 100
        frames = 150 if token == "~" else 6 * len(word) + 5
        levels += [-70 if token[0] == "!" else -20] * frames
        if token != "~":
            confidence = 0.2 if token[0] == "?" else 0.99
            heard.append(HeardWord(word + " ", start + 0.02, len(levels) / 100 - 0.02, confidence))
    return heard, Loudness(np.array(levels + [-70] * 50, np.float32))


def spoken(*sentences):
    return " / ".join(re.sub(r"[^\w\s/~']", "", sentence.lower()) for sentence in sentences)


def texts(pieces):
    return [("".join(word.text for word in p.words).strip(), p.problem) for p in pieces]


@pytest.fixture
def clips(tmp_path):
    def run(text, script, name="book.txt", language="en-us", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        heard, loudness = speech(script)
        return texts(cut(align(Book(tmp_path / name, language), heard, loudness).words, loudness))

    return run


def kept(found):
    return [text for text, problem in found if not problem]


def test_what_nobody_read_is_left_out_and_the_rest_keeps_its_punctuation(clips):
    book = (
        f"A preface that nobody reads.\n\nCHAPTER I\n{ONE}[1] {TWO} [Illustration: A lamp]\n\n"
        f"[1] A footnote on stairs.\n\n{THREE} This one is skipped. {FOUR}\n"
    )
    assert clips(book, spoken(ONE, TWO, THREE, FOUR)) == [(s, "") for s in (ONE, TWO, THREE, FOUR)]


def test_added_and_repeated_sentences_get_a_reason_and_harm_no_neighbour(clips):
    aside = "let me drink some water first"
    found = clips(f"{ONE} {TWO} {THREE}", spoken(ONE, aside, TWO, TWO, THREE))
    assert found == [(ONE, ""), (aside, NOT_IN_TEXT), (TWO, REPEATED), (TWO, ""), (THREE, "")]


def test_a_false_start_is_dropped_but_a_refrain_is_kept(clips):
    found = clips(f"{ONE} {THREE} {FOUR}", spoken(ONE, "a grey boat waited", THREE, FOUR))
    assert kept(found) == [ONE, THREE, FOUR] and found[1][1] == REPEATED
    song = [ONE, THREE, THREE, FOUR]
    assert kept(clips(" ".join(song), spoken(*song))) == song


def test_a_badly_heard_sentence_does_not_lose_its_first_word(clips):
    first = "The weather is very nice today."
    (text, _), _ = clips(f"{first} {ONE}", spoken("mawener is mary nice to nay", ONE))
    assert text == first


def test_a_clause_may_be_skipped_inside_a_sentence(clips):
    parts = [
        "When the wind had dropped at last,",
        "as it does in most autumns,",
        "we rowed across.",
    ]
    found = clips(" ".join(parts), spoken(parts[0], parts[2]))
    assert kept(found) == [f"{parts[0]} {parts[2]}"]


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        (
            "a grey ship waited behind the harbour wall",
            "“ship” was heard where the text has “boat”",
        ),
        ("a grey boat waited behind the wall", "“harbour” is in the text, but was not heard"),
        ("a little grey boat waited behind the harbour wall", "“little” was heard, but is not in"),
        ("a grey boat waited ~ behind the harbour wall", WORDLESS),
        ("a gray bote waited behind the harbor wall", ""),
    ],
)
def test_a_misreading_drops_its_clip_and_a_misspelling_does_not(clips, said, reason):
    first, middle, *rest = clips(f"{ONE} {THREE} {FOUR} {TWO}", spoken(ONE, said, FOUR, TWO))
    assert middle[0] == THREE and reason in middle[1] and bool(middle[1]) == bool(reason)
    assert [first, *rest] == [(ONE, ""), (FOUR, ""), (TWO, "")]


@pytest.mark.parametrize(
    ("language", "written", "said"),
    [
        ("en", "Dr. Lee paid $5 million.", "doctor lee paid five million dollars"),
        ("en", "It was built in 1984.", "it was built in nineteen eighty four"),
        ("en", "Doctor Lee paid twenty-one men today.", "Dr. Lee paid 21 men today."),
        ("nl", "Er lagen 23 schepen in de haven.", "er lagen drieëntwintig schepen in de haven"),
        ("ru", "Смотритель поднялся по лестнице.", "смотритель поднялся по лестнице"),
        ("cmn", "今天天气很好，去公园吧。", "今 天 天 氣 很 好 去 公 園 吧"),
    ],
)
def test_text_aligns_as_it_is_spoken_and_stays_as_it_is_written(clips, language, written, said):
    assert clips(written, said, language=language) == [(written, "")]


SRT = (
    "1\n00:00:09,000 --> 00:00:11,000\n{\\an8}[music]\n- The keeper <i>climbed</i>\n\n"
    "2\n00:00:11,000 --> 00:00:12,000\nthe stairs before dawn. A grey boat\n\n"
    "3\n00:00:12,000 --> 00:00:19,000\nwaited behind the harbour wall.\n"
)
VTT = (
    "WEBVTT\n\nNOTE made by hand\n\nfirst\n00:01.000 --> 00:02.000 align:start\n"
    "<v Ann>The keeper<00:00:01.500><c> climbed</c> the stairs\n\n"
    "00:02.000 --> 00:04.000\nThe keeper climbed the stairs\nbefore&nbsp;dawn. A grey boat\n\n"
    "00:04.000 --> 00:07.000\nwaited behind the harbour wall.\n"
)
MARKDOWN = (
    "# Title\n\nThe *keeper* climbed the [stairs](http://example.com) before dawn.[^a]\n\n"
    f"- {THREE}\n\n[^a]: A note about dawn.\n"
)
WRAPPED = (
    "The _keeper_ climbed the stairs be-\nfore dawn. A grey boat waited behind\nthe harbour wall."
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.srt", SRT), ("a.vtt", VTT), ("a.md", MARKDOWN), ("a.txt", WRAPPED)]
)
def test_every_format_gives_the_same_sentences(clips, name, text, encoding):
    found = clips(text.replace("\n", "\r\n"), spoken(ONE, THREE), name, encoding=encoding)
    assert found == [(ONE, ""), (THREE, "")]


def test_a_cue_places_a_line_that_is_too_short_to_be_found_by_its_letters(clips):
    cue = "1\n00:00:01,500 --> 00:00:03,000\nOh, I do, Anne.\n"
    assert kept(clips(cue, "oh i do anne", "a.srt")) == ["Oh, I do, Anne."]
    assert kept(clips(f"Oh, I do, Anne. {ONE}", "oh i do anne")) == []


def test_a_text_without_words_is_refused(clips):
    with pytest.raises(DataError, match=r"a\.srt has no words"):
        clips("1\n00:00:01,000 --> 00:00:02,000\n[music]\n", "hello", "a.srt")


def test_chapters_are_found_anywhere_in_a_long_book_and_in_any_order(clips):
    dice = random.Random(0)
    words = ["".join(dice.choices("aeioubdklmnrst", k=dice.randint(2, 7))) for _ in range(500)]
    sentences = [" ".join(dice.choices(words, k=8)).capitalize() + "!" for _ in range(1000)]
    read = sentences[700:720] + sentences[100:120]
    assert kept(clips(" ".join(sentences), spoken(*read))) == read


def test_a_long_sentence_is_cut_at_its_comma_and_short_ones_are_joined(clips):
    half = "the tide went out and / the tide came in over the long flat sands near our home"
    first, second = (
        f"All day {half},".replace("/ ", ""),
        "while gulls wheeled above the roofs of a sleepy town that never once looked up at them "
        "or wondered where they went at night.",
    )
    assert kept(clips(f"{first} {second}", spoken(f"all day {half}", second))) == [first, second]
    assert kept(clips(f"Yes. {ONE}", spoken("yes", ONE))) == [f"Yes. {ONE}"]


def test_speech_without_a_pause_is_never_cut():
    heard, loudness = speech(" ".join(f"word{number}" for number in range(36)))
    assert [p.problem for p in cut(transcript(heard, loudness, "en"), loudness)] == [TOO_LONG]


@given(
    st.lists(
        st.sampled_from(["stone", "river,", "home.", "?maybe", "/", "/", "//", "~"]), max_size=80
    )
)
def test_pieces_hold_each_word_once_and_end_between_words(tokens):
    heard, loudness = speech(" ".join(tokens))
    pieces = cut(transcript(heard, loudness, "en"), loudness)
    assert [w.start for p in pieces for w in p.words if w.text] == [w.start for w in heard]
    end = 0
    for piece in pieces:
        assert end - 1e-9 <= piece.span.start <= piece.words[0].start
        assert piece.words[-1].end <= (end := piece.span.end)
        assert piece.problem or MIN_SECONDS <= piece.span.seconds <= MAX_SECONDS


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("We ?sailed to the island.", UNSURE),
        ("!Thanks !for !watching, !everyone.", INVENTED),
        ("And so on " + "and so on " * 4 + "again.", LOOP),
        ("No, no, no, not that one.", ""),
    ],
)
def test_a_transcript_loses_what_is_unsure_invented_or_looped(script, problem):
    heard, loudness = speech(f"{ONE} // {script} // {FOUR}")
    first, *middle, last = texts(cut(transcript(heard, loudness, "en"), loudness))
    assert (first, last) == ((ONE, ""), (FOUR, ""))
    assert {found for _, found in middle} == {problem}


@given(st.text("ab1 ,.“”(—-今。", max_size=30))
def test_words_join_to_give_the_text_again(text):
    text = f"a{text}a"
    assert "".join(split_words(text)) == text


@pytest.mark.parametrize(
    "label", ["[SPEAKER_{}]: ", "SPEAKER_{}: ", "<v Speaker {}>", "- Anna Lee {}: "]
)
def test_labels_name_speakers_and_are_no_part_of_the_text(tmp_path, label):
    turns = [label.format(number % 2) + f"Note: this is line {number}." for number in range(6)]
    cues = [f"00:0{number}.000 --> 00:09.000\n{turn}\n" for number, turn in enumerate(turns)]
    (tmp_path / "a.vtt").write_text("\n".join(["WEBVTT\n", *cues]))
    book = Book(tmp_path / "a.vtt", "en-us")
    assert book.text(range(5, 10)) == "Note: this is line 1. " and len(book.labels) == 2
    assert book.speakers[4] != book.speakers[5] and book.speakers[0] == book.speakers[10]


def test_captions_without_punctuation_are_noticed(tmp_path):
    for text, is_punctuated in ((f"{ONE} {THREE} ", True), (spoken(ONE) + " ", False)):
        (tmp_path / "a.srt").write_text(f"1\n00:00:00,000 --> 00:00:09,000\n{text * 8}")
        assert Book(tmp_path / "a.srt", "en-us").is_punctuated == is_punctuated
