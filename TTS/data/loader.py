"""Clips as arrays, and batches of them, fetched ahead by one set of workers."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from TTS.audio.normalization import Normalizer
from TTS.data.cache import MelCache
from TTS.data.corpus import Clip
from TTS.data.mel_files import MelRequest
from TTS.data.speaker_vectors import SpeakerVectors
from TTS.data.workers import LoaderWorker
from TTS.errors import DataError, listing
from TTS.system.device import send
from TTS.text.frontend import split_symbols
from TTS.text.symbols import SymbolTable


@dataclass(frozen=True)
class Batch:
    """Clips, padded with zeros to the longest of them."""

    tokens: Tensor  # (B, L)
    token_lengths: Tensor  # (B,), on the CPU
    mels: Tensor  # (B, T, M)
    frame_lengths: Tensor  # (B,), on the CPU
    speakers: Tensor  # ids (B,), or vectors (B, D)

    def __len__(self) -> int:
        return len(self.tokens)

    def part(self, start: int, stop: int) -> "Batch":
        """Some of the clips, padded only to their own longest."""
        tokens, frames = self.token_lengths[start:stop], self.frame_lengths[start:stop]
        return Batch(
            self.tokens[start:stop, : int(tokens.max())],
            tokens,
            self.mels[start:stop, : int(frames.max())],
            frames,
            self.speakers[start:stop],
        )

    def to(self, device: torch.device) -> "Batch":
        tokens, mels, speakers = (
            send(tensor, device) for tensor in (self.tokens, self.mels, self.speakers)
        )
        return Batch(tokens, self.token_lengths, mels, self.frame_lengths, speakers)


class Dataset:
    """Examples with their tokens. It stays in the trainer: workers are told only what to read.

    The first examples are the single clips. After them come the `chains` of clips, each joined.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        symbols: SymbolTable,
        speakers: Sequence[str],
        vectors: SpeakerVectors | None = None,
        chains: Sequence[Sequence[int]] = (),
    ) -> None:
        self.clips = clips
        self.examples = [[clip] for clip in clips] + [[clips[i] for i in chain] for chain in chains]
        texts = (" ".join(clip.transcription for clip in example) for example in self.examples)
        self.tokens = [np.array(symbols.encode(split_symbols(text)), np.int32) for text in texts]
        self.token_lengths = np.array([len(tokens) for tokens in self.tokens], np.int64)
        self.frames = np.array(
            [sum(c.mel.frames for c in each) for each in self.examples], np.int64
        )
        ids = {name: index for index, name in enumerate(speakers)}
        if len(ids) > 1 and (unknown := {clip.entry.speaker for clip in clips} - ids.keys()):
            raise DataError(
                listing("The voice lacks these speakers. Leave them out:", sorted(unknown))
            )
        entries = [example[0].entry for example in self.examples]
        self.speaker_ids = np.array([ids.get(entry.speaker, 0) for entry in entries], np.int64)
        self.speakers = vectors.of(entries) if vectors else self.speaker_ids


class Loader:
    """Serves training and evaluation, at every r and batch size, for the whole run."""

    def __init__(self, workers: int, cache: MelCache, normalizer: Normalizer, *, pin: bool) -> None:
        self._cache, self._normalizer, self._pin = cache, normalizer, pin
        self._workers = [LoaderWorker(own_process=workers > 0) for _ in range(max(1, workers))]

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def batches(self, dataset: Dataset, shards: Iterable[np.ndarray]) -> Iterator[Batch]:
        """A batch for each array of example numbers, in order. Each worker stays one ahead."""
        ahead: deque[Future[Batch]] = deque()
        for count, indices in enumerate(shards):
            worker = self._workers[count % len(self._workers)]
            ahead.append(worker.thread.submit(self._load, worker, dataset, indices))
            if len(ahead) > len(self._workers):
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()

    def _load(self, worker: LoaderWorker, dataset: Dataset, indices: np.ndarray) -> Batch:
        examples = [dataset.examples[index] for index in indices]
        keys = [clip.mel.key for example in examples for clip in example]
        mels, damaged = worker.load(MelRequest(list(map(self._cache.file, keys)), self._normalizer))
        for row in damaged:
            mel = self._cache.rebuild(keys[row])
            mels[row, : len(mel)] = self._normalizer.normalize(mel)
        if len(keys) > len(examples):
            mels = _end_to_end(mels, examples)
        tokens = [torch.from_numpy(dataset.tokens[index].astype(np.int64)) for index in indices]
        tensors = {
            "tokens": pad_sequence(tokens, batch_first=True),
            "token_lengths": torch.from_numpy(dataset.token_lengths[indices]),
            "mels": torch.from_numpy(mels),
            "frame_lengths": torch.from_numpy(dataset.frames[indices]),
            "speakers": torch.from_numpy(dataset.speakers[indices]),
        }
        if self._pin:
            tensors = {name: tensor.pin_memory() for name, tensor in tensors.items()}
        return Batch(**tensors)


def _end_to_end(mels: np.ndarray, examples: Sequence[Sequence[Clip]]) -> np.ndarray:
    """From a padded row for each clip to a padded row for each example."""
    rows = iter(mels)
    joined = [np.concatenate([next(rows)[: clip.mel.frames] for clip in each]) for each in examples]
    return pad_sequence([torch.from_numpy(mel) for mel in joined], batch_first=True).numpy()
