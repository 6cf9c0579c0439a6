"""The clips that are used, but deserve a second look."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from statistics import median
from typing import NamedTuple

from TTS.config.schema import Characters, Config, DataConfig, TextConfig
from TTS.data.cache import cache_folder, digest
from TTS.data.clips import Problem
from TTS.data.corpus import Clip, Corpus, seconds
from TTS.data.journal import Journal
from TTS.data.language import LanguageGuesser
from TTS.errors import DataError
from TTS.text.cleaners import language_of
from TTS.text.doubts import doubts as doubts_about_text
from TTS.text.frontend import writes_out

_CLIPPED = 0.001  # A clip is doubted if this share of its samples is at full scale.
_ODD_PACE = 1.8  # times longer or shorter than the speaker's usual
_SLACK = 0.5  # seconds added to both lengths before they are compared
_DRAWN_OUT = 1.5  # seconds by which a cry or a single word may run over
_USUAL_PACE = 0.07  # seconds a symbol, for a speaker with too few clips to tell
_CLIPS_FOR_A_FIT = 30
_REPEATS_SHOWN = 3


def doubts(corpus: Corpus, config: Config, *, thorough: bool = False) -> list[Problem]:
    """A wrong language first, and then in the order of the lists.

    `thorough` also tests the language of each clip.
    """
    clips, wrong_language = corpus.clips, []
    found = [*_copies(clips), *_odd_paces(clips, config), *_spoilt_texts(clips, config.text)]
    if clips and (expected := _language_of_reading(config.text)):
        texts = [clip.entry.text for clip in clips]
        if other := _other_language_of_all(texts, expected, config.data):
            message = (
                f"the transcripts look like {other}, but are read as {expected}. Correct "
                "phoneme_language."
            )
            wrong_language.append(Problem(clips[0].entry.file, None, message))
        elif thorough:
            found += _foreign_clips(clips, expected)
    for clip in clips:
        if clip.mel.clipped > _CLIPPED:
            message = f"{clip.entry.audio} is clipped ({clip.mel.clipped:.1%} of its samples)."
            found.append(Problem.at(clip.entry, f"{message} Record it at a lower level."))
    return wrong_language + sorted(found, key=lambda problem: (problem.file, problem.line or 0))


def grouped(problems: Sequence[Problem]) -> list[str]:
    """A line for each problem, but only one for a message that many clips share."""
    counts, shown, lines = Counter(problem.message for problem in problems), set(), []
    for problem in problems:
        count = counts[problem.message]
        if count <= _REPEATS_SHOWN:
            lines.append(str(problem))
        elif problem.message not in shown:
            shown.add(problem.message)
            lines.append(f"{problem} The same holds for {count - 1} more clips.")
    return lines


def _copies(clips: list[Clip]) -> Iterator[Problem]:
    seen: dict[str, Clip] = {}
    for clip in clips:
        if (first := seen.setdefault(clip.mel.key, clip)) is not clip:
            place = f"{first.entry.file}:{first.entry.line}"
            yield Problem.at(clip.entry, f"its audio is a duplicate of that at {place}. Keep one.")


class _Pace(NamedTuple):
    """How long a speaker's clips usually are."""

    per_symbol: float
    per_clip: float = 0.0  # the breath, the drawn-out last word and the room's echo


def _usual_pace(lengths: list[tuple[int, float]]) -> _Pace:
    """From (symbols, seconds): a line through the medians of the shortest and longest thirds."""
    if len(lengths) < 3:
        return _Pace(_USUAL_PACE)
    per_clip, ordered, third = 0.0, sorted(lengths), len(lengths) // 3
    few, short = map(median, zip(*ordered[:third], strict=True))
    many, long = map(median, zip(*ordered[-third:], strict=True))
    if len(lengths) >= _CLIPS_FOR_A_FIT and many > 1.5 * few and long > short:
        per_clip = max(0.0, short - few * (long - short) / (many - few))
    return _Pace(median((time - per_clip) / symbols for symbols, time in lengths), per_clip)


def _odd_paces(clips: list[Clip], config: Config) -> Iterator[Problem]:
    lengths = defaultdict(list)
    for clip in clips:
        lengths[clip.entry.speaker].append((len(clip.transcription), seconds(clip.mel, config)))
    paces = {speaker: _usual_pace(own) for speaker, own in lengths.items()}
    for clip in clips:
        pace, actual = paces[clip.entry.speaker], seconds(clip.mel, config)
        expected = pace.per_clip + pace.per_symbol * len(clip.transcription)
        ratio = (actual + _SLACK) / (expected + _SLACK)
        if ratio < 1 / _ODD_PACE or (ratio > _ODD_PACE and actual > expected + _DRAWN_OUT):
            message = (
                f"odd speaking rate: {actual:.1f} s of audio for {_excerpt(clip)}, which usually "
                f"takes {expected:.1f} s. Check that the transcript belongs to it."
            )
            yield Problem.at(clip.entry, message)


def _excerpt(clip: Clip) -> str:
    text = clip.entry.text
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def _spoilt_texts(clips: list[Clip], config: TextConfig) -> Iterator[Problem]:
    table = config.characters or Characters()
    marks = set() if config.use_phonemes else {table.pad, table.eos, table.bos}
    for clip in clips:
        messages = doubts_about_text(clip.entry.text, config)
        if reserved := sorted(marks & set(clip.transcription)):
            shown = " ".join(map(repr, reserved))
            messages.append(f"{shown} would be lost. Write it out, or remove it.")
        if "??" in clip.transcription and "??" not in clip.entry.text:
            messages.append("espeak-ng wrote ?? for a sound. A newer version may know it.")
        yield from (Problem.at(clip.entry, message) for message in messages)


def _language_of_reading(config: TextConfig) -> str | None:
    """None if the texts are read alike in any language."""
    if config.phoneme_input or not (config.use_phonemes or writes_out(config)):
        return None
    return config.phoneme_language if config.use_phonemes else language_of(config)


def _other_language_of_all(texts: list[str], expected: str, data: DataConfig) -> str | None:
    """The answer is cached, or every start of every rank would load the language model."""
    key = digest([version("py3langid"), expected, sorted(texts)])
    with Journal(cache_folder(data) / "languages.jsonl") as journal:
        if key in journal.values:
            return journal.values[key]
        other = LanguageGuesser().other_language_of_all(texts, expected)
        with suppress(DataError):  # A cache that may only be read will do.
            journal.add(key, other)
        return other


def _foreign_clips(clips: list[Clip], expected: str) -> Iterator[Problem]:
    guesser = LanguageGuesser()
    for clip in clips if guesser.knows(expected) else ():
        if language := guesser.other_language(clip.entry.text, expected):
            message = f"{_excerpt(clip)} looks like {language}, but is read as {expected}."
            yield Problem.at(clip.entry, f"{message} Remove the clip, or correct phoneme_language.")
