"""Choosing where to cut a recording's words into clips.

Only a pause between two words can be a cut. Among all ways to cut, the cheapest is taken: a cut
costs more the less it sounds like the end of a sentence, and a clip that cannot be kept costs the
good speech that it takes with it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from TTS.preparation.pauses import CLEAR_PAUSE_SECONDS, Interval, Loudness
from TTS.preparation.words import TranscriptWord, ends_clause

MIN_SECONDS = 1.0
MAX_SECONDS = 12.0
WORDLESS = "speech or sound in which no words were heard"
TOO_SHORT = f"shorter than {MIN_SECONDS:g} s, and too far from other speech to join it"
TOO_LONG = f"longer than {MAX_SECONDS:g} s, with no pause to cut at"

_LEAD_SECONDS = 0.12  # of the pause before a clip, which holds the quiet start of its first sound
_TAIL_SECONDS = 0.2
_LONGEST_INNER_PAUSE_SECONDS = 1.5
_MAX_VOICE_BETWEEN_WORDS = 0.75  # seconds; the ends of the two words themselves are shorter
_WORD_REACH_SECONDS = 0.6
_ONSET_SECONDS = 0.15
_SLOWEST_LETTER_SECONDS = 0.1

# Costs, in seconds of speech that one would give up to avoid each.
_SENTENCE_CUT = -0.3  # a gain, so that sentences are not joined without need
_CLAUSE_CUT = 0.8
_PHRASE_CUT = 2.0
_SHORT_PAUSE = 1.5
_BRIEF_CLIP = 0.5
_BRIEF_SECONDS = 1.5


class PlannedClip(NamedTuple):
    """A candidate for a clip."""

    span: Interval
    words: Sequence[TranscriptWord]
    problem: str  # why it cannot be kept, or nothing


class _Cut(NamedTuple):
    """A place between two words at which one clip may end and the next begin."""

    next_word: int
    end_before: float
    start_after: float
    cost: float


def cut(words: Sequence[TranscriptWord], loudness: Loudness) -> list[PlannedClip]:
    """Pieces that hold every word once, in order."""
    words = list(_with_wordless_sound(words, loudness))
    if not words:
        return []
    cuts = list(_possible_cuts(words, loudness))
    problems = list(accumulate((bool(word.problem) for word in words), initial=0))
    good = [not word.problem for word in words]
    good_seconds = [0.0]
    for before, after in pairwise(cuts):
        own = good[before.next_word : after.next_word]
        seconds = after.end_before - before.start_after
        good_seconds.append(good_seconds[-1] + seconds * sum(own) / len(own))

    totals, previous = [0.0], [0]
    for last, ending in enumerate(cuts[1:], 1):
        options = []
        for first in _possible_starts(cuts, last):
            seconds = ending.end_before - cuts[first].start_after
            has_problem = problems[ending.next_word] > problems[cuts[first].next_word]
            if has_problem or not MIN_SECONDS <= seconds <= MAX_SECONDS:
                cost = good_seconds[last] - good_seconds[first]
            else:
                cost = _BRIEF_CLIP if seconds < _BRIEF_SECONDS else 0.0
            options.append((totals[first] + cost + ending.cost, first))
        total, first = min(options)
        totals.append(total)
        previous.append(first)

    chosen = [len(cuts) - 1]
    while chosen[-1] > 0:
        chosen.append(previous[chosen[-1]])
    return [_piece(words, cuts[first], cuts[last]) for first, last in pairwise(reversed(chosen))]


def _possible_starts(cuts: list[_Cut], last: int) -> Iterator[int]:
    """The cuts at which a clip that ends at `last` may begin."""
    yield last - 1
    for first in range(last - 2, -1, -1):
        inner = cuts[first + 1]
        left_out = inner.start_after - inner.end_before
        too_long = cuts[last].end_before - cuts[first].start_after > MAX_SECONDS
        if too_long or left_out + _LEAD_SECONDS + _TAIL_SECONDS > _LONGEST_INNER_PAUSE_SECONDS:
            return
        yield first


def _piece(words: Sequence[TranscriptWord], beginning: _Cut, ending: _Cut) -> PlannedClip:
    span = Interval(beginning.start_after, ending.end_before)
    own = words[beginning.next_word : ending.next_word]
    problem = "; ".join(dict.fromkeys(word.problem for word in own if word.problem))
    if not problem and not MIN_SECONDS <= span.seconds <= MAX_SECONDS:
        problem = TOO_SHORT if span.seconds < MIN_SECONDS else TOO_LONG
    return PlannedClip(span, own, problem)


def _with_wordless_sound(
    words: Sequence[TranscriptWord], loudness: Loudness
) -> Iterator[TranscriptWord]:
    """Add an empty word wherever much is audible between two words, so that no clip keeps it."""
    end, allowed = 0.0, _MAX_VOICE_BETWEEN_WORDS
    for word in [*words, None]:
        gap = Interval(end, word.start if word else loudness.seconds)
        if loudness.voice_seconds(gap) > allowed:
            start, stop = wordless_part(gap, loudness)
            yield TranscriptWord(
                "", "", start, stop, 0, doubt=1, ends_sentence=True, problem=WORDLESS
            )
        if word is None:
            return
        inside = loudness.voice_seconds(Interval(word.start, word.end))
        longest = _SLOWEST_LETTER_SECONDS * word.letter_count
        is_stretched = inside > _MAX_VOICE_BETWEEN_WORDS + longest
        yield replace(word, problem=word.problem or WORDLESS) if is_stretched else word
        end, allowed = word.end, max(_MAX_VOICE_BETWEEN_WORDS, longest - inside)


def wordless_part(gap: Interval, loudness: Loudness) -> Interval:
    """The sound in a gap between words, less what a pause shows to be the words' own ends."""
    start, end = gap
    pauses = loudness.pauses_in(gap)
    if pauses and loudness.voice_seconds(Interval(start, pauses[0].start)) < _WORD_REACH_SECONDS:
        start = pauses[0].end
    if pauses and loudness.voice_seconds(Interval(pauses[-1].end, end)) < _WORD_REACH_SECONDS:
        end = pauses[-1].start
    return Interval(start, end) if start < end else gap


def _possible_cuts(words: Sequence[TranscriptWord], loudness: Loudness) -> Iterator[_Cut]:
    opening = loudness.pauses_in(Interval(0, words[0].start))
    yield _Cut(0, 0, _start_in(_clearest(opening)[-1]) if opening else 0, 0)
    for index, (before, after) in enumerate(pairwise(words), 1):
        pauses = _clearest(loudness.pauses_in(Interval(before.end, after.start)))
        if pauses and _is_between_words(pauses[-1], after):
            cost = _cost_of_cut(before, pauses[0])
            yield _Cut(index, _end_in(pauses[0]), _start_in(pauses[-1]), cost)
    closing = loudness.pauses_in(Interval(words[-1].end, loudness.seconds))
    end = _end_in(_clearest(closing)[0]) if closing else loudness.seconds
    yield _Cut(len(words), end, loudness.seconds, 0)


def _clearest(pauses: list[Interval]) -> list[Interval]:
    """The clear pauses, or else the longest. A breath or click between two is in neither clip."""
    clear = [pause for pause in pauses if pause.seconds >= CLEAR_PAUSE_SECONDS]
    return clear or sorted(pauses, key=lambda pause: pause.seconds)[-1:]


def _is_between_words(pause: Interval, after: TranscriptWord) -> bool:
    """A short pause that the next word does not follow at once lies inside the word before."""
    return pause.seconds >= CLEAR_PAUSE_SECONDS or after.start - pause.end < _ONSET_SECONDS


def _end_in(pause: Interval) -> float:
    return pause.start + min(_TAIL_SECONDS, 0.6 * pause.seconds)


def _start_in(pause: Interval) -> float:
    return pause.end - min(_LEAD_SECONDS, 0.4 * pause.seconds)


def _cost_of_cut(before: TranscriptWord, pause: Interval) -> float:
    shortness = _SHORT_PAUSE * max(0, 1 - pause.seconds / CLEAR_PAUSE_SECONDS)
    if before.ends_sentence:
        return _SENTENCE_CUT + shortness
    if ends_clause(before.text):
        return _CLAUSE_CUT + shortness
    return _PHRASE_CUT + 2 * shortness
