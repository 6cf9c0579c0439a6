"""A quick look at a folder of recordings: its layout, language, length and sample rate.

`tts init` sizes a config from this. It reads the lists just as training does, but only the
headers of a sample of the audio.
"""

import logging
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from TTS.audio.io import AudioInfo, BadAudio, probe
from TTS.config.schema import DatasetConfig, TextConfig
from TTS.data.clips import Entry
from TTS.data.detect import detect_layout, is_named_as_held_out, unused_lists
from TTS.data.language import LanguageGuesser
from TTS.data.readers import DatasetRows, read_dataset
from TTS.errors import ConfigError, DataError, counted, listing
from TTS.languages import base_code
from TTS.system.shell import command_line
from TTS.text.ipa import looks_like_ipa

log = logging.getLogger(__name__)

_HEADERS_READ, _CLIPS_HEARD = 500, 12


@dataclass(frozen=True)
class Survey:
    """What a folder holds. `lengths` are the seconds of a sample of its training clips."""

    dataset: DatasetConfig
    language: str
    is_ipa: bool  # the transcripts are phonemes already
    texts: list[str]
    speakers: int
    sample_rate: int  # the commonest
    lengths: list[float]
    recordings: Sequence[Path] = ()  # a few, from all over the list

    @property
    def minutes(self) -> float:
        return float(np.mean(self.lengths)) * len(self.texts) / 60


def survey_folder(
    root: Path, language: str | None, given: Mapping[str, Any], expected_language: str | None = None
) -> Survey:
    """Without `language` it is told from the text, or asked for.

    `given` are dataset keys that the user has set. `expected_language` is that of the voice to
    start from, and is kept, with its accent, if the text seems to be in it.
    """
    dataset = detect_layout(root, language, given)
    _announce_unused(unused_lists(dataset, root, language))
    # The code page may be wrong until the language is known, so the folder is read twice.
    texts = [entry.text for entry in _read(dataset, language).entries]
    if is_ipa := 2 * sum(map(looks_like_ipa, texts)) > len(texts):
        log.info("The transcripts are in IPA, so the voice will take IPA as its input.")
        language = language or expected_language or TextConfig().phoneme_language
    else:
        language = _language(texts, language, expected_language)
    read = _read(dataset, language)
    read.notes.announce()
    entries, problems = read.entries, read.problems
    headers = _headers(entries)
    survey = Survey(
        dataset,
        language,
        is_ipa,
        texts=[entry.text for entry in entries],
        speakers=len({entry.speaker for entry in entries}),
        sample_rate=Counter(header.sample_rate for header in headers).most_common(1)[0][0],
        lengths=[header.seconds for header in headers],
        recordings=[Path(e.audio) for e in entries[:: math.ceil(len(entries) / _CLIPS_HEARD)]],
    )
    log.info(
        "Layout %s: %s, about %s, %d Hz, %s.",
        *(dataset.name, counted(len(entries), "clip"), counted(survey.minutes, "minute")),
        *(survey.sample_rate, counted(survey.speakers, "speaker")),
    )
    if problems:
        heading = f"{len(problems)} more cannot be used; `tts check` lists them all:"
        log.warning(listing(heading, problems, 3))
    return survey


def _announce_unused(lists: list[str]) -> None:
    if for_testing := ", ".join(filter(is_named_as_held_out, lists)):
        log.info("Left unread, for your own tests: %s.", for_testing)
    if others := ", ".join(name for name in lists if not is_named_as_held_out(name)):
        example = command_line("--set", 'datasets.0.meta_file_train=["a.csv","b.csv"]')
        log.warning("These lists are not used: %s. To train on several: %s", others, example)


def _read(dataset: DatasetConfig, language: str | None) -> DatasetRows:
    read = read_dataset(dataset, 0, dataset.meta_file_train, language)
    if not read.entries:
        raise DataError(listing(f"No clip in {dataset.path} can be used:", read.problems, 5))
    return read


def _headers(entries: list[Entry]) -> list[AudioInfo]:
    headers, faults = [], []
    for entry in entries[:: math.ceil(len(entries) / _HEADERS_READ)]:
        try:
            headers.append(probe(Path(entry.audio)))
        except BadAudio as error:
            faults.append(error)
    if not headers:
        raise DataError(listing("None of the audio can be decoded:", faults, 3))
    return headers


def _language(texts: list[str], named: str | None, expected: str | None) -> str:
    guesser = LanguageGuesser()
    if named:
        if other := guesser.other_language_of_all(texts, named):
            log.warning("The transcripts look like %s, but %s is used.", other, named)
        return named
    guess = guesser.guess(texts)
    if expected and base_code(expected) == base_code(guess.language):
        log.info("The language is the base voice's, %s; --language names another.", expected)
        return expected
    if not guess.is_sure:
        raise ConfigError(
            "The language of the transcripts cannot be told for sure. Name it with --language, "
            "as espeak-ng does: en-us, en-gb, de, fr-fr, es, nl and so on."
        )
    log.info("The language looks like %s; --language names another.", guess.language)
    return guess.language
