"""Finding, before step 1, how much of each stage's batch fits in memory at once.

`TacotronTask` asks at start-up. It then cuts larger batches into passes, in evaluation as well.
"""

import logging
import math
from collections.abc import Callable

import torch
from torch import Tensor

from TTS.config.schema import Config
from TTS.data.loader import Batch, Dataset
from TTS.errors import ConfigError
from TTS.system import memory
from TTS.system.device import gpu_memory
from TTS.system.out_of_memory import is_out_of_memory
from TTS.system.tuning import release_memory
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.stages import Stage, stages
from TTS.tasks.tacotron.step import Stepper

log = logging.getLogger(__name__)

_STATE_COPIES = 4  # of the weights: gradients, two moments, and the ranks' buffers
_GPU_HEADROOM = 0.1  # for fragmentation by batches of other shapes, and for NCCL
_HOST_SHARE = 0.85  # of the machine's memory, for all of its ranks
_LIMIT_SHARE = 0.9  # of memory_limit_gb
_OVERHEAD = 2.0  # peak memory over what autograd saves: temporaries and the allocator's slack
# The interpreter and its libraries are given a fixed size, so that a continued run, whose process
# is a little larger or smaller, splits its batches in the same places.
_PROCESS_BYTES = 0.6 * 2**30

Probe = Callable[[int, int], Tensor]  # From a number of clips and their frames to a batch's loss.


def frame_limits(stepper: Stepper, dataset: Dataset, config: Config) -> dict[Stage, int]:
    """The most padded frames in one pass, for each stage that needs a limit.

    The worst batch has only clips as long as the longest, with texts as long as the longest.
    On a GPU every stage has a limit, because nothing is known of passes larger than those tried.
    """
    frames, tokens = int(dataset.frames.max()), int(dataset.token_lengths.max())
    on_gpu, limits = stepper.device.type == "cuda", {}
    fit = _fit_gpu if on_gpu else _fit_host
    with stepper.trial():
        for stage in dict.fromkeys(stage for _, stage in stages(config)):
            batch_size = min(stage.batch_size, len(dataset.clips))
            wanted = math.ceil(batch_size / config.training.grad_accumulation)
            clips = fit(stepper, _probe(stepper, stage.r, tokens), wanted, frames)
            if clips < 1:
                raise ConfigError(
                    f"Not even the longest clip alone ({frames} frames) fits in memory at r = "
                    f"{stage.r}. Lower max_audio_seconds or model_size, or raise memory_limit_gb."
                )
            if clips < wanted or on_gpu:
                limits[stage] = clips * frames
            if clips < wanted:
                log.info(
                    "At r = %d, %d of the longest clips fit in memory. Larger batches are split "
                    "and their gradients accumulated.",
                    stage.r,
                    clips,
                )
    release_memory()
    torch.cuda.empty_cache()  # NCCL, which starts next, cannot use torch's cached blocks.
    return limits


def _probe(stepper: Stepper, r: int, tokens: int) -> Probe:
    def loss(clips: int, frames: int) -> Tensor:
        token_lengths, frame_lengths = torch.full((clips,), tokens), torch.full((clips,), frames)
        ids = torch.zeros(clips, tokens, dtype=torch.int64)
        mels = torch.randn(clips, frames, stepper.config.audio.num_mels)
        batch = Batch(ids, token_lengths, mels, frame_lengths, ids[:, 0])
        totals = Totals.of(frame_lengths.numpy(), token_lengths.numpy(), r)
        with stepper.autocast():
            return stepper.objective(batch.to(stepper.device), r, totals)[0]

    return loss


def _weight_bytes(stepper: Stepper) -> int:
    return sum(weight.nbytes for weight in stepper.objective.parameters())


def _saved_bytes(probe: Probe, *, clips: int, frames: int) -> int:
    """What a forward pass keeps for its backward pass."""
    storages = {}

    def note(tensor: Tensor) -> None:
        storages[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()

    with torch.autograd.graph.saved_tensors_hooks(note, lambda _: torch.empty(0)):
        probe(clips, frames)
    total = sum(storage.nbytes() for storage in storages.values())
    storages.clear()
    return total


def _fit_host(stepper: Stepper, probe: Probe, wanted: int, frames: int) -> int:
    """A host that runs out of memory kills rather than raises, so measure small and scale up."""
    short = 2 * stepper.config.model.r
    one_short = _saved_bytes(probe, clips=1, frames=short)
    two_short = _saved_bytes(probe, clips=2, frames=short)
    two_longer = _saved_bytes(probe, clips=2, frames=2 * short)
    per_short_clip = two_short - one_short
    per_further_frame = (two_longer - two_short) / (2 * short)
    per_clip = _OVERHEAD * (per_short_clip + per_further_frame * max(frames - short, 0))

    allowed = _HOST_SHARE * memory.host_memory()[0] / stepper.ranks.local_size
    if limit_gb := stepper.config.training.memory_limit_gb:
        allowed = min(allowed, _LIMIT_SHARE * limit_gb * 2**30)
    weights_and_state = (1 + _STATE_COPIES) * _weight_bytes(stepper)
    room = allowed - _PROCESS_BYTES - weights_and_state - one_short
    clips = min(wanted, int(room / per_clip))
    if clips > 0 and clips * per_clip > room / 2:  # So near the limit, it is better tried now.
        log.info("Trying %d of the longest clips at once, to see that they fit in memory.", clips)
        probe(clips, frames).backward()
    return clips


def _fit_gpu(stepper: Stepper, probe: Probe, wanted: int, frames: int) -> int:
    device = stepper.device
    room = gpu_memory(device, stepper.config.training.memory_limit_gb)
    reserved = int(_STATE_COPIES * _weight_bytes(stepper) + _GPU_HEADROOM * room)
    return largest_that_runs(
        probe, wanted, frames, lambda: torch.empty(reserved, dtype=torch.uint8, device=device)
    )


def largest_that_runs(probe: Probe, wanted: int, frames: int, reserve: Callable[[], Tensor]) -> int:
    """Try the batch in 1, 2, 3... parts, beside a tensor that stands for the optimiser's state."""

    def attempt(clips: int) -> None:
        _held = reserve()
        probe(clips, frames).backward()

    for clips in dict.fromkeys(math.ceil(wanted / parts) for parts in range(1, wanted + 1)):
        try:
            attempt(clips)
            return clips
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        release_memory()
        torch.cuda.empty_cache()
    return 0
