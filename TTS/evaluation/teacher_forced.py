"""A model's teacher-forced pass over a corpus, clip by clip."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from TTS.checkpoint.format import Checkpoint
from TTS.config.schema import Config
from TTS.data.corpus import Clip, Corpus
from TTS.data.loader import Batch, Dataset, Loader
from TTS.data.sampler import evaluation_steps
from TTS.model.tacotron2 import Prediction
from TTS.progress import progress
from TTS.system.device import choose_device

log = logging.getLogger(__name__)


class Forced(NamedTuple):
    clip: Clip
    tokens: np.ndarray
    mel: np.ndarray  # (T, M), normalised, as predicted
    target: np.ndarray
    alignment: np.ndarray  # (S, L)
    rounds: list[np.ndarray]  # the mel of every round; the first is `mel`


def as_the_model_reads(config: Config, checkpoint: Checkpoint) -> Config:
    """The data of `config`, with the checkpoint's audio and text settings."""
    own = checkpoint.spec.config
    if (config.audio, config.text) != (own.audio, own.text):
        log.info("The audio and text settings are the checkpoint's, not the config's.")
    return replace(config, audio=own.audio, text=own.text)


def teacher_force(
    checkpoint: Checkpoint, corpus: Corpus, device: str | torch.device = "auto", *, rounds: int = 1
) -> Iterator[Forced]:
    """Each round after the first is fed the one before, in place of the recording.

    Such mels keep the recording's timing, but come nearer to those of free-running speech.
    """
    spec, r = checkpoint.spec, checkpoint.r
    place = choose_device(device) if isinstance(device, str) else device
    model = checkpoint.speaking_model().to(place)
    data = Dataset(
        corpus.clips, spec.table, spec.speakers, corpus.vectors if spec.speaker_dim else None
    )
    shards = [step[0] for step in evaluation_steps(data.frames, batch_size=16, ranks=1)]

    @torch.no_grad()
    def predict(b: Batch, fed: Tensor) -> Prediction:
        return model(b.tokens, b.token_lengths, fed, b.frame_lengths, r, b.speakers, tuned=True)

    with closing(Loader(0, corpus.cache, spec.normalizer, pin=False)) as loader:
        batches = progress(loader.batches(data, shards), len(shards), "Batches")
        for indices, batch in zip(shards, batches, strict=True):
            on_device = batch.to(place)
            outputs = [predict(on_device, on_device.mels)]
            while len(outputs) < rounds:
                outputs.append(predict(on_device, outputs[-1].decoder))
            mels = [output.postnet.cpu().numpy() for output in outputs]
            alignments = outputs[0].alignment.cpu().numpy()
            for row, index in enumerate(indices):
                frames, tokens = data.frames[index], data.tokens[index]
                yield Forced(
                    data.clips[index],
                    tokens,
                    mels[0][row, :frames],
                    batch.mels[row, :frames].numpy(),
                    alignments[row, : -(-frames // r), : len(tokens)],
                    [mel[row, :frames] for mel in mels],
                )
