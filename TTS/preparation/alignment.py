"""Laying a book's own words on the speech, and marking where the two disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from TTS.preparation.book import Book
from TTS.preparation.distance import Levenshtein
from TTS.preparation.matching import find_matches
from TTS.preparation.pauses import Interval, Loudness
from TTS.preparation.words import TranscriptWord, joined, letters, spoken_groups
from TTS.recognition.words import HeardWord

NOT_IN_TEXT = "speech that is not in the text"
REPEATED = "these words are read again, and the later reading is used"

# A recogniser misspells words too. A difference counts as the reader's once it has this many
# letters, and more are needed in proportion to the share that differs in the whole recording.
_TOLERATED_LETTERS = 2.5
_LOW_ERROR_SHARE = 0.03
_TOLERANCE_PER_ERROR_SHARE = 45
_MISSPELT_SHARE = 0.125  # a long word has room for more misspelling
_SYLLABLE_LETTERS = 4
_SYLLABLE_SECONDS = 0.2
_REPEAT_WITHIN = 12  # phrases
_REFRAIN_WITHIN = 2000  # letters


class Alignment(NamedTuple):
    """All that was said in a recording, in the book's words where the book has them."""

    words: list[TranscriptWord]
    read: list[range]  # of the book's words
    share_found: float  # of the heard words


@dataclass
class _Pair:
    """Written words and the heard words that stand in their place. Either may be missing."""

    written: range
    written_letters: str
    heard: list[HeardWord]
    heard_letters: str
    problem: str = ""

    def __add__(self, other: "_Pair") -> "_Pair":
        return _Pair(
            range(self.written.start, other.written.stop),
            self.written_letters + other.written_letters,
            self.heard + other.heard,
            self.heard_letters + other.heard_letters,
            self.problem or other.problem,
        )


def align(
    book: Book, single_words: Sequence[HeardWord], loudness: Loudness, speaker: str | None = None
) -> Alignment:
    """With a `speaker`, the words that the book gives to anyone else have a problem."""
    groups = spoken_groups([word.text for word in single_words], book.language)
    heard = [joined(single_words[group]) for group in groups]
    matches = find_matches(book, heard, loudness)
    matched = sum(len(book.spelling(m.written.start, m.written.stop)) for m in matches)
    error_share = sum(match.errors for match in matches) / max(1, matched)
    tolerance = _TOLERATED_LETTERS + _TOLERANCE_PER_ERROR_SHARE * max(
        0, error_share - _LOW_ERROR_SHARE
    )
    words: list[TranscriptWord] = []
    done = 0
    for index, match in enumerate(matches):
        words += _unwritten(heard[done : match.heard.start], book.language)
        pairs = _pairs(book, match.written, heard[match.heard.start : match.heard.stop])
        _mark_misreadings(book, pairs, tolerance)
        _excuse_swallowed_words(pairs, loudness)
        for later in matches[index + 1 : index + 1 + _REPEAT_WITHIN]:
            _mark_repeats(book, pairs, match.written, later.written)
        if speaker is not None:
            _mark_other_speakers(book, pairs, speaker)
        words += [_word(book, pair) for pair in _with_times(book, pairs)]
        done = match.heard.stop
    words += _unwritten(heard[done:], book.language)
    found = sum(len(match.heard) for match in matches)
    return Alignment(words, [match.written for match in matches], found / max(1, len(heard)))


def _unwritten(heard: Sequence[HeardWord], language: str) -> list[TranscriptWord]:
    """What was said between two passages of the book."""
    words = [TranscriptWord.as_heard(word, language, NOT_IN_TEXT) for word in heard]
    if words:
        words[-1].ends_sentence = True
    return words


def _mark_repeats(book: Book, pairs: list[_Pair], written: range, later: range) -> None:
    again = range(max(written.start, later.start), min(written.stop, later.stop))
    if not again:
        return
    middle = book.offsets[again.start]
    around = book.letters[max(0, middle - _REFRAIN_WITHIN) : middle + _REFRAIN_WITHIN]
    if around.count(book.spelling(written.start, written.stop)) > 1:
        return  # the book itself has these words twice
    for pair in pairs:
        if pair.written.start in again:
            pair.problem = REPEATED


def _mark_other_speakers(book: Book, pairs: list[_Pair], speaker: str) -> None:
    for pair in pairs:
        if others := [book.speakers[w] for w in pair.written if book.speakers[w] != speaker]:
            pair.problem = f"spoken by {others[0] or 'someone without a label'}"


def _edit_path(written: str, heard: str) -> Iterator[tuple[int, int]]:
    """Every pair of offsets that a cheapest way from one string to the other passes through."""
    yield 0, 0
    for edit in Levenshtein.opcodes(written, heard):
        written_count, heard_count = edit.src_end - edit.src_start, edit.dest_end - edit.dest_start
        for step in range(1, max(written_count, heard_count) + 1):
            yield (
                edit.src_start + min(step, written_count),
                edit.dest_start + min(step, heard_count),
            )


def _pairs(book: Book, written: range, heard: Sequence[HeardWord]) -> list[_Pair]:
    """Split both at the places where a written word and a heard word end together."""
    spellings = [letters(word.text, book.language) for word in heard]
    origin = book.offsets[written.start]
    written_ends = {book.offsets[word + 1] - origin: word + 1 for word in written}
    heard_ends = {end: n for n, end in enumerate(accumulate(map(len, spellings)), 1)}
    written_ends[0], heard_ends[0] = written.start, 0
    path = _edit_path(book.spelling(written.start, written.stop), "".join(spellings))
    ends = [
        (written_ends[in_written], heard_ends[in_heard])
        for in_written, in_heard in path
        if in_written in written_ends and in_heard in heard_ends
    ]
    return [
        _Pair(
            written=range(written_first, written_stop),
            written_letters=book.spelling(written_first, written_stop),
            heard=list(heard[heard_first:heard_stop]),
            heard_letters="".join(spellings[heard_first:heard_stop]),
        )
        for (written_first, heard_first), (written_stop, heard_stop) in pairwise(ends)
    ]


def _mark_misreadings(book: Book, pairs: list[_Pair], tolerance: float) -> None:
    for differs, run in groupby(pairs, key=lambda pair: pair.written_letters != pair.heard_letters):
        members = list(run)
        difference = sum(members[1:], start=members[0])
        if differs and _misread_letters(difference) > tolerance:
            for pair in members:
                pair.problem = _describe(book, difference)


def _misread_letters(difference: _Pair) -> float:
    """A recogniser that is unsure often has the wrong letters, but seldom the wrong number."""
    written, heard = difference.written_letters, difference.heard_letters
    if not (written and heard):
        return len(written + heard)
    errors = Levenshtein.distance(written, heard)
    excused = _MISSPELT_SHARE * max(len(written), len(heard))
    sure_errors = errors * joined(difference.heard).confidence
    return max(sure_errors - excused, abs(len(written) - len(heard)))


def _excuse_swallowed_words(pairs: list[_Pair], loudness: Loudness) -> None:
    """A short word that was not heard was still said if there is a syllable of voice for it."""
    for before, pair, after in zip(pairs, pairs[1:], pairs[2:], strict=False):
        is_short = len(pair.written_letters) <= _SYLLABLE_LETTERS
        if is_short and not pair.heard and before.heard and after.heard and not before.problem:
            gap = Interval(before.heard[-1].end, after.heard[0].start)
            if not after.problem and loudness.voice_seconds(gap) >= _SYLLABLE_SECONDS:
                pair.problem = ""


def _describe(book: Book, difference: _Pair) -> str:
    written = book.text(difference.written).strip()
    heard = "".join(word.text for word in difference.heard).strip()
    if not heard:
        return f"“{written}” is in the text, but was not heard"
    if not written:
        return f"“{heard}” was heard, but is not in the text"
    return f"“{heard}” was heard where the text has “{written}”"


def _with_times(book: Book, pairs: list[_Pair]) -> list[_Pair]:
    """A word that was not heard has no time, so it is joined to its neighbours in the sentence."""
    merged: list[_Pair] = []
    joins_next = False
    for pair in pairs:
        joins_last = not pair.heard and (pair is pairs[-1] or not book.is_edge(pair.written.start))
        if merged and (joins_last or joins_next):
            merged[-1] += pair
        else:
            merged.append(pair)
        joins_next = not pair.heard and not (merged[-1].heard and book.is_edge(pair.written.stop))
    return merged


def _word(book: Book, pair: _Pair) -> TranscriptWord:
    heard = joined(pair.heard)
    return TranscriptWord(
        text=book.text(pair.written),
        heard=heard.text,
        start=heard.start,
        end=heard.end,
        letter_count=len(pair.heard_letters),
        doubt=Levenshtein.normalized_distance(pair.written_letters, pair.heard_letters),
        ends_sentence=book.is_edge(pair.written.stop),
        problem=pair.problem,
    )
