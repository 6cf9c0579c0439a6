"""What a voice is asked to say when it is scored, and the recordings to compare it with."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from pathlib import Path
from typing import Any

from TTS.checkpoint.spec import VoiceSpec
from TTS.config.schema import Config, DatasetConfig
from TTS.data.clips import Entry
from TTS.data.corpus import Clip, read_corpus
from TTS.data.readers import read_dataset
from TTS.data.transcripts.sentence_file import parse_sentences
from TTS.errors import ConfigError, DataError
from TTS.files import numbered_lines, read_text
from TTS.synthesis.speech import Speech
from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prompt:
    """A sentence to speak. If someone has recorded it, also who, and in which file."""

    text: str
    where: str  # its file and line, for messages
    speaker: str | None = None
    recording: Path | None = None


def held_out_prompts(config: Config) -> list[Prompt]:
    """The clips that the run was evaluated on, and never trained on."""
    clips = read_corpus(config).eval if config.data.datasets else []
    if not clips:
        raise ConfigError("This voice has no held-out clips, or their recordings are gone.")
    return clip_prompts(clips)


def dataset_prompts(config: Config) -> list[Prompt]:
    """All the clips of the run. An export has none, nor has a run whose data is gone."""
    try:
        return clip_prompts(read_corpus(config).clips)
    except (ConfigError, DataError):
        return []


def clip_prompts(clips: Sequence[Clip]) -> list[Prompt]:
    return [
        Prompt(entry.text, f"{entry.file}:{entry.line}", entry.speaker, Path(entry.audio))
        for entry in (clip.entry for clip in clips)
    ]


def file_prompts(path: Path, config: Config) -> list[Prompt]:
    """A file's sentences. A row with an id gets its recording, if that can be found."""
    content = read_text(path, language=config.text.phoneme_language)
    sentences = parse_sentences(content, path)
    has_ids = sentences != numbered_lines(content)
    recorded = _recordings_by_line(path, config) if has_ids else {}
    prompts = []
    for line, text in sentences:
        prompt = Prompt(text, f"{path}:{line}")
        if entry := recorded.get(line):
            prompt = replace(prompt, speaker=entry.speaker, recording=Path(entry.audio))
        prompts.append(prompt)
    if 0 < len(recorded) < len(prompts):
        log.warning("%s: only %d of %d rows have a recording.", path, len(recorded), len(prompts))
    return prompts


def _recordings_by_line(path: Path, config: Config) -> dict[int | None, Entry]:
    """Looks in each of the voice's dataset folders, and beside the list itself."""
    found: dict[int | None, Entry] = {}
    for index, dataset in enumerate(config.data.datasets or [DatasetConfig()]):
        is_there = dataset.path is not None and Path(dataset.path).is_dir()
        listed = replace(
            dataset, name="ljspeech", path=dataset.path if is_there else str(path.parent)
        )
        read = read_dataset(listed, index, str(path.absolute()), config.text.phoneme_language)
        found = {entry.line: entry for entry in read.entries} | found
    return found


def with_speakers(prompts: Sequence[Prompt], spec: VoiceSpec, chosen: str | None) -> list[Prompt]:
    """Gives each prompt one of the voice's speakers.

    That is the chosen one, else whoever recorded it, else each in turn. A voice that was trained
    without speakers gets None.
    """
    in_turn = cycle(spec.speakers or [None])
    return [
        replace(
            prompt,
            speaker=chosen
            or (prompt.speaker if prompt.speaker in spec.speakers else next(in_turn)),
        )
        for prompt in prompts
    ]


def spread(prompts: Sequence[Prompt], most: int | None) -> list[Prompt]:
    """At most so many, evenly spaced and in their order. Each speaker keeps their share."""
    if most is None or len(prompts) <= most:
        return list(prompts)
    by_speaker = sorted(range(len(prompts)), key=lambda index: prompts[index].speaker or "")
    chosen = (by_speaker[position * len(prompts) // most] for position in range(most))
    return [prompts[index] for index in sorted(chosen)]


def speak_prompts(
    voice: Voice, prompts: Sequence[Prompt], **manner: Any
) -> Iterator[tuple[int, Speech]]:
    """Each prompt's index and speech. One speaker's prompts come together, to share batches."""
    for speaker in dict.fromkeys(prompt.speaker for prompt in prompts):
        own = {i: prompt.text for i, prompt in enumerate(prompts) if prompt.speaker == speaker}
        yield from zip(own, voice.speak_each(own.values(), speaker=speaker, **manner), strict=True)
