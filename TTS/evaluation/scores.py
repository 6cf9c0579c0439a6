"""Scoring a voice beside the recordings that it learned from: all of `tts evaluate`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, TypeVar

import numpy as np

from TTS.audio.processor import AudioProcessor
from TTS.errors import ConfigError, DataError, SetupError
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.naturalness import Judges
from TTS.evaluation.prompts import (
    Prompt,
    file_prompts,
    held_out_prompts,
    speak_prompts,
    spread,
    with_speakers,
)
from TTS.evaluation.recognizer import Recognizer
from TTS.progress import progress
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.voice import Voice
from TTS.vocoders.griffin_lim import GriffinLim
from TTS.vocoders.loading import Vocoder

T = TypeVar("T")
Scores = dict[str, Any]


def evaluate_voice(
    voice: Voice,
    text_file: str | Path | None = None,
    *,
    intelligibility: bool = True,
    naturalness: bool = False,
    floor: bool = False,
    max_sentences: int | None = None,
    recognizer: str | None = None,
    skip_unavailable: bool = False,
    speaker: str | None = None,
    device: str = "cpu",
    **manner: Any,
) -> Scores:
    """Speaks a file's sentences, or else the held-out transcripts, and scores that speech.

    `intelligibility` asks for a recogniser's error rates, and `floor` for those on the recordings
    and their vocoded copies too. `naturalness` asks for the judges' scores of all of these. With
    `skip_unavailable`, a recogniser or judge that cannot be loaded is named under `not_scored`,
    and is no error. Those two compute on `device`. `manner` goes to `Voice.speak_each`.

    The result can be stored as JSON. docs/evaluation.md describes its keys.
    """
    if max_sentences is not None and max_sentences < 1:
        raise ConfigError("--max_sentences must be 1 or more.")
    config = voice.spec.config
    language, not_scored = config.text.phoneme_language, list[str]()

    def load(scorer: Callable[[], T]) -> T | None:
        try:
            return scorer()
        except SetupError as error:
            if not skip_unavailable:
                raise
            not_scored.append(str(error))
            return None

    prompts = _prompts(voice, text_file)
    spoken = with_speakers(spread(prompts, max_sentences), voice.spec, speaker)
    voice.require_speakable([(prompt.where, prompt.text) for prompt in spoken])
    recorded: list[Prompt] = []
    if floor or naturalness:
        try:
            recorded = spread(_recorded_prompts(voice, prompts, speaker), max_sentences)
        except (ConfigError, DataError) as error:
            remedy = "Give a --text_file of id|text rows that lies beside its recordings."
            if floor and not skip_unavailable:
                raise ConfigError(f"--floor needs recordings. {error} {remedy}") from None
            not_scored.append(f"There are no recordings to compare with. {error} {remedy}")

    name = recognizer or config.evaluation.recognizer
    judges = load(lambda: Judges(device)) if naturalness else None
    listener = load(lambda: Recognizer(language, name, device)) if intelligibility else None
    scores: Scores = {"recognizer": listener.name} if listener else {}
    scores |= _score_speech(voice, spoken, _Panel(voice, listener, judges), manner)
    floor_listener = listener if floor else None
    if recorded and (judges or floor_listener):
        new_panel = partial(_Panel, voice, floor_listener, judges)
        scores["floor"] = _score_recordings(voice, recorded, new_panel)
    return scores | {"not_scored": not_scored}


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

    The recogniser or the judges may be absent, and then so are their keys.
    """

    def __init__(self, voice: Voice, recognizer: Recognizer | None, judges: Judges | None) -> None:
        self._recognizer, self._judges = recognizer, judges
        self._rate, self._language = voice.sample_rate, voice.spec.config.text.phoneme_language
        self._texts: list[str] = []
        self._heard: list[str] = []
        self._waves: list[np.ndarray] = []

    def listen(self, text: str, wave: np.ndarray) -> Scores:
        """Returns what the recogniser heard in this clip, and its error rate."""
        if self._judges:
            self._waves.append(wave)
        if not self._recognizer:
            return {}
        heard = self._recognizer(wave, self._rate)
        self._texts.append(text)
        self._heard.append(heard)
        return {"heard": heard, "cer": error_rates([text], [heard], self._language).cer}

    def totals(self) -> Scores:
        scores: Scores = {}
        if self._recognizer:
            scores |= error_rates(self._texts, self._heard, self._language)._asdict()
        if self._judges:
            scores |= self._judges.score(self._waves, self._rate)._asdict()
        return scores


def _score_speech(
    voice: Voice, prompts: Sequence[Prompt], panel: _Panel, manner: dict[str, Any]
) -> Scores:
    sentences: list[Scores] = [{"text": p.text, "speaker": p.speaker} for p in prompts]
    spoken = speak_prompts(voice, prompts, **manner)
    for index, speech in progress(spoken, len(prompts), "Scoring the voice"):
        alignments = [score_alignment(piece.decoding.alignment) for piece in speech.pieces]
        sentences[index] |= panel.listen(prompts[index].text, speech.wave) | {
            "stopped": speech.stopped,
            "skips": sum(alignment.skips for alignment in alignments),
            "repeats": sum(alignment.repeats for alignment in alignments),
        }
    return panel.totals() | {
        "stop_rate": fmean(sentence["stopped"] for sentence in sentences),
        "skips": sum(sentence["skips"] > 0 for sentence in sentences),
        "repeats": sum(sentence["repeats"] > 0 for sentence in sentences),
        "sentences": sentences,
    }


def _score_recordings(
    voice: Voice, prompts: Sequence[Prompt], new_panel: Callable[[], _Panel]
) -> Scores:
    """The recordings, trimmed as for training, and their true mels through each vocoder.

    A copy shows what its vocoder alone costs, as the acoustic model plays no part in it.
    """
    audio = voice.spec.config.audio
    processor = AudioProcessor(audio)
    vocoders: dict[str, Vocoder] = {"griffin_lim": GriffinLim(audio)}
    if not isinstance(voice.vocoder, GriffinLim):
        vocoders["vocoder"] = voice.vocoder
    panels = {name: new_panel() for name in ("recordings", *vocoders)}
    for prompt in progress(prompts, len(prompts), "Scoring the recordings and their copies"):
        assert prompt.recording is not None
        wave = processor.load(prompt.recording)
        panels["recordings"].listen(prompt.text, wave)
        log_mel = processor.log_mel(wave)
        for name, vocoder in vocoders.items():
            panels[name].listen(prompt.text, vocoder(log_mel))
    return {"clips": len(prompts)} | {name: panel.totals() for name, panel in panels.items()}
