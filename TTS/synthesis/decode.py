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

Ending = Literal["stopnet", "attention", "limit"]

END_TOKENS = 3  # attention this close to the last token has reached the end


@dataclass(frozen=True)
class Decoding:
    mel: np.ndarray  # (T, M), normalised
    alignment: np.ndarray  # (S, L)
    ending: Ending


def step_limit(tokens: int, frames_per_token: float, r: int) -> int:
    """Two and a half times the expected length, and room for a slow single word."""
    return int((2.5 * tokens + 10) * frames_per_token / r) + 2


@torch.inference_mode()
def decode(
    model: Tacotron2,
    sequences: Sequence[Sequence[int]],
    *,
    r: int,
    frames_per_token: float,
    speakers: Sequence[int],
    seed: int = 0,
) -> list[Decoding]:
    """An item's result does not depend on the rest of the batch, or on global random state."""
    device, config, decoder = model.embedding.weight.device, model.config, model.decoder
    lengths = torch.tensor([len(sequence) for sequence in sequences])
    tokens = pad_sequence([torch.tensor(s) for s in sequences], batch_first=True).to(device)
    memory = model.encode(tokens, lengths, torch.tensor(speakers, device=device))
    limits = [step_limit(len(sequence), frames_per_token, r) for sequence in sequences]
    generator = torch.Generator(device).manual_seed(seed)
    dropout = decoder.prenet.dropout if config.prenet_dropout_at_inference else 0.0
    mask_shape = (2, 1, config.widths.prenet_dim)
    patience = max(2, round(4 * frames_per_token / r))  # steps on the last tokens

    state = decoder.start(memory)
    frame = memory.values.new_zeros(len(sequences), decoder.num_mels)
    groups, alignment = [], []
    endings: dict[int, tuple[int, Ending]] = {}
    at_end = [0] * len(sequences)
    while len(endings) < len(sequences):
        masks = dropout_mask(mask_shape, dropout, device, generator) if dropout else None
        output, stop, state = decoder.step(decoder.prenet(frame, masks), memory, state)
        groups.append(output[:, : r * decoder.num_mels].unflatten(1, (r, -1)))
        alignment.append(state.attention[0])
        frame, steps = groups[-1][:, -1], len(groups)
        stopping = (stop.sigmoid() > config.stop_threshold).tolist()
        for item, peak in enumerate(alignment[-1].argmax(1).tolist()):
            at_end[item] += peak >= len(sequences[item]) - END_TOKENS
            if config.stopnet and stopping[item] and steps > 1:
                endings.setdefault(item, (steps, "stopnet"))
            elif not config.stopnet and at_end[item] >= patience:
                endings.setdefault(item, (steps, "attention"))
            elif steps >= limits[item]:
                endings.setdefault(item, (steps, "limit"))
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
        Decoding(mels[i, : steps * r].numpy(), alignment[i, :steps, : tokens[i]].cpu().numpy(), ending)
        for i, (steps, ending) in enumerate(ordered)
    ]
