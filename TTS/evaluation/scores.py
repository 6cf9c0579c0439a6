"""Scoring a voice beside the recordings that it learned from: all of `tts evaluate`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, Literal, TypeVar

import numpy as np

from TTS.audio.processor import AudioProcessor
from TTS.errors import ConfigError, DataError, SetupError
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.likeness import FEWEST_RECORDINGS, Figures, Likeness, Rendition
from TTS.evaluation.naturalness import Judges
from TTS.evaluation.prompts import (
    Prompt,
    dataset_prompts,
    file_prompts,
    held_out_prompts,
    speak_prompts,
    spread,
    with_speakers,
)
from TTS.evaluation.speaker_encoder import SpeakerEncoder
from TTS.progress import progress
from TTS.recognition.recognizer import Recognizer
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.voice import Voice
from TTS.vocoders.griffin_lim import GriffinLim

T = TypeVar("T")
Scores = dict[str, Any]
Reference = Literal["recordings", "griffin_lim", "vocoder"]

_REFERENCES: dict[Reference, str] = {
    "recordings": "the recordings",
    "griffin_lim": "their copies through Griffin-Lim",
    "vocoder": "their copies through the vocoder",
}
_COPIES = ("griffin_lim", "vocoder")
_TIME_WAS_UP = "The time was up. `tts evaluate --naturalness --likeness --floor` has no limit."


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """What to measure, and with what."""

    intelligibility: bool = True  # a recogniser's error rates
    naturalness: bool = False  # the judges' predictions, of the references too
    likeness: bool = False  # with the pitch spread and the speaking rate, of the references too
    floor: bool = False  # the error rates of the references too
    # The recordings, and their true mels through each vocoder, which shows what that alone costs.
    references: tuple[Reference, ...] = ("recordings", "griffin_lim", "vocoder")
    recognizer: str | None = None
    device: str = "cpu"  # of the recogniser and the judges
    # If true, one of those that cannot be loaded is named under `not_scored`, and is no error.
    skip_unavailable: bool = False
    # On the clock of `time.monotonic`. After it, no model is loaded and no reference is scored.
    deadline: float | None = None

    @property
    def time_is_up(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline


def evaluate_voice(
    voice: Voice,
    text_file: str | Path | None,
    scoring: Scoring,
    *,
    max_sentences: int | None = None,
    speaker: str | None = None,
    **manner: Any,
) -> Scores:
    """Scores a file's sentences, or else the held-out transcripts. `manner` is for `speak_each`."""
    if max_sentences is not None and max_sentences < 1:
        raise ConfigError("--max_sentences must be 1 or more.")
    prompts = _prompts(voice, text_file)
    spoken = with_speakers(spread(prompts, max_sentences), voice.spec, speaker)
    voice.require_speakable([(prompt.where, prompt.text) for prompt in spoken])
    recorded: list[Prompt] = []
    not_scored = []
    if scoring.floor or scoring.naturalness or scoring.likeness:
        try:
            recorded = spread(_recorded_prompts(voice, prompts, speaker), max_sentences)
        except (ConfigError, DataError) as error:
            remedy = "Give a --text_file of id|text rows that lies beside its recordings."
            if scoring.floor and not scoring.skip_unavailable:
                raise ConfigError(f"--floor needs recordings. {error} {remedy}") from None
            not_scored.append(f"There are no recordings to compare with. {error} {remedy}")
    further = []
    if scoring.likeness:
        further = dataset_prompts(voice.spec.config) or [p for p in prompts if p.recording]
    scores = score_voice(voice, spoken, recorded, scoring, further, **manner)
    return scores | {"not_scored": not_scored + scores["not_scored"]}


def score_voice(
    voice: Voice,
    spoken: Sequence[Prompt],
    recorded: Sequence[Prompt],
    scoring: Scoring,
    further: Sequence[Prompt] = (),
    **manner: Any,
) -> Scores:
    """Speaks each sentence once. The result is plain JSON, whose keys are in docs/evaluation.md.

    `recorded` are the references. For the likeness, `further` recordings say how speakers sound.
    """
    config, not_scored = voice.spec.config, list[str]()

    def load(subject: str, scorer: Callable[[], T]) -> T | None:
        if scoring.time_is_up:
            not_scored.append(f"{subject}. {_TIME_WAS_UP}")
            return None
        try:
            return scorer()
        except SetupError as error:
            if not scoring.skip_unavailable:
                raise
            not_scored.append(f"{subject}. {error}")
            return None

    recognizer = judges = likeness = None
    if scoring.intelligibility:
        language, name = config.text.phoneme_language, scoring.recognizer
        name = name or config.evaluation.recognizer
        recognizer = load("the error rates", lambda: Recognizer(language, name, scoring.device))
    if scoring.naturalness:
        judges = load("naturalness", lambda: Judges(scoring.device))
    if scoring.likeness:
        encoder = load("likeness", lambda: SpeakerEncoder(scoring.device))
        likeness = load(
            "pitch spread and speaking rate",
            lambda: Likeness(voice.spec, encoder, spoken, recorded, further),
        )
    scores: Scores = {"recognizer": recognizer.name} if recognizer else {}
    own_panel = _Panel(voice, recognizer, judges, likeness)
    scores |= _score_speech(voice, spoken, own_panel, manner)
    floor_recognizer = recognizer if scoring.floor else None
    floor: Scores = {}
    for reference in scoring.references if recorded and (judges or floor_recognizer) else ():
        if reference == "vocoder" and isinstance(voice.vocoder, GriffinLim):
            continue
        # The likeness has chosen its own recordings, of which it may need more.
        panel = _Panel(voice, floor_recognizer, judges, likeness if reference in _COPIES else None)
        if not _listen_to_reference(panel, voice, recorded, reference, scoring):
            not_scored.append(f"{_REFERENCES[reference]}. {_TIME_WAS_UP}")
            break
        floor[reference] = panel.totals()
    clips = len(recorded)
    if likeness and likeness.recordings:
        clips = clips if floor else len(likeness.recordings)
        ceilings = likeness.score(likeness.recordings)
        floor["recordings"] = floor.get("recordings", {}) | likeness.overall(ceilings)
        if len(voice.spec.speakers) > 1:
            scores["speakers"] = {
                speaker: figures | {"recordings": ceilings[speaker]}
                for speaker, figures in own_panel.by_speaker.items()
            }
    if likeness and likeness.lacking:
        not_scored.append(_too_few_recordings(likeness.lacking))
    if floor:
        scores["floor"] = {"clips": clips} | floor
    return scores | {"not_scored": not_scored}


def _too_few_recordings(counts: dict[str | None, int]) -> str:
    found = ", ".join(f"{speaker or 'the voice'} has {count}" for speaker, count in counts.items())
    return (
        f"likeness, pitch spread and speaking rate. They need {FEWEST_RECORDINGS} recordings of a "
        f"speaker, and {found}. Add more to the dataset, or to --text_file."
    )


def _prompts(voice: Voice, text_file: str | Path | None) -> list[Prompt]:
    if text_file:
        return file_prompts(Path(text_file), voice.spec.config)
    try:
        return held_out_prompts(voice.spec.config)
    except ConfigError as error:
        raise ConfigError(f"{error} Or give the sentences to speak in --text_file.") from None


def _recorded_prompts(voice: Voice, prompts: Sequence[Prompt], speaker: str | None) -> list[Prompt]:
    """The spoken sentences' own recordings, or else held-out ones; a chosen speaker's if any."""
    recorded = [prompt for prompt in prompts if prompt.recording]
    recorded = recorded or held_out_prompts(voice.spec.config)
    return [prompt for prompt in recorded if prompt.speaker == speaker] or recorded


class _Panel:
    """Listens to a set of clips, one at a time, and then scores them together.

    Any of its members may be absent, and then so are their keys.
    """

    def __init__(
        self,
        voice: Voice,
        recognizer: Recognizer | None,
        judges: Judges | None,
        likeness: Likeness | None,
    ) -> None:
        self._recognizer, self._judges, self._likeness = recognizer, judges, likeness
        self._rate, self._language = voice.sample_rate, voice.spec.config.text.phoneme_language
        self._texts: list[str] = []
        self._unheard: list[np.ndarray] = []
        self._renditions: list[Rendition] = []
        # `totals` completes these.
        self.heard: list[str] = []
        self.by_speaker: dict[str | None, Figures] = {}

    def listen(self, prompt: Prompt, wave: np.ndarray) -> None:
        if self._judges or self._likeness:
            self._renditions.append(Rendition(prompt, wave))
        if self._recognizer:
            self._texts.append(prompt.text)
            self._unheard.append(wave)
            if len(self._unheard) == self._recognizer.clips_at_once:
                self._catch_up(self._recognizer)

    def _catch_up(self, recognizer: Recognizer) -> None:
        self.heard += recognizer.transcribe_each(self._unheard, self._rate)
        self._unheard = []

    def totals(self) -> Scores:
        scores: Scores = {}
        if self._recognizer:
            self._catch_up(self._recognizer)
            scores |= error_rates(self._texts, self.heard, self._language)._asdict()
        if self._judges:
            scores |= self._judges.score(
                [rendition.wave for rendition in self._renditions], self._rate
            )._asdict()
        if self._likeness:
            self.by_speaker = self._likeness.score(self._renditions)
            scores |= self._likeness.overall(self.by_speaker)
        return scores


def _score_speech(
    voice: Voice, prompts: Sequence[Prompt], panel: _Panel, manner: dict[str, Any]
) -> Scores:
    sentences: list[Scores] = [{"text": p.text, "speaker": p.speaker} for p in prompts]
    spoken, in_spoken_order = speak_prompts(voice, prompts, **manner), []
    for index, speech in progress(spoken, len(prompts), "Scoring the voice"):
        alignments = [score_alignment(piece.decoding.alignment) for piece in speech.pieces]
        panel.listen(prompts[index], speech.wave)
        in_spoken_order.append(sentences[index])
        sentences[index] |= {
            "stopped": speech.stopped,
            "skips": sum(alignment.skips for alignment in alignments),
            "repeats": sum(alignment.repeats for alignment in alignments),
        }
    totals, language = panel.totals(), voice.spec.config.text.phoneme_language
    for sentence, heard in zip(in_spoken_order, panel.heard, strict=False):  # none if not heard
        sentence |= {"heard": heard, "cer": error_rates([sentence["text"]], [heard], language).cer}
    return totals | {
        "stop_rate": fmean(sentence["stopped"] for sentence in sentences),
        "skips": sum(sentence["skips"] > 0 for sentence in sentences),
        "repeats": sum(sentence["repeats"] > 0 for sentence in sentences),
        "sentences": sentences,
    }


def _listen_to_reference(
    panel: _Panel, voice: Voice, prompts: Sequence[Prompt], reference: Reference, scoring: Scoring
) -> bool:
    """The recordings are trimmed as for training. Returns whether the time sufficed for all."""
    audio = voice.spec.config.audio
    processor = AudioProcessor(audio)
    vocoder = GriffinLim(audio) if reference == "griffin_lim" else voice.vocoder
    for prompt in progress(prompts, len(prompts), f"Scoring {_REFERENCES[reference]}"):
        if scoring.time_is_up:
            return False
        assert prompt.recording is not None
        wave = processor.load(prompt.recording)
        panel.listen(prompt, vocoder(processor.log_mel(wave)) if reference in _COPIES else wave)
    return True
