"""Which sentences rise, and where long ones are cut. The expectations are model-written."""

import pytest

from TTS.config.schema import TextConfig
from TTS.text.coverage import Coverage
from TTS.text.frontend import transcribe
from TTS.text.function_words import function_words
from TTS.text.phrasing import split_long
from TTS.text.questions import is_yes_no_question

RISING = {
    "en-us": [
        "Is it?",
        "You did?!",
        "Do you know where he is?",
        "When you go, will you call?",
        'He asked, "Can you come?"',
        "Is it Paris, where he lives?",
        "It is late, isn't it?",
    ],
    "de": ["Kommst du mit?", "Wenn es regnet, bleibst du?", "Weißt du, wo er wohnt?"],
    "fr-fr": ["Est-ce que tu viens ?"],
    "es": ["Y tú, ¿vienes mañana?"],
    "it": ["Vieni anche tu?"],
    "nl": ["Ga je mee?"],
    "pt": ["Vens comigo?"],
    "pl": ["Czy masz czas?", "Czy wiesz, gdzie on jest?", "Powiesz mi jutro, gdzie on jest?"],
}
FALLING = {
    "en-us": [
        "It is.",
        "What's that?",
        "And in which year?",
        "Tell me, who is it?",
        "If it rains, where do we go?",
        'He asked, "Why now?"',
        "WHERE ARE YOU?",
        "Thanks for calling Acme, how may I help you?",
        "Here is the question: why did he go?",
        "Exactly how old are you?",
        "When, exactly, will you come?",
    ],
    "de": ["Wann kommst du?", "Mit wem sprichst du?", "Das ist schön, aber was kostet es?"],
    "fr-fr": ["Qu'est-ce que c'est ?"],
    "es": ["Y tú, ¿dónde vives?"],
    "it": ["Dove abiti?"],
    "nl": ["Waar woon je?"],
    "pt": ["O que queres?"],
    "pl": ["Gdzie jesteś?"],
    # These languages have another tune, or none that is known.
    "pt-br": ["Você vem?"],
    "ru": ["Ты придёшь?"],
    "fi": ["Tuletko?"],
}


@pytest.mark.parametrize(("sentences", "rises"), [(RISING, True), (FALLING, False)])
def test_only_a_yes_no_question_rises(sentences, rises):
    found = {
        text: is_yes_no_question(text, language)
        for language, texts in sentences.items()
        for text in texts
    }
    assert found == dict.fromkeys(found, rises)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "They stopped on the top of the hill to look at the horizon with a borrowed glass"),
        (
            "de",
            "Sie blieben auf dem Gipfel des Berges stehen und sahen mit einem Glas in die Ferne",
        ),
        (
            "fr",
            "Ils restaient sur le sommet de la colline pour regarder la mer avec une longue-vue",
        ),
    ],
)
def test_no_piece_ends_in_an_article_or_a_preposition(language, text):
    for limit in range(30, len(text)):
        *early, last = split_long(text, limit, language)
        assert early and " ".join([*early, last]) == text
        ends = [piece.split()[-1] for piece in early]
        assert not any(map(function_words(language).leans_on_the_next, ends)), (limit, early)


def test_a_cut_comes_at_a_mark_or_else_before_a_clause():
    text = "People who walked had fewer headaches than those who spent the day indoors"
    assert split_long(text, 60)[1] == "than those who spent the day indoors"
    assert split_long(text.replace("walked", "walked far,"), 60)[0] == "People who walked far,"


def test_what_the_transcripts_lack_is_found():
    config, texts = TextConfig(), ["Go on, Tom."] * 10 + ["Is it Tom?", "Who is it?"]
    coverage = Coverage.of(texts, [transcribe(text, config) for text in texts], config)
    assert coverage.questions == 1 and set(coverage.unlearned_marks) == set("?!;:")
    assert coverage.rare_marks(config) == {"?": 2, "!": 0}
    sounds = coverage.rare_sounds(config)
    assert (sounds["ʒ"], sounds["z"]) == (0, 2) and "m" not in sounds
