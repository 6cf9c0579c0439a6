"""Subtitles that can be read."""

from itertools import accumulate, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from TTS.synthesis.cues import Caption, Pacer, cut_to_fit, in_lines


def cut(text, seconds_per_letter=0.08):
    words = text.split()
    times = list(accumulate((len(word) * seconds_per_letter for word in words), initial=0))
    return cut_to_fit(Caption(text, 0, times[-1]), lambda: map(Caption, words, times, times[1:]))


def paced(*captions, audio_seconds):
    pacer = Pacer()
    cues = [*pacer.add(map(Caption._make, captions)), *pacer.finish(audio_seconds)]
    return [(text, round(start, 2), round(end, 2)) for text, start, end in cues]


def test_lines_and_cues_part_at_clauses_and_at_the_time_of_the_word():
    first, second = cut(
        "When the rain had stopped, we walked down to the river, and there we found the boat "
        "that had been lost all winter."
    )
    assert in_lines(first.text) == ["When the rain had stopped,", "we walked down to the river,"]
    assert first.end == second.start == pytest.approx(0.08 * len(first.text.replace(" ", "")))


@given(st.lists(st.text("ab,.e\u0301語。", min_size=1, max_size=120), min_size=1, max_size=12))
def test_any_text_is_kept_whole_in_cues_of_two_short_lines(words):
    cues = cut(" ".join(words))
    lines = [in_lines(cue.text) for cue in cues]
    assert all(len(each) <= 2 and max(map(len, each)) <= 42 for each in lines)
    assert "".join(cue.text for cue in cues).replace(" ", "") == "".join(words)
    assert all(one.start < one.end == other.start for one, other in pairwise(cues))


def test_a_brief_cue_stays_on_joins_a_neighbour_or_begins_early():
    full = "x" * 40 + " " + "y" * 41
    assert paced(("No.", 0, 0.3), ("Yes.", 1, 2), audio_seconds=2)[0] == ("No.", 0, 0.7)
    assert paced(("No.", 0, 0.3), ("Yes.", 0.6, 2), audio_seconds=2) == [("No. Yes.", 0, 2)]
    assert paced(("Yes.", 0, 2), ("No.", 2.3, 2.6), audio_seconds=2.6) == [("Yes. No.", 0, 2.6)]
    between = paced((full, 0, 4), ("No.", 4.3, 4.5), (full, 4.8, 9), audio_seconds=9)
    assert between == [(full, 0, 4), ("No.", 4.1, 4.8), (full, 4.8, 9)]


def test_a_voices_subtitles_are_wrapped(trained):
    text = "When the rain had stopped we walked down to the river and there we found the old boat."
    speech = trained.voice().speak(text, guards=False)
    lines = [line for cue in speech.subtitles().split("\n\n") for line in cue.splitlines()[2:]]
    assert " ".join(lines) == text and max(map(len, lines)) <= 42
