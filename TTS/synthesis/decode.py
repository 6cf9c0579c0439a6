"""Free-running decoding of a batch of token sequences."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from TTS.config.schema import ModelConfig
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.engine import Engine, Stream
from TTS.synthesis.guard import Ending, Guard


class Cancelled(Exception):
    """Decoding was given up, because nobody waits for the speech any more."""


def never() -> bool:
    """The `cancelled` callback of speech that is always wanted."""
    return False


@dataclass(frozen=True)
class Decoding:
    """What the model made of one sequence of tokens, and how it came to an end."""

    mel: np.ndarray  # (T, M), normalised
    alignment: np.ndarray  # (S, L)
    ending: Ending

    @property
    def stopped(self) -> bool:
        return self.ending in ("stopnet", "attention")

    @property
    def faults(self) -> list[str]:
        score = score_alignment(self.alignment)
        found = {
            "did not stop by itself": not self.stopped,
            "skipped": score.skips,
            "repeated itself": score.repeats,
        }
        return [name for name, present in found.items() if present]

    def frame_of(self, token: int) -> int:
        """The frame at which attention first reaches a token."""
        furthest = np.maximum.accumulate(self.alignment.argmax(1))
        return int((furthest < token).sum()) * len(self.mel) // len(furthest)


def speaking_dropout(config: ModelConfig) -> float:
    """The rate of the prenet's dropout while speaking."""
    stays_on = config.prenet_dropout and config.prenet_dropout_at_inference
    return config.prenet_dropout_rate if stays_on else 0.0


def attempts(config: ModelConfig) -> int:
    """The most tries at a text. Only its dropout sets the third apart from the first."""
    return 3 if speaking_dropout(config) else 2


def stop_logit(config: ModelConfig) -> float:
    """The stopnet's output above which it asks to stop."""
    return math.log(config.stop_threshold / (1 - config.stop_threshold))


def decode(
    engine: Engine,
    stream: Stream,
    guards: Sequence[Guard],
    config: ModelConfig,
    seed: Sequence[int],
    cancelled: Callable[[], bool] = never,
) -> list[Decoding]:
    """Step until every guard has ended its item, or until `cancelled` says to give up.

    An item's result does not depend on the rest of the batch, or on global random state.
    """
    random = np.random.default_rng(seed)
    rate, mask_shape = speaking_dropout(config), (2, 1, config.widths.prenet_dim)
    threshold = stop_logit(config)
    # Graves attention only moves forward, and is not normalised again after masking.
    windowed = config.attention_type != "graves"
    positions = np.arange(max(guard.tokens for guard in guards))
    frames: list[list[np.ndarray]] = [[] for _ in guards]
    weights: list[list[np.ndarray]] = [[] for _ in guards]
    endings: dict[int, Ending] = {}
    live = list(range(len(guards)))
    while live:
        if cancelled():
            raise Cancelled
        windows = np.array([guards[i].window if windowed else (0, guards[i].tokens) for i in live])
        kept = random.random(mask_shape) >= rate
        allowed = (positions >= windows[:, :1]) & (positions < windows[:, 1:])
        outputs = stream.step(allowed, (kept / (1 - rate)).astype(np.float32))
        for item, group, stop, attention in zip(live, *outputs, strict=True):
            frames[item].append(group)
            weights[item].append(attention[: guards[item].tokens])
            if ending := guards[item].update(int(attention.argmax()), stop > threshold):
                endings[item] = ending
        rows = [row for row, item in enumerate(live) if item not in endings]
        if 0 < len(rows) < len(live):
            stream.keep(rows)
        live = [live[row] for row in rows]
    mels = engine.refine([np.concatenate(groups) for groups in frames])
    return [Decoding(mel, np.stack(weights[i]), endings[i]) for i, mel in enumerate(mels)]
