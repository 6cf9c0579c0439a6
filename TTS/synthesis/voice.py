"""A trained voice: text in, speech out."""

import logging
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from TTS.audio.processor import AudioProcessor
from TTS.checkpoint.spec import VoiceSpec
from TTS.errors import ConfigError, DataError, listing
from TTS.synthesis.decode import Decoding, decode
from TTS.synthesis.engine import Engine
from TTS.synthesis.guard import Guard
from TTS.synthesis.loading import open_engine
from TTS.synthesis.script import Line, Script
from TTS.synthesis.speech import Piece, Speech
from TTS.text import frontend
from TTS.text.lexicon import Lexicon
from TTS.vocoders.griffin_lim import GriffinLim
from TTS.vocoders.loading import Vocoder, load_vocoder

log = logging.getLogger(__name__)

Style = str | os.PathLike[str] | Mapping[Any, float] | None  # a recording, or weights of tokens

PAUSE = 0.3  # seconds between sentences
GRIFFIN_LIM = "griffin_lim"  # as `vocoder_path`, it sets a voice's own vocoder aside
_RETRIES = 2
_TEXTS_AT_ONCE = 32


class Voice:
    def __init__(
        self, engine: Engine, spec: VoiceSpec, r: int, lexicon: Lexicon | None = None
    ) -> None:
        self.engine, self.spec, self.r = engine, spec, r
        self.vocoder: Vocoder = GriffinLim(spec.config.audio)
        self.script = Script(spec, lexicon or Lexicon({}))

    @classmethod
    def load(
        cls,
        path: str | Path,
        *,
        config_path: str | Path | None = None,
        vocoder_path: str | Path | None = None,
        vocoder_config_path: str | Path | None = None,
        lexicon: str | Path | Mapping[str, str] | None = None,
        device: str = "auto",
        overrides: Mapping[str, Any] | None = None,
    ) -> "Voice":
        """From a checkpoint, a run folder's newest one, or an export.

        `config_path` goes with a checkpoint of Mozilla TTS. `overrides` changes keys of the
        config, such as `audio.power` or `stop_threshold`.
        """
        own = (
            Lexicon.read(Path(lexicon))
            if isinstance(lexicon, str | Path)
            else Lexicon(lexicon or {})
        )
        opened = open_engine(
            Path(path), config_path, overrides or {}, device, own_vocoder=not vocoder_path
        )
        voice = cls(opened.engine, opened.spec, opened.r, own)
        config, trained_with = voice.spec.config, voice.spec.espeak_version
        if vocoder_path and vocoder_path != GRIFFIN_LIM:
            settings = Path(vocoder_config_path) if vocoder_config_path else None
            voice.vocoder = load_vocoder(Path(vocoder_path), settings, config.audio, device)
        elif vocoder_config_path:
            raise ConfigError("--vocoder_config_path needs a vocoder's file in --vocoder_path.")
        elif opened.vocoder is not None:
            voice.vocoder = opened.vocoder
        if trained_with and (version := frontend.espeak_version(config.text)) != trained_with:
            log.warning(
                "This voice was trained with espeak-ng %s; %s may pronounce some words otherwise.",
                *(trained_with, version),
            )
        return voice

    @property
    def sample_rate(self) -> int:
        return self.spec.config.audio.sample_rate

    @property
    def speakers(self) -> tuple[str, ...]:
        return self.spec.speakers

    def speak(
        self,
        text: str,
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
    ) -> Speech:
        lines = [line for lines in self.script.sentences(text, guarded=guards) for line in lines]
        return self._perform([lines], speaker, style, seed, pause, guards, last_pause=False)[0]

    def speak_each(
        self,
        texts: Iterable[str],
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
    ) -> Iterator[Speech]:
        """Any number of texts, holding only one batch of speech at a time."""
        if isinstance(texts, str):
            raise ConfigError("speak_each takes several texts. Give one to speak or stream.")
        scripts = (
            [line for lines in self.script.sentences(text, guarded=guards) for line in lines]
            for text in texts
        )
        while batch := list(islice(scripts, _TEXTS_AT_ONCE)):
            yield from self._perform(batch, speaker, style, seed, pause, guards, last_pause=False)

    def stream(
        self,
        text: str,
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
    ) -> Iterator[Speech]:
        """Each sentence as soon as it is ready, with the pause after it."""
        for lines in self.script.sentences(text, guarded=guards):
            yield self._perform([lines], speaker, style, seed, pause, guards, last_pause=True)[0]

    def require_speakable(self, texts: Sequence[tuple[str, str]]) -> None:
        """Check (where, text) pairs before any is spoken."""
        silent = [f"{where}: {text[:80]!r}" for where, text in texts if not self.script.says(text)]
        if silent:
            raise DataError(
                listing("There is nothing to say here. Add words, or remove it:", silent)
            )

    def _perform(
        self,
        scripts: list[list[Line]],
        speaker: str | None,
        style: Style,
        seed: int,
        pause: float,
        guarded: bool,
        *,
        last_pause: bool,
    ) -> list[Speech]:
        if seed < 0 or not 0 <= pause <= 60:
            raise ConfigError("The seed must be 0 or more, and the pause from 0 to 60 seconds.")
        lines, who = [line for script in scripts for line in script], self._speaker_id(speaker)
        sequences, vector = [line.tokens for line in lines], self.style_vector(style, who)
        decodings = self.decode(sequences, [who] * len(lines), vector, seed, guarded=guarded)
        for attempt in range(1, 1 + _RETRIES * guarded):
            failed = [index for index, decoding in enumerate(decodings) if decoding.faults]
            chosen = [sequences[index] for index in failed]
            again = self.decode(chosen, [who] * len(failed), vector, seed, attempt=attempt)
            for index, decoding in zip(failed, again, strict=True):
                decodings[index] = min(decodings[index], decoding, key=lambda d: len(d.faults))
        for line, decoding in zip(lines, decodings, strict=True):
            if not np.isfinite(decoding.mel).all():
                raise DataError(f"The model's output for {line.text!r} is not finite.")
            if guarded and decoding.faults:
                log.warning("On %r the voice %s.", line.text, " and ".join(decoding.faults))
        results = iter(decodings)
        return [self._render(script, results, pause, last_pause) for script in scripts]

    def decode(
        self,
        sequences: Sequence[Sequence[int]],
        speakers: Sequence[int],
        style: np.ndarray | None,
        seed: int = 0,
        *,
        guarded: bool = True,
        attempt: int = 0,
    ) -> list[Decoding]:
        """In batches of like length. A later attempt has other dropout and a narrower window."""
        config, pace, size = (
            self.spec.config.model,
            self.spec.frames_per_token / self.r,
            self.engine.batch_size,
        )
        order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        results: dict[int, Decoding] = {}
        for chosen in (order[start : start + size] for start in range(0, len(order), size)):
            texts = [sequences[index] for index in chosen]
            guards = [Guard(len(t), pace, config.stopnet, guarded, attempt == 1) for t in texts]
            stream = self.engine.start(texts, [speakers[index] for index in chosen], style, self.r)
            decodings = decode(self.engine, stream, guards, config, [seed, attempt])
            results.update(zip(chosen, decodings, strict=True))
        return [results[index] for index in range(len(sequences))]

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        return self.vocoder(self.spec.normalizer.denormalize(mel))

    def _render(
        self, lines: list[Line], decodings: Iterator[Decoding], pause: float, last_pause: bool
    ) -> Speech:
        waves, pieces, samples, rate = [], [], 0, self.sample_rate
        for line, decoding in zip(lines, decodings, strict=False):
            wave, gap = (
                self.vocode(decoding.mel),
                np.zeros(int(line.pause * pause * rate), np.float32),
            )
            start, end = samples / rate, (samples + len(wave)) / rate
            pieces.append(
                Piece(line.text, decoding, start, end, partial(self.script.word_tokens, line))
            )
            waves += [wave, gap]
            samples += len(wave) + len(gap)
        return Speech(np.concatenate(waves if last_pause else waves[:-1]), rate, tuple(pieces))

    def _speaker_id(self, speaker: str | None) -> int:
        if speaker is None and len(self.speakers) <= 1:
            return 0
        if speaker in self.speakers:
            return self.speakers.index(speaker)
        if not self.speakers:
            raise ConfigError("This voice was trained without speakers. Leave the speaker out.")
        raise ConfigError(f"Choose a speaker with --speaker: {', '.join(self.speakers)}.")

    def style_vector(self, style: Style, speaker: int = 0) -> np.ndarray | None:
        if not self.spec.config.model.use_gst:
            if style is not None:
                raise ConfigError("This voice was trained without use_gst. Leave the style out.")
            return None
        usual, *tokens = self.engine.styles()
        if style is None:
            return usual
        if not isinstance(style, Mapping):
            processor = AudioProcessor(self.spec.config.audio)
            mel = self.spec.normalizer.normalize(processor.log_mel(processor.load(Path(style))))
            return self.engine.style_of(mel, speaker)
        named = {str(index): token for index, token in enumerate(tokens)}
        for name, weight in style.items():
            if (
                str(name) not in named
                or not isinstance(weight, int | float)
                or not math.isfinite(weight)
            ):
                raise ConfigError(
                    f"The style has {name!r}: {weight!r}. Weigh tokens 0 to {len(tokens) - 1}."
                )
        return sum((weight * named[str(name)] for name, weight in style.items()), 0 * usual)
