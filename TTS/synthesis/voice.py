"""A trained voice: text in, speech out."""

import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.linalg import block_diag

from TTS.audio.io import write_wav
from TTS.checkpoint.folder import open_checkpoint
from TTS.checkpoint.format import VoiceSpec, load_weights
from TTS.config.load import parse_config
from TTS.errors import ConfigError, DataError, listing
from TTS.model.tacotron2 import Tacotron2
from TTS.synthesis.decode import Decoding, decode
from TTS.text import frontend
from TTS.text.sentences import split_long, split_sentences
from TTS.vocoders.griffin_lim import GriffinLim

log = logging.getLogger(__name__)

_BATCH = 32
_SENTENCE_PAUSE, _CLAUSE_PAUSE = 0.3, 0.05  # seconds


@dataclass(frozen=True)
class Piece:
    """A stretch of text that was decoded in one go."""

    text: str
    decoding: Decoding


@dataclass(frozen=True)
class Speech:
    wave: np.ndarray  # mono float32
    sample_rate: int
    pieces: tuple[Piece, ...]

    @property
    def stopped(self) -> bool:
        """Whether the model itself ended every sentence, with no guard or limit cutting in."""
        return all(piece.decoding.stopped for piece in self.pieces)

    @property
    def mel(self) -> np.ndarray:  # (T, M), normalised, without the pauses
        return np.concatenate([piece.decoding.mel for piece in self.pieces])

    @property
    def alignment(self) -> np.ndarray:  # (S, L)
        return block_diag(*(piece.decoding.alignment for piece in self.pieces))

    def save(self, path: str | Path) -> None:
        write_wav(Path(path), self.wave, self.sample_rate)


def choose_device(name: str) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise ConfigError('device is "cuda", but torch finds no GPU. Use "auto" or "cpu".')
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


class Voice:
    def __init__(self, model: Tacotron2, spec: VoiceSpec, r: int) -> None:
        self.model, self.spec, self.r = model, spec, r
        self.vocoder = GriffinLim(spec.config.audio)
        self._table = spec.table

    @classmethod
    def load(
        cls, path: str | Path, *, device: str = "auto", overrides: Mapping[str, Any] | None = None
    ) -> "Voice":
        """From a checkpoint file, or the newest one in a run folder.

        `overrides` changes keys of its config, such as `audio.power` or `stop_threshold`.
        """
        checkpoint = open_checkpoint(Path(path))
        spec = checkpoint.spec
        if overrides:
            spec = replace(spec, config=parse_config(spec.config.to_dict(), overrides))
        with torch.random.fork_rng(devices=[]):
            model = spec.new_model()
        load_weights(model, checkpoint.speaking_weights)
        if (version := frontend.espeak_version(spec.config.text)) != spec.espeak_version:
            log.warning(
                "This voice was trained with espeak-ng %s; %s may pronounce some words otherwise.",
                *(spec.espeak_version, version),
            )
        return cls(model.to(choose_device(device)).eval(), spec, checkpoint.r)

    @property
    def sample_rate(self) -> int:
        return self.spec.config.audio.sample_rate

    @property
    def step_seconds(self) -> float:
        return self.r * self.spec.config.audio.hop_length / self.sample_rate

    @property
    def speakers(self) -> tuple[str, ...]:
        return self.spec.speakers

    def speak(self, text: str, *, speaker: str | None = None, seed: int = 0) -> Speech:
        return self._speak_batch([text], speaker=speaker, seed=seed)[0]

    def speak_each(
        self, texts: Sequence[str], *, speaker: str | None = None, seed: int = 0
    ) -> Iterator[Speech]:
        """Any number of texts, holding only one batch of speech at a time."""
        for start in range(0, len(texts), _BATCH):
            yield from self._speak_batch(texts[start : start + _BATCH], speaker=speaker, seed=seed)

    def require_speakable(self, texts: Sequence[tuple[str, str]]) -> None:
        """Check (where, text) pairs before any is spoken."""
        config = self.spec.config.text
        silent = [
            f"{where}: {text[:80]!r}"
            for where, text in texts
            if not frontend.is_speakable(frontend.transcribe(text[:1000], config))
        ]
        if silent:
            raise DataError(
                listing("There is nothing to say here. Add words, or remove it:", silent)
            )

    def _speak_batch(
        self, texts: Sequence[str], *, speaker: str | None = None, seed: int = 0
    ) -> list[Speech]:
        speaker_id = self._speaker_id(speaker)
        plans = [self._plan(text) for text in texts]
        sequences = [tokens for plan in plans for _, tokens in plan]
        decodings = iter(self.decode(sequences, [speaker_id] * len(sequences), seed))
        return [self.render([Piece(text, next(decodings)) for text, _ in plan]) for plan in plans]

    def decode(
        self,
        sequences: Sequence[Sequence[int]],
        speakers: Sequence[int],
        seed: int = 0,
        *,
        guarded: bool = True,
    ) -> list[Decoding]:
        """In batches of like length."""
        order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        results: dict[int, Decoding] = {}
        for start in range(0, len(order), _BATCH):
            chosen = order[start : start + _BATCH]
            decodings = decode(
                self.model,
                [sequences[index] for index in chosen],
                r=self.r,
                frames_per_token=self.spec.frames_per_token,
                speakers=[speakers[index] for index in chosen],
                seed=seed,
                guarded=guarded,
            )
            results.update(zip(chosen, decodings, strict=True))
        return [results[index] for index in range(len(sequences))]

    def render(self, pieces: Sequence[Piece]) -> Speech:
        waves = []
        for piece in pieces:
            if not np.isfinite(piece.decoding.mel).all():
                raise DataError(f"The model's output for {piece.text!r} is not finite.")
            pause = _CLAUSE_PAUSE if piece.text.endswith(",") else _SENTENCE_PAUSE
            waves.append(self.vocoder(self.spec.normalizer.denormalize(piece.decoding.mel)))
            waves.append(np.zeros(int(pause * self.sample_rate), np.float32))
        return Speech(np.concatenate(waves[:-1]), self.sample_rate, tuple(pieces))

    def _speaker_id(self, speaker: str | None) -> int:
        if speaker is None and len(self.speakers) <= 1:
            return 0
        if speaker in self.speakers:
            return self.speakers.index(speaker)
        if not self.speakers:
            raise ConfigError("This voice was trained without speakers. Leave the speaker out.")
        raise ConfigError(f"Choose a speaker with --speaker: {', '.join(self.speakers)}.")

    def _plan(self, text: str) -> list[tuple[str, list[int]]]:
        """Pieces no longer than the model has seen, each closed by punctuation, with tokens."""
        config, plan = self.spec.config.text, []
        for sentence in split_sentences(text, config.phoneme_language):
            pieces = split_long(sentence, max(40, self.spec.longest_text))
            for index, piece in enumerate(pieces, 1):
                if not re.search(r"[.,;:!?…。！？]\W*$", piece):
                    piece += "." if index == len(pieces) else ","
                symbols = frontend.split_symbols(frontend.transcribe(piece, config))
                if missing := self._table.missing(symbols):
                    log.warning("The voice has no symbol for %s in %r.", " ".join(missing), piece)
                if frontend.is_speakable("".join(s for s in symbols if s not in missing)):
                    plan.append((piece, self._table.encode(symbols)))
        if not plan:
            raise DataError(f"There is nothing to say in {text[:80]!r}. Give some words.")
        return plan
