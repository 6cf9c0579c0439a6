"""What the vocoder learns from: each clip's wave and pitch, its mel, and the voice's own mels.

They are computed once into the cache and read clip by clip, so memory does not grow with the data.
"""

import hashlib
import logging
import math
import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from TTS.audio.processor import AudioProcessor
from TTS.checkpoint.format import Checkpoint
from TTS.config.vocoder_schema import VocoderRunConfig
from TTS.data.cache import cache_folder, digest
from TTS.data.corpus import Clip, Corpus
from TTS.distributed.group import Ranks
from TTS.errors import TrainingError
from TTS.evaluation.teacher_forced import teacher_force
from TTS.progress import progress
from TTS.tasks.vocoder.frame_files import FrameFiles
from TTS.vocoders import pitch

log = logging.getLogger(__name__)

VERSION = 1  # part of the cache's keys: raise it when a label changes
PREDICTION_ROUNDS = 3
_CLIPS_FOR_A_RANGE = 24
_MIDDLE_LOG_PITCH = math.log(200)  # pitch is stored relative to this, where float16 is finest


class Example(NamedTuple):
    """A clip, or a stretch of one. Mels are natural logarithms."""

    wave: np.ndarray  # (T, hop)
    log_pitch: np.ndarray  # (T,)
    voiced: np.ndarray  # (T,)
    mel: np.ndarray  # (T, M)


class Examples:
    """`prepare` fills the cache. A file that is later found damaged is made again."""

    def __init__(
        self, voice: Checkpoint, corpus: Corpus, config: VocoderRunConfig, device: torch.device
    ) -> None:
        self.voice, self.corpus, self.device = voice, corpus, device
        self.audio = audio = config.audio  # as for the corpus, so that waves and mels are cut alike
        self.voice_fingerprint = _fingerprint(voice)
        self._processor, self._normalizer = AudioProcessor(audio), voice.spec.normalizer
        self.ranges = self._pitch_ranges()
        root, mels = cache_folder(config.data), corpus.cache.folder.name
        self._labels = FrameFiles(root / f"waves-{digest([VERSION, mels])}", audio.hop_length + 2)
        of_this_voice = root / f"predictions-{digest([VERSION, config.voice.voice_path])}"
        self._predictions = FrameFiles(
            of_this_voice / digest([mels, self.voice_fingerprint]),
            PREDICTION_ROUNDS * audio.num_mels,
        )

    def prepare(self, ranks: Ranks) -> None:
        """The ranks share the work. Then each machine makes what its own cache still lacks."""
        if ranks.local_rank == 0:
            self._remove_earlier_predictions()
        self._fill(self.corpus.clips[ranks.rank :: ranks.size])
        ranks.wait_during_start_up()
        self._fill(self.corpus.clips[ranks.local_rank :: ranks.local_size])
        ranks.wait_during_start_up()

    def read(self, clip: Clip, prediction_round: int | None, frames: slice) -> Example:
        """With the recording's mel, or with the voice's after that round of teacher forcing."""
        labels = self._read_labels(clip)[frames].astype(np.float32)
        if prediction_round is None:
            # A voice cannot say what its normalisation clips, so the vocoder is not shown it.
            normalized = self._normalizer.normalize(self.corpus.cache.read(clip.mel.key)[frames])
            mel = self._normalizer.denormalize(normalized) / self.audio.log_gain
        else:
            rounds = np.split(self._read_predictions(clip)[frames], PREDICTION_ROUNDS, axis=1)
            mel = rounds[prediction_round]
        log_pitch = labels[:, -2] + _MIDDLE_LOG_PITCH
        return Example(labels[:, :-2], log_pitch, labels[:, -1], mel.astype(np.float32))

    def _remove_earlier_predictions(self) -> None:
        """Those of the voice before it was trained on. They take 150 MB for an hour of speech."""
        current = self._predictions.folder
        for folder in current.parent.glob("*"):
            if folder != current:
                shutil.rmtree(folder, ignore_errors=True)

    def _fill(self, clips: Sequence[Clip]) -> None:
        unlabelled = [clip for clip in clips if not self._labels.has(self._label_key(clip))]
        for clip in progress(unlabelled, len(unlabelled), "Pitch"):
            self._label(clip)
        self._predict([clip for clip in clips if not self._predictions.has(_prediction_key(clip))])

    def _read_labels(self, clip: Clip) -> np.ndarray:
        if (table := self._labels.read(self._label_key(clip))) is None:
            log.warning("The cached wave of %s is damaged, and is made again.", clip.entry.audio)
            self._label(clip)
            table = _required(self._labels.read(self._label_key(clip)), clip)
        return table

    def _read_predictions(self, clip: Clip) -> np.ndarray:
        if (table := self._predictions.read(_prediction_key(clip))) is None:
            log.warning("The cached mels of %s are damaged, and are made again.", clip.entry.audio)
            self._predict([clip])
            table = _required(self._predictions.read(_prediction_key(clip)), clip)
        return table

    def _label(self, clip: Clip) -> None:
        rate, hop, frames = self.audio.sample_rate, self.audio.hop_length, clip.mel.frames
        # The synthesiser puts a frame's centre in the middle of its samples.
        delay = hop // 2 if self.audio.stft_center else 0
        wave = np.pad(self._wave(clip), (delay, hop))[: frames * hop]
        if len(wave) < frames * hop:
            raise TrainingError(f"{clip.entry.audio} has changed. Start the run again.")
        log_pitch, voiced = pitch.contour(wave, rate, hop, self.ranges[clip.entry.speaker])
        table = np.column_stack([wave.reshape(frames, hop), log_pitch - _MIDDLE_LOG_PITCH, voiced])
        self._labels.write(self._label_key(clip), table)

    def _predict(self, clips: list[Clip]) -> None:
        if not clips:
            return
        these = replace(self.corpus, train=clips, eval=[])
        for forced in teacher_force(self.voice, these, self.device, rounds=PREDICTION_ROUNDS):
            mels = [self._normalizer.denormalize(mel) for mel in forced.rounds]
            self._predictions.write(
                _prediction_key(forced.clip), np.hstack(mels) / self.audio.log_gain
            )

    def _pitch_ranges(self) -> dict[str, pitch.PitchRange]:
        by_speaker = defaultdict(list)
        for clip in self.corpus.clips:
            by_speaker[clip.entry.speaker].append(clip)
        ranges = {}
        for speaker, clips in by_speaker.items():
            spread_out = clips[:: math.ceil(len(clips) / _CLIPS_FOR_A_RANGE)]
            ranges[speaker] = pitch.range_of(map(self._wave, spread_out), self.audio.sample_rate)
        lowest, highest = zip(*ranges.values(), strict=True)
        log.info("Pitch is looked for between %d and %d Hz.", min(lowest), max(highest))
        return ranges

    def _wave(self, clip: Clip) -> np.ndarray:
        return self._processor.load(Path(clip.entry.audio))

    def _label_key(self, clip: Clip) -> str:
        return digest([clip.mel.key, self.ranges[clip.entry.speaker], pitch.TRACKER])


def _prediction_key(clip: Clip) -> str:
    return digest([clip.mel.key, clip.transcription, clip.entry.speaker])


def _fingerprint(voice: Checkpoint) -> str:
    content = hashlib.sha256(digest([voice.r, voice.spec.symbols, voice.spec.speakers]).encode())
    for weight in voice.speaking_weights.values():
        content.update(weight.contiguous().numpy().tobytes())
    return content.hexdigest()[:32]


def _required(table: np.ndarray | None, clip: Clip) -> np.ndarray:
    if table is None:
        raise TrainingError(
            f"The cache does not keep what is written for {clip.entry.audio}. Check its disk, or "
            "set cache_path to another folder."
        )
    return table
