"""Judging a recogniser's words where there is no text to check them against."""

from collections.abc import Iterator, Sequence
from statistics import mean

import regex

from TTS.preparation.pauses import Interval, Loudness
from TTS.preparation.words import TranscriptWord, letters
from TTS.recognition.words import HeardWord
from TTS.text.sentences import split_sentences

LOOP = "the recogniser repeats itself"
INVENTED = "the recogniser wrote words where there is too little speech for them"
UNSURE = "the recogniser is unsure of these words"

_MIN_WORD_CONFIDENCE = 0.3
_MIN_SENTENCE_CONFIDENCE = 0.7
_MAX_LETTERS_PER_SECOND = 50  # more than twice what fast speech has
_WORD_SECONDS = 0.3  # how far a word may reach beyond its times
_LOOP_WORDS = 8  # fewer words than this may well have been said again and again
_LOOP_TURNS = 3
_LONGEST_TURN = 15  # words
_SENTENCE_END = regex.compile(r"\p{Sentence_Terminal}\p{P}*\s*$")


def transcript(
    heard: Sequence[HeardWord], loudness: Loudness, language: str
) -> list[TranscriptWord]:
    """The heard words as a transcript, with a problem on each one that should not be trusted."""
    words = [TranscriptWord.as_heard(word, language) for word in heard]
    for sentence in _sentences(words, language):
        sentence[-1].ends_sentence = bool(_SENTENCE_END.search(sentence[-1].text))
        problem = _sentence_problem(sentence, loudness)
        for word in sentence:
            is_unsure = 1 - word.doubt < _MIN_WORD_CONFIDENCE
            word.problem = problem or (UNSURE if is_unsure else "")
    for index in _looping([letters(word.text, language) for word in words]):
        words[index].problem = LOOP
    return words


def _sentences(words: list[TranscriptWord], language: str) -> Iterator[list[TranscriptWord]]:
    """Sentences, which also end at a long silence, since a CTC model writes no punctuation."""
    first = 0
    for index, word in enumerate(words[:-1]):
        following = words[index + 1]
        is_end = _SENTENCE_END.search(word.text) and (
            len(split_sentences(word.text + following.text, language)) > 1
        )
        if is_end or following.start - word.end > 1.5:
            yield words[first : index + 1]
            first = index + 1
    if words:
        yield words[first:]


def _sentence_problem(sentence: list[TranscriptWord], loudness: Loudness) -> str:
    span = Interval(sentence[0].start - _WORD_SECONDS, sentence[-1].end + _WORD_SECONDS)
    counts = [word.letter_count for word in sentence]
    is_in_silence = sum(counts) > _MAX_LETTERS_PER_SECOND * loudness.voice_seconds(span)
    # Words with no speech of their own are all timed at the nearest sound.
    is_heaped = sum(counts[:-1]) > _MAX_LETTERS_PER_SECOND * (
        sentence[-1].start - sentence[0].start
    )
    if is_in_silence or is_heaped:
        return INVENTED
    return UNSURE if 1 - mean(word.doubt for word in sentence) < _MIN_SENTENCE_CONFIDENCE else ""


def _looping(spellings: list[str]) -> set[int]:
    """The indices of words in a phrase that comes several times in a row."""
    looping: set[int] = set()
    for turn in range(1, _LONGEST_TURN + 1):
        run = turn  # words that the repetition spans so far, its first turn included
        for index in range(turn, len(spellings) + 1):
            if index < len(spellings) and spellings[index] == spellings[index - turn]:
                run += 1
                continue
            if run >= max(_LOOP_WORDS, _LOOP_TURNS * turn):
                looping.update(range(index - run, index))
            run = turn
    return looping
