"""Finding, before step 1, how much of each stage's batch fits in memory at once."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor

from TTS.config.schema import Config
from TTS.data.loader import Batch, Dataset
from TTS.errors import ConfigError
from TTS.system import memory
from TTS.system.tuning import release_memory
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.stages import Stage, stages
from TTS.tasks.tacotron.step import Stepper

log = logging.getLogger(__name__)

_OVERHEAD = 2.0  # peak memory over what autograd saves: temporaries and the allocator's slack
_GPU_HEADROOM = 0.1  # for fragmentation by batches of other shapes, and for NCCL
_STATE_COPIES = 4  # of the weights: gradients, two moments, and the ranks' buffers

Probe = Callable[[int, int], Tensor]  # (clips, frames) -> loss


def frame_limits(stepper: Stepper, dataset: Dataset, config: Config) -> dict[Stage, int]:
    """The most padded frames in one pass, for each stage whose worst batch must be split.

    The worst batch has only clips as long as the longest, with texts as long as the longest.
    """
    frames, tokens = int(dataset.frames.max()), int(dataset.token_lengths.max())
    model, limits = stepper.objective.model, {}
    state = _STATE_COPIES * sum(weight.nbytes for weight in model.parameters())
    fit = _fit_gpu if stepper.device.type == "cuda" else _fit_cpu
    with stepper.trial():
        for stage in dict.fromkeys(stage for _, stage in stages(config)):
            wanted = -(
                -min(stage.batch_size, len(dataset.clips)) // config.training.grad_accumulation
            )
            probe = _probe(stepper, stage.r, tokens, config.audio.num_mels)
            clips = fit(probe, wanted, frames, state, stepper, config)
            if clips < 1:
                raise ConfigError(
                    f"Not even the longest clip alone ({frames} frames) fits in memory at r = "
                    f"{stage.r}. Lower max_audio_seconds or model_size, or raise memory_limit_gb."
                )
            if clips < wanted:
                limits[stage] = clips * frames
                log.info(
                    "At r = %d, %d of the longest clips fit in memory. Larger batches are split "
                    "and their gradients accumulated.",
                    *(stage.r, clips),
                )
    release_memory()
    torch.cuda.empty_cache()  # NCCL, which starts next, cannot use torch's cached blocks
    return limits


def _probe(stepper: Stepper, r: int, tokens: int, num_mels: int) -> Probe:
    def loss(clips: int, frames: int) -> Tensor:
        token_lengths, frame_lengths = torch.full((clips,), tokens), torch.full((clips,), frames)
        ids = torch.zeros(clips, tokens, dtype=torch.int64)
        batch = Batch(
            ids, token_lengths, torch.randn(clips, frames, num_mels), frame_lengths, ids[:, 0]
        )
        totals = Totals.of(frame_lengths.numpy(), token_lengths.numpy(), r)
        with stepper.autocast():
            return stepper.objective(batch.to(stepper.device), r, totals)[0]

    return loss


def _saved_bytes(probe: Probe, clips: int, frames: int) -> int:
    storages = {}

    def note(tensor: Tensor) -> None:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda _: torch.empty(0)):
        probe(clips, frames)
    total = sum(storage.nbytes() for storage in storages.values())
    storages.clear()
    return total


def _fit_cpu(
    probe: Probe, wanted: int, frames: int, state: int, stepper: Stepper, config: Config
) -> int:
    """A host that runs out of memory kills rather than raises, so measure small and scale up."""
    short = 2 * config.model.r
    one, two, longer = (_saved_bytes(probe, *s) for s in ((1, short), (2, short), (2, 2 * short)))
    per_clip = _OVERHEAD * (two - one + (longer - two) / 2 * max(frames - short, 0) / short)
    total = 0.85 * memory.host_memory()[0] / stepper.ranks.local_size
    if config.training.memory_limit_gb:
        total = min(total, 0.9 * config.training.memory_limit_gb * 2**30)
    # The interpreter and its libraries are given a fixed size, so that a continued run, whose
    # process is a little larger or smaller, splits its batches in the same places.
    room = total - 0.6 * 2**30 - state * (1 + 1 / _STATE_COPIES) - one
    clips = min(wanted, int(room / per_clip))
    if clips > 0 and clips * per_clip > room / 2:  # near enough to the limit to try it now
        probe(clips, frames).backward()
    return clips


def _fit_gpu(
    probe: Probe, wanted: int, frames: int, state: int, stepper: Stepper, config: Config
) -> int:
    device = stepper.device
    total = torch.cuda.get_device_properties(device).total_memory
    room = min(total, (config.training.memory_limit_gb or math.inf) * 2**30)
    if room < total:
        torch.cuda.set_per_process_memory_fraction(room / total, device)
    held = int(state + _GPU_HEADROOM * room) // 4
    return largest_that_runs(probe, wanted, frames, lambda: torch.empty(held, device=device))


def largest_that_runs(probe: Probe, wanted: int, frames: int, reserve: Callable[[], Tensor]) -> int:
    """Try the batch in 1, 2, 3... parts, beside a tensor that stands for the optimiser's state."""

    def attempt(clips: int) -> None:
        _held = reserve()
        probe(clips, frames).backward()

    for clips in dict.fromkeys(-(-wanted // parts) for parts in range(1, wanted + 1)):
        with suppress(torch.OutOfMemoryError):
            attempt(clips)
            return clips
        release_memory()
        torch.cuda.empty_cache()
    return 0
