"""SSML, from the markup to the wave."""

import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from TTS import TTSError
from TTS.synthesis.options import SpeakOptions
from TTS.synthesis.render import LEAD_IN
from TTS.synthesis.segments import segments_by_sentence


@pytest.fixture(scope="module")
def voice(trained):
    return trained.voice()


def segments_of(voice, text, **options):
    options = SpeakOptions(**{"ssml": True} | options)
    sentences = segments_by_sentence(text, voice.tokenizer, voice.spec.config.text, options)
    return [segment for segments in sentences for segment in segments]


def tokens_of(voice, text, **options):
    return [segment.utterance.tokens for segment in segments_of(voice, text, **options)]


def test_a_document_as_tools_write_it_equals_its_plain_text(voice):
    document = """\ufeff<?xml version="1.0" encoding="ISO-8859-1"?>
    <!DOCTYPE speak PUBLIC "-//W3C//DTD SYNTHESIS 1.0//EN" "synthesis.dtd">
    <speak version="1.1" xmlns="http://www.w3.org/2001/10/synthesis" xml:lang="en-US">
        <p><s>Café &amp;

            tea</s> <s>Yes.</s></p> <!-- a remark -->
        <p>No.</p>
    </speak>"""
    marked, plain = voice.speak(document), voice.speak("Café & tea. Yes.\n\nNo.")
    np.testing.assert_array_equal(marked.wave, plain.wave)
    assert not [warning for warning in marked.warnings if "SSML" in warning]


def test_comments_may_come_before_the_document(voice):
    document = "<!-- one -->\n<!-- <two>\n-->\n<speak>Hi<break/>you</speak>"
    assert [s.utterance.text for s in segments_of(voice, document, ssml=None)] == ["Hi", "you"]


def test_a_question_that_tags_divide_rises_as_the_whole_one_would(voice):
    document = 'Go. What is <break/> it <prosody rate="slow">now</prosody>? Is <break/> it?'
    document += "<s>Who knows</s> Is it?"
    rising = [s.utterance.text for s in segments_of(voice, document) if s.utterance.rises]
    assert rising == ["it?", "Is it?"]


def test_a_volume_may_be_a_number_out_of_100(voice):
    text = '<prosody volume="80">a<prosody volume="-30">b<prosody volume="0">c' + "</prosody>" * 3
    assert [s.prosody.volume for s in segments_of(voice, text)] == pytest.approx([0.8, 0.5, 0])


def test_breaks_last_as_long_as_they_say_even_at_the_edges(voice):
    text = '<break time="1s"/>Hi<break time="250ms"/><break strength="strong"/> you.<break/>'
    speech = voice.speak(text, ssml=True, speed=2)
    first, second = speech.pieces
    end = len(speech.wave) / speech.sample_rate
    gaps = [first.start - LEAD_IN, second.start - first.end, end - second.end]
    assert gaps == pytest.approx([1, 0.85, 0.3], abs=0.001)
    assert speech.text == "Hi you."


def test_prosody_nests_builds_on_the_options_and_keeps_its_punctuation(voice):
    text = (
        'Say <prosody rate="50%" pitch="+2st">this <prosody rate="+50%" pitch="+100%" '
        'volume="-6dB">now</prosody></prosody>? Yes.'
    )
    segments = segments_of(voice, text, speed=2, pitch=-4)
    assert [segment.utterance.text for segment in segments] == ["Say", "this", "now?", "Yes."]
    assert [segment.utterance.symbols[-1] for segment in segments] == [",", ",", "?", "."]
    manners = [(c.prosody.speed, c.prosody.semitones, round(c.prosody.volume, 2)) for c in segments]
    assert manners == [(2, -4, 1), (1, -2, 1), (1.5, 10, 0.5), (2, -4, 1)]
    assert [segment.pause for segment in segments[:3]] == pytest.approx([0, 0, 0.2])


def test_soft_speech_stays_soft_in_a_file(voice):
    soft = voice.speak('<speak><prosody volume="soft">Hi</prosody></speak>')
    samples, _ = soundfile.read(io.BytesIO(soft.wav_bytes()))
    assert np.abs(samples).max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("marked", "spoken"),
    [
        ('<sub alias="World Wide Web">WWW</sub>', "World Wide Web"),
        ('<say-as interpret-as="digits">120</say-as>', "one two zero"),
        ('<say-as interpret-as="ordinal">3</say-as>', "third"),
        ('<say-as interpret-as="number">1984</say-as>', "1,984"),
        ('<phoneme alphabet="ipa" ph="zˈɪp">xyz</phoneme>', "zip"),
        ('<phoneme ph="/ˈgʊd.nəs/">xyz</phoneme>', "goodness"),
        ('<phoneme alphabet="cmu-arpabet" ph="Z IH1 P">xyz</phoneme>', "zip"),
        ('a<break strength="none"/>b', "a b"),
        ('the<mark name="here"/>cat', "the cat"),
        ("big<emphasis>red</emphasis>cat<mark/>'s", "big red cat's"),
        ('red<sub alias="cat">x</sub>food', "red cat food"),
        ("<w>cup<mark/>board</w><w>door</w>", "cupboard door"),
        ('<audio src="a.wav">ring<desc>a <b>small</b> bell</desc></audio>now', "ring now"),
        ("<metadata><title><s>Notes</s></title></metadata>hello", "hello"),
    ],
)
def test_text_is_replaced_inside_its_sentence(voice, marked, spoken):
    def unstressed(text, **options):
        symbols = [
            s for segment in segments_of(voice, text, **options) for s in segment.utterance.symbols
        ]
        return [symbol for symbol in symbols if symbol not in "ˈˌ, "]

    assert unstressed(f"Say {marked}.") == unstressed(f"Say {spoken}.", ssml=False)


@pytest.mark.parametrize(
    ("opening", "warning"),
    [
        ("emphasis", "<emphasis> has no effect"),
        ('audio src="bell.wav"', "<audio> has no effect"),
        ('prosody contour="(0%,+20Hz)"', "contour in <prosody> has no effect"),
        ('prosody pitch="200Hz"', "in Hz has no effect"),
        ('prosody rate="900%"', "held to 0.25 to 4"),
        ('say-as interpret-as="poem"', "not 'poem'"),
        ('say-as interpret-as="cardinal"', "read as usual"),
        ('phoneme alphabet="x-sampa" ph="haI"', "only the ipa alphabet"),
        ('s xml:lang="de"', "the voice speaks 'en'"),
    ],
)
def test_what_has_no_effect_is_reported_and_its_text_is_spoken(voice, caplog, opening, warning):
    (segment,) = segments_of(voice, f"<{opening}>Hello</{opening.split()[0]}>")
    assert [segment.utterance.tokens] == tokens_of(voice, "Hello")
    assert warning in segment.warnings[0] and warning in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<speak>Tom & Jerry</speak>", "line 1, column 12"),
        ('<speak><break time="soon"/></speak>', "250ms or 1.5s"),
        ('<speak><break time="6s"/><break time="6s"/></speak>', "at most 10 s"),
        ('<speak><prosody rate="brisk">Hi</prosody></speak>', "x-slow"),
        ('<speak><prosody volume="101">Hi</prosody></speak>', "0 to 100"),
        ("<speak><sub>Hi</sub></speak>", "needs alias"),
        ('<!DOCTYPE speak [<!ENTITY a "Hi">]><speak>&a;</speak>', "DOCTYPE"),
    ],
)
def test_bad_ssml_is_refused_at_once(voice, text, message):
    with pytest.raises(TTSError, match=message):
        voice.stream(text)


@pytest.mark.parametrize(
    ("text", "ssml"), [('a <break time="2s"/> b', None), ("<speak>a<break/>b</speak>", False)]
)
def test_outside_ssml_a_tag_is_reported_and_neither_spoken_nor_obeyed(voice, text, ssml):
    (segment,) = segments_of(voice, text, ssml=ssml)
    assert segment.utterance.text == "a b" and "--ssml" in segment.warnings[0]


TAGS = [
    "p",
    "s",
    "x",
    'prosody rate="+90%"',
    'sub alias="a"',
    'phoneme ph=""',
    'prosody pitch="low"',
]
FRAGMENTS = st.recursive(
    st.sampled_from(["Hi", " ", "?", ", you. ", "<break/>", '<break time="0s"/>']),
    lambda inner: st.builds(
        lambda tag, parts: f"<{tag}>{''.join(parts)}</{tag.split()[0]}>",
        st.sampled_from(TAGS),
        st.lists(inner, max_size=4),
    ),
    max_leaves=12,
)


@given(FRAGMENTS)
def test_any_nesting_gives_cues_within_the_limits(voice, fragment):
    segments = segments_of(voice, fragment)
    assert segments and all(
        0.25 <= segment.prosody.speed <= 4 and segment.pause >= 0 for segment in segments
    )


def test_the_command_takes_ssml_speed_and_pitch(trained, voice, cli, tmp_path):
    text, out = 'Hi<break time="1s"/>', tmp_path / "a.wav"
    command = ["synthesize", "--model_path", trained.path, "--text", text, "--out_path", out]
    assert "speed must be" in cli(*command, "--speed", 5, status=2).err
    cli(*command, "--ssml", "--speed", 2, "--pitch", -3)
    assert out.read_bytes() == voice.speak(text, ssml=True, speed=2, pitch=-3).wav_bytes()
