"""A model's teacher-forced pass over a corpus, clip by clip."""

import logging
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from TTS.checkpoint.format import Checkpoint
from TTS.config.schema import Config
from TTS.data.corpus import Clip, Corpus
from TTS.data.loader import Dataset, Loader
from TTS.data.sampler import evaluation_steps
from TTS.progress import progress
from TTS.system.device import choose_device

log = logging.getLogger(__name__)


class Forced(NamedTuple):
    clip: Clip
    tokens: np.ndarray
    mel: np.ndarray  # (T, M), normalised, as predicted
    target: np.ndarray
    alignment: np.ndarray  # (S, L)


def as_the_model_reads(config: Config, checkpoint: Checkpoint) -> Config:
    """The data of `config`, with the checkpoint's audio and text settings."""
    own = checkpoint.spec.config
    if (config.audio, config.text) != (own.audio, own.text):
        log.info("The audio and text settings are the checkpoint's, not the config's.")
    return replace(config, audio=own.audio, text=own.text)


def teacher_force(checkpoint: Checkpoint, corpus: Corpus, device: str = "auto") -> Iterator[Forced]:
    spec, r, place = checkpoint.spec, checkpoint.r, choose_device(device)
    model = checkpoint.speaking_model().to(place)
    data = Dataset(
        corpus.clips, spec.table, spec.speakers, corpus.vectors if spec.speaker_dim else None
    )
    shards = [step[0] for step in evaluation_steps(data.frames, batch_size=16, ranks=1)]
    with closing(Loader(0, corpus.cache, spec.normalizer, pin=False)) as loader:
        batches = progress(loader.batches(data, shards), len(shards), "Batches")
        for indices, batch in zip(shards, batches, strict=True):
            b = batch.to(place)
            with torch.no_grad():
                output = model(
                    b.tokens, b.token_lengths, b.mels, b.frame_lengths, r, b.speakers, tuned=True
                )
            mels, alignments = output.postnet.cpu().numpy(), output.alignment.cpu().numpy()
            for row, index in enumerate(indices):
                frames, tokens = data.frames[index], data.tokens[index]
                alignment = alignments[row, : -(-frames // r), : len(tokens)]
                yield Forced(
                    data.clips[index],
                    tokens,
                    mels[row, :frames],
                    batch.mels[row, :frames].numpy(),
                    alignment,
                )
