"""Finding where in a book each phrase, the speech between two pauses, was read from.

Nothing assumes that the reader keeps to the book's order, or reads all of it. Runs of letters that
the book and a phrase share suggest places, the best fits are settled first, and each settled phrase
suggests that its neighbours were read from beside it. The work is therefore proportional to the
speech, whatever the size of the book.
"""

import heapq
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from TTS.preparation.book import SEED_LETTERS, Book
from TTS.preparation.distance import Levenshtein
from TTS.preparation.pauses import Interval, Loudness
from TTS.preparation.words import letters
from TTS.recognition.words import HeardWord

_MAX_ERROR_SHARE = 0.4  # of a phrase's letters; unrelated text differs in about three quarters
_MAX_CONTINUING_SHARE = 0.5  # where the phrase before it ended
_EDGE_WORD_LETTERS = 3
_MAX_PHRASE_WORDS = 40
_SLACK_WORDS = 3  # how far a phrase's ends may be from where they were expected
_PLACES_TRIED = 4
_BREAKS_PASSED_OVER = 6  # in headings, footnotes or clauses between two phrases that were read
_CUE_SLACK_SECONDS = 3.0

# Costs in letters. A phrase more likely ends at punctuation, with a word misheard, than elsewhere.
_CLAUSE_EDGE = 1.0
_PLAIN_EDGE = 2.5
_CONTINUING = -1.5

_SMALL_GAP_LETTERS = 15
_NEARBY_WORDS = 60
_CHANCE_LETTERS = 20  # a shorter phrase may fit somewhere in a book by chance


class Match(NamedTuple):
    """Heard words, and the words of the book that they read."""

    heard: range
    written: range
    errors: int  # letters that differ


class _Candidate(NamedTuple):
    """A place for a phrase. It sorts with the best fit first."""

    rank: float
    phrase: int
    first: int
    stop: int
    errors: int


class _Matcher:
    """Holds the phrases, those that are settled, and the candidates for the others."""

    def __init__(self, book: Book, heard: Sequence[HeardWord], loudness: Loudness) -> None:
        self._book, self._heard = book, heard
        self._spellings = [letters(word.text, book.language) for word in heard]
        self._phrases = list(_phrases(heard, loudness))
        self._letters = ["".join(self._spellings[p.start : p.stop]) for p in self._phrases]
        self._settled: dict[int, Match] = {}
        self._queue: list[_Candidate] = []

    def matches(self) -> list[Match]:
        for phrase in range(len(self._phrases)):
            for first in self._suggested_starts(phrase):
                self._fit(phrase, first)
        while self._queue:
            best = heapq.heappop(self._queue)
            if best.phrase not in self._settled:
                written = range(best.first, best.stop)
                self._settled[best.phrase] = Match(self._phrases[best.phrase], written, best.errors)
                self._fit_neighbours(best.phrase, written)
        return [self._settled[phrase] for phrase in sorted(self._settled)]

    def _suggested_starts(self, phrase: int) -> list[int]:
        """Where in the book the phrase may begin, by its letters or by the subtitles' times."""
        words, said = self._phrases[phrase], self._letters[phrase]
        offsets = accumulate((len(self._spellings[word]) for word in words), initial=0)
        votes = Counter(
            self._book.word_at(place - offset)
            for offset in offsets
            for place in self._book.places(said[offset : offset + SEED_LETTERS])
        )
        time = self._heard[words.start].start
        cued = self._book.cued_between(time - _CUE_SLACK_SECONDS, time + _CUE_SLACK_SECONDS)
        return [first for first, _ in votes.most_common(_PLACES_TRIED)] + cued

    def _fit_neighbours(self, phrase: int, written: range) -> None:
        """Also the neighbours' neighbours, because a cough or an aside may lie between."""
        book = self._book
        for later in range(phrase + 1, min(phrase + 3, len(self._phrases))):
            for first in [written.stop, *book.next_breaks(written.stop, _BREAKS_PASSED_OVER)]:
                self._fit(later, first)
        for earlier in range(max(0, phrase - 2), phrase):
            length = len(self._letters[earlier])
            for stop in [written.start, *book.last_breaks(written.start, _BREAKS_PASSED_OVER)]:
                self._fit(earlier, book.word_at(book.offsets[stop] - length))
            self._fit(earlier, written.start)  # a false start

    def _fit(self, phrase: int, around: int) -> None:
        """Queue the best run of the book's words that begins near `around`, if it is close."""
        if phrase in self._settled:
            return
        book, said = self._book, self._letters[phrase]
        before, after = self._settled.get(phrase - 1), self._settled.get(phrase + 1)
        continues = before is not None and before.written.stop == around
        most_errors = int((_MAX_CONTINUING_SHARE if continues else _MAX_ERROR_SHARE) * len(said))
        # If any run is close, one that takes in a misheard word at its sentence's edge may win.
        cutoff = most_errors + _EDGE_WORD_LETTERS
        fits = []
        for first in _near(around, 0, len(book.words) - 1):
            expected = book.word_at(book.offsets[first] + len(said))
            for stop in _near(expected, first + 1, len(book.words)):
                errors = Levenshtein.distance(said, book.spelling(first, stop), score_cutoff=cutoff)
                if errors <= cutoff:
                    cost = errors + self._edge_cost(first, before.written.stop if before else None)
                    cost += self._edge_cost(stop, after.written.start if after else None)
                    fits.append(_Candidate(2 * cost - len(said), phrase, first, stop, errors))
        if any(fit.errors <= most_errors for fit in fits):
            heapq.heappush(self._queue, min(fits))

    def _edge_cost(self, word: int, neighbours_edge: int | None) -> float:
        cost = _CONTINUING if word == neighbours_edge else 0.0
        if self._book.is_edge(word):
            return cost
        return cost + (_CLAUSE_EDGE if self._book.is_break(word) else _PLAIN_EDGE)


def _near(middle: int, lowest: int, highest: int) -> range:
    return range(max(lowest, middle - _SLACK_WORDS), min(highest, middle + _SLACK_WORDS) + 1)


def _phrases(heard: Sequence[HeardWord], loudness: Loudness) -> Iterator[range]:
    first = 0
    for stop in range(1, len(heard) + 1):
        is_full = stop == len(heard) or stop - first == _MAX_PHRASE_WORDS
        if is_full or loudness.pauses_in(Interval(heard[stop - 1].end, heard[stop].start)):
            yield range(first, stop)
            first = stop


def find_matches(book: Book, heard: Sequence[HeardWord], loudness: Loudness) -> list[Match]:
    """What was read from the book, in the order of the speech. A place may be read twice."""
    matches: list[Match] = []
    for match in _Matcher(book, heard, loudness).matches():
        if matches and _nearly_meet(book, heard, matches[-1], match):
            last = matches.pop()
            both_heard = range(last.heard.start, match.heard.stop)
            both_written = range(last.written.start, match.written.stop)
            match = Match(both_heard, both_written, last.errors + match.errors)
        matches.append(match)
    return [match for index, match in enumerate(matches) if not _is_chance(book, matches, index)]


def _nearly_meet(book: Book, heard: Sequence[HeardWord], one: Match, two: Match) -> bool:
    """Whether a misheard word or two lie between them, which only comparing both can place."""
    gap = book.offsets[two.written.start] - book.offsets[one.written.stop]
    between = "".join(word.text for word in heard[one.heard.stop : two.heard.start])
    is_small = 0 < abs(gap) <= _SMALL_GAP_LETTERS and len(between) <= 2 * _SMALL_GAP_LETTERS
    goes_on = one.written.start < two.written.start and one.written.stop < two.written.stop
    whole_sentences = book.is_edge(one.written.stop) and book.is_edge(two.written.start)
    return is_small and goes_on and not whole_sentences


def _is_chance(book: Book, matches: list[Match], index: int) -> bool:
    """Whether a match is a short part of a sentence, with no neighbour that was read beside it."""
    written = matches[index].written
    if len(book.spelling(written.start, written.stop)) >= _CHANCE_LETTERS:
        return False
    if book.is_edge(written.start) and book.is_edge(written.stop):
        return False
    reach = _NEARBY_WORDS if book.is_break(written.start) and book.is_break(written.stop) else 0
    follows = index > 0 and abs(matches[index - 1].written.stop - written.start) <= reach
    leads = (
        index + 1 < len(matches) and abs(matches[index + 1].written.start - written.stop) <= reach
    )
    return not (follows or leads)
