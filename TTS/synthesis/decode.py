"""Free-running decoding of a batch of token sequences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from TTS.model.padding import Padding
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned.dropout import dropout_mask

# "attention" is how a model without a stopnet ends, and "overrun" the same when it has one.
Ending = Literal["stopnet", "attention", "overrun", "limit"]

_END_TOKENS = 5  # attention this close to the last token has reached the end
_PATIENCE = 14  # the time of this many tokens on those last ones is enough


@dataclass(frozen=True)
class Decoding:
    mel: np.ndarray  # (T, M), normalised
    alignment: np.ndarray  # (S, L)
    ending: Ending

    @property
    def stopped(self) -> bool:
        return self.ending in ("stopnet", "attention")


def step_limit(tokens: int, frames_per_token: float, r: int) -> int:
    """Two and a half times the expected length, and room for a slow single word."""
    return int((2.5 * tokens + 10) * frames_per_token / r) + 2


@dataclass
class _Stop:
    """Decides when one item ends.

    Guarded, the stopnet is not believed before attention has reached the end of the text, and is
    not waited for long after that.
    """

    tokens: int
    limit: int
    patience: int
    has_stopnet: bool
    guarded: bool
    steps: int = 0
    steps_at_end: int = 0

    def update(self, peak: int, says_stop: bool) -> Ending | None:
        guarded = self.guarded or not self.has_stopnet
        self.steps += 1
        self.steps_at_end += self.steps_at_end > 0 or peak >= self.tokens - _END_TOKENS
        if self.has_stopnet and says_stop and self.steps > 1 and (self.steps_at_end or not guarded):
            return "stopnet"
        if guarded and self.steps_at_end >= self.patience and self.steps > self.limit / 6:
            return "overrun" if self.has_stopnet else "attention"
        return "limit" if self.steps >= self.limit else None


@torch.inference_mode()
def decode(
    model: Tacotron2,
    sequences: Sequence[Sequence[int]],
    *,
    r: int,
    frames_per_token: float,
    speakers: Sequence[int],
    seed: int = 0,
    guarded: bool = True,
) -> list[Decoding]:
    """An item's result does not depend on the rest of the batch, or on global random state."""
    device, config, decoder = model.embedding.weight.device, model.config, model.decoder
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    tokens = pad_sequence([torch.tensor(s) for s in sequences], batch_first=True).to(device)
    memory = model.encode(tokens, lengths, torch.tensor(speakers, device=device))
    generator = torch.Generator(device).manual_seed(seed)
    dropout = decoder.prenet.dropout if config.prenet_dropout_at_inference else 0.0
    mask_shape = (2, 1, config.widths.prenet_dim)
    patience = max(2, round(_PATIENCE * frames_per_token / r))
    stops = [
        _Stop(len(s), step_limit(len(s), frames_per_token, r), patience, config.stopnet, guarded)
        for s in sequences
    ]

    state = decoder.start(memory)
    frame = memory.values.new_zeros(len(sequences), decoder.num_mels)
    groups, alignment = [], []
    endings: dict[int, tuple[int, Ending]] = {}
    while len(endings) < len(sequences):
        masks = dropout_mask(mask_shape, dropout, device, generator) if dropout else None
        output, stop, state = decoder.step(decoder.prenet(frame, masks), memory, state)
        groups.append(output[:, : r * decoder.num_mels].unflatten(1, (r, -1)))
        alignment.append(state.attention[0])
        frame = groups[-1][:, -1]
        says_stop = (stop.sigmoid() > config.stop_threshold).tolist()
        for item, peak in enumerate(alignment[-1].argmax(1).tolist()):
            if ending := stops[item].update(peak, says_stop[item]):
                endings.setdefault(item, (len(groups), ending))
    return _finish(model, torch.cat(groups, 1), torch.stack(alignment, 1), lengths, endings, r)


def _finish(
    model: Tacotron2,
    frames: Tensor,
    alignment: Tensor,
    tokens: Tensor,
    endings: dict[int, tuple[int, Ending]],
    r: int,
) -> list[Decoding]:
    ordered = [endings[item] for item in range(len(endings))]
    lengths = torch.tensor([steps * r for steps, _ in ordered])
    mels = model.refine(frames, Padding(lengths, frames.shape[1], frames.device)).cpu()
    return [
        Decoding(
            mels[i, : steps * r].numpy(), alignment[i, :steps, : tokens[i]].cpu().numpy(), ending
        )
        for i, (steps, ending) in enumerate(ordered)
    ]
