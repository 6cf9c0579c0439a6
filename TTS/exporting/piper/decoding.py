"""Guarded decoding with retries, as loops of the graph.

These are the rules of `Guard`, `decode`, `score_alignment` and `Voice`, said in tensors. The tests
hold the two forms to the same speech.
"""

import math

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from TTS.checkpoint.spec import VoiceSpec
from TTS.exporting import tracing
from TTS.exporting.piper.wiring import OnnxGraph, Results
from TTS.model.attention import Memory
from TTS.model.tacotron2 import Tacotron2
from TTS.synthesis import alignment, guard
from TTS.synthesis.decode import attempts, speaking_dropout, stop_logit
from TTS.synthesis.torch_engine import TorchEngine

_GUARD = ("steps", "steps_at_end", "furthest", "stalled")
_MORE_THAN_ANY_FAULTS = 4


class DecoderLoops:
    """Adds to a graph what makes a normalised `mel` (T, M) of its `tokens` and `speaker`.

    It also makes `accent`, the frame at which attention reaches `accent_token`.
    """

    def __init__(self, model: Tacotron2, spec: VoiceSpec, r: int, most_tokens: int) -> None:
        self._model, self._config, self._r = model, spec.config.model, r
        self._steps_per_token = spec.frames_per_token / r
        limits = [guard.step_limit(n, self._steps_per_token) for n in range(most_tokens + 1)]
        self._step_limits = torch.tensor(limits)
        self._style = torch.zeros(1, self._config.gst.gst_embedding_dim)
        if model.style is not None:
            self._style = torch.tensor(TorchEngine(model).styles()[:1])
        # Piper has no seed to give, so the prenet's dropout is always that of our seed 0.
        self._dropout = speaking_dropout(self._config)
        shape = (limits[-1], 2, 1, self._config.widths.prenet_dim)
        draws = [np.random.default_rng([0, n]).random(shape) for n in range(attempts(self._config))]
        self._kept = torch.from_numpy(np.stack(draws) >= self._dropout)

    def add_to(self, graph: OnnxGraph, *, int8: bool) -> None:
        graph.run(self._encode, self._model)
        carried = ["attempt", "faults", "mel", "accent"]
        with graph.loop(while_true="tries_again", carried=carried) as attempt:
            attempt.run(self._begin_attempt)
            with attempt.loop(
                while_true="goes_on",
                carried=["state", "has_stopped", *_GUARD],
                stacked=["frames", "peak", "lag"],
            ) as step:
                step.run(self._window)
                step.run(self._step, self._model, tracing.quantized if int8 else None)
                step.run(self._update_guard)
            attempt.run(self._keep_better)
        if self._model.postnet is not None:
            graph.run(lambda mel: {"mel": tracing.refine(self._model, mel[None])[0]}, self._model)

    def _encode(self, tokens: Tensor, speaker: Tensor) -> Results:
        values, keys, state = tracing.encode(self._model, tokens, speaker, self._style)
        length = torch.ones_like(tokens).sum()
        return {
            "values": values,
            "keys": keys,
            "state": state,
            "length": length,
            "positions": torch.arange(tokens.shape[1]),
            "step_limit": self._step_limits[length],
            "attempt": torch.tensor(0),
            "tries_again": torch.tensor(True),
            "faults": torch.tensor(_MORE_THAN_ANY_FAULTS),
            "mel": torch.zeros(30, self._model.decoder.num_mels),  # the first attempt replaces it
            "accent": torch.tensor(0),
        }

    def _begin_attempt(self, attempt: Tensor) -> Results:
        windows = torch.tensor([guard.WINDOW, guard.STRICT_WINDOW, guard.WINDOW])
        masks = self._kept[attempt].float() / (1 - self._dropout)
        return {
            "behind": windows[attempt, 0],
            "ahead": windows[attempt, 1] + math.ceil(1 / self._steps_per_token),
            "dropouts": masks,
            "steps": torch.tensor(0),
            "steps_at_end": torch.tensor(0),
            "furthest": torch.tensor(0),
            "stalled": torch.tensor(0.0),
            "has_stopped": torch.tensor(False),
            "goes_on": torch.tensor(True),
        }

    def _window(
        self,
        positions: Tensor,
        length: Tensor,
        behind: Tensor,
        ahead: Tensor,
        furthest: Tensor,
        stalled: Tensor,
    ) -> Results:
        is_stuck = stalled >= guard.STALL * self._steps_per_token
        first = furthest - torch.where(is_stuck, -1, behind)
        first = torch.minimum(first, length - guard.END_TOKENS)
        allowed = (positions >= first) & (positions <= furthest + ahead)
        if self._config.attention_type == "graves":
            allowed = positions >= 0
        return {"allowed": allowed[None], "is_stuck": is_stuck}

    def _step(
        self,
        values: Tensor,
        keys: Tensor,
        allowed: Tensor,
        dropouts: Tensor,
        steps: Tensor,
        state: tuple[Tensor, ...],
    ) -> Results:
        memory = Memory(values, keys, allowed)
        frames, stop, weights, state = tracing.decode_step(
            self._model, self._r, memory, dropouts[steps], state
        )
        return {"frames": frames, "stop": stop[0], "peak": weights[0].argmax(0), "state": state}

    def _update_guard(
        self,
        peak: Tensor,
        stop: Tensor,
        is_stuck: Tensor,
        length: Tensor,
        step_limit: Tensor,
        steps: Tensor,
        steps_at_end: Tensor,
        furthest: Tensor,
        stalled: Tensor,
    ) -> Results:
        pace, steps = self._steps_per_token, steps + 1
        after_move = is_stuck.float() * ((guard.STALL - 1) * pace)
        stalled = torch.where(peak <= furthest, stalled + 1, after_move)
        furthest = torch.maximum(furthest, peak)
        steps_at_end = steps_at_end + (furthest >= length - guard.END_TOKENS).long()
        has_waited = steps_at_end >= math.ceil(max(2, guard.PATIENCE * pace))
        has_stopped = has_overrun = has_waited & (6 * steps > step_limit)
        if self._config.stopnet:
            has_stopped = (stop > stop_logit(self._config)) & (steps > 1) & (steps_at_end > 0)
        return {
            "steps": steps,
            "steps_at_end": steps_at_end,
            "furthest": furthest,
            "stalled": stalled,
            "lag": furthest - peak,
            "has_stopped": has_stopped,
            "goes_on": ~(has_stopped | has_overrun) & (steps < step_limit),
        }

    def _keep_better(
        self,
        frames: Tensor,  # (S, 1, r, M)
        peak: Tensor,  # (S,), as is the lag of each peak behind the furthest one so far
        lag: Tensor,
        has_stopped: Tensor,
        positions: Tensor,
        attempt: Tensor,
        faults: Tensor,
        mel: Tensor,
        accent_token: Tensor,
        accent: Tensor,
    ) -> Results:
        is_unread = ((positions - peak[:, None]).abs() <= alignment.NEAR).long().sum(0) == 0
        skips, repeats = _has_run(is_unread, alignment.SKIP), _has_run(lag > alignment.BACK, 2)
        found = (~has_stopped).long() + skips.long() + repeats.long()
        # The two mels differ in length, so the choice between them is a choice of rows.
        both = torch.cat([mel, frames.reshape(-1, self._model.decoder.num_mels)])
        is_new = torch.arange(both.shape[0]) >= mel.shape[0]
        new_accent = self._r * (peak + lag < accent_token).long().sum()
        return {
            "mel": both[is_new == (found < faults)],
            "accent": torch.where(found < faults, new_accent, accent),
            "faults": torch.minimum(found, faults),
            "attempt": attempt + 1,
            "tries_again": (found > 0) & (attempt + 1 < attempts(self._config)),
        }


def _has_run(flags: Tensor, length: int) -> Tensor:
    """Whether `length` flags in a row are set."""
    counts = F.pad(flags.float(), (length, 0)).cumsum(0)
    return (counts[length:] - counts[:-length]).max() >= length
