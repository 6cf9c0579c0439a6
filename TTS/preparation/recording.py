"""From one recording's heard words to its clips."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from TTS.errors import DataError
from TTS.preparation.alignment import align
from TTS.preparation.book import Book
from TTS.preparation.clips import CutRecording
from TTS.preparation.cutting import cut
from TTS.preparation.extraction import extract
from TTS.preparation.listening import Hearing
from TTS.preparation.pauses import Interval, Loudness
from TTS.preparation.transcription import transcript
from TTS.preparation.words import TranscriptWord

# A recording that has less than both in its text was read from another one.
_MIN_SHARE_FOUND = 0.15
_MIN_SECONDS_FOUND = 60
_USUAL_SHARE_FOUND = 0.6
_SHOWN_WORDS = 40
_SENTENCE_PAUSE_SECONDS = 0.35


class Choices(NamedTuple):
    """The user's say in how recordings are cut."""

    speaker: str | None = None  # a label of the subtitles
    keep_hum: bool = False


class NoMatch(DataError):
    """The speech is not the text's. The caller finds out whether the language is the cause."""


def chosen_speaker(book: Book | None, asked: str | None, recording: Path) -> str | None:
    """The label whose speech is kept. None keeps all, as where there is only one."""
    labels = book.labels if book else []
    if asked is None:
        return labels[0] if len(labels) > 1 else None
    for label in labels:
        if label.casefold() == asked.strip("[]: ").casefold():
            return label
    known = f"Its labels are {', '.join(labels)}" if labels else "Give subtitles that name speakers"
    raise DataError(f"--speaker: {recording} has no speaker {asked!r}. {known}.")


def cut_recording(
    hearing: Hearing, book: Book | None, choices: Choices, settings: str, folder: Path
) -> CutRecording:
    recording, heard = hearing.recording, hearing.words()
    loudness = recording.loudness()
    if not heard:
        raise DataError(f"{recording.path}: no speech was heard in it. Is it the right file?")
    unread, warnings = [], []
    if book is None:
        pieces = cut(transcript(heard, loudness, hearing.language), loudness)
    else:
        speaker = chosen_speaker(book, choices.speaker, recording.path)
        if speaker and not choices.speaker:
            warnings.append(
                f"its speakers are {', '.join(book.labels)}. Only {speaker}, who says the most, is "
                "kept. `tts prepare --speaker` chooses another."
            )
        alignment = align(book, heard, loudness, speaker)
        if not book.is_punctuated:
            _end_sentences_at_pauses(alignment.words, loudness)
            warnings.append(
                "its text has no punctuation, so it is cut at pauses, and a voice will not learn "
                "how sentences end. Add the marks, or leave the text out to have it transcribed."
            )
        pieces = cut(alignment.words, loudness)
        seconds = sum(piece.span.seconds for piece in pieces if not piece.problem)
        found = f"only {alignment.share_found:.0%} of its words are in {book.path}"
        if alignment.share_found < _MIN_SHARE_FOUND and seconds < _MIN_SECONDS_FOUND:
            opening = "".join(word.text for word in heard[:12]).strip()
            raise NoMatch(
                f"{recording.path}: {found}. It seems to begin “{opening}”. Is that the right "
                "text? Without one, the recording is transcribed."
            )
        if alignment.share_found < _USUAL_SHARE_FOUND:
            warnings.append(f"{found}. Is that the whole text, and the same edition?")
        unread = _unread_passages(book, alignment.read)
    extracted = extract(recording, pieces, loudness, folder, keep_hum=choices.keep_hum)
    return CutRecording(
        source=str(recording.path),
        settings=settings,
        recognizer=hearing.name,
        clips=extracted.clips,
        unread=unread,
        warnings=warnings + extracted.warnings,
    )


def _end_sentences_at_pauses(words: list[TranscriptWord], loudness: Loudness) -> None:
    for word, following in pairwise(words):
        pauses = loudness.pauses_in(Interval(word.end, following.start))
        word.ends_sentence |= any(pause.seconds >= _SENTENCE_PAUSE_SECONDS for pause in pauses)


def _unread_passages(book: Book, read: list[range]) -> list[str]:
    passages, done = [], 0
    end = range(len(book.words), len(book.words))
    for words in [*sorted(read, key=lambda words: words.start), end]:
        if skipped := range(done, words.start):
            rest = f" … ({len(skipped)} words)" if len(skipped) > _SHOWN_WORDS else ""
            passages.append(book.text(skipped[:_SHOWN_WORDS]).strip() + rest)
        done = max(done, words.stop)
    return passages
