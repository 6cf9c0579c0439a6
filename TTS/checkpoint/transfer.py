"""Carrying weights into a model with other symbols, speakers, widths or r."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch.nn.functional as F
from torch import Tensor

from TTS.checkpoint.envelope import Weights
from TTS.checkpoint.spec import VoiceSpec
from TTS.config.schema import Widths
from TTS.errors import CheckpointError, ConfigError
from TTS.model.tacotron2 import TRAINING_ONLY


class Transfer(NamedTuple):
    """The weights for the new model. Both lists are empty if all were copied as they were."""

    weights: Weights
    row_changes: list[str]  # symbols and speakers that were added or reordered
    layer_changes: list[str]  # layers that were resized, dropped or started anew


def _rows_by_name(
    new: Tensor, old: Tensor, new_names: Sequence[object], old_names: Sequence[object]
) -> list[object]:
    """Copy the rows that both have, and return the names of the others."""
    position = {name: row for row, name in enumerate(old_names)}
    for row, name in enumerate(new_names):
        if name in position:
            new[row] = old[position[name]]
    return [name for name in new_names if name not in position]


def _symbol_names(spec: VoiceSpec) -> list[object]:
    marks = spec.config.text.mark_count
    return [*range(marks), *spec.symbols[marks:]]  # the marks go by position


def _speaker_names(spec: VoiceSpec, other: VoiceSpec) -> list[object]:
    """Without a reader's prefix where the other lacks it, as checkpoints of 2020 do."""
    bare = [re.sub(r"^(MCV|LTTS|VCTK)_", "", name) for name in spec.speakers]
    return [b if b in other.speakers else n for n, b in zip(spec.speakers, bare, strict=True)]


def _reads_memory(name: str) -> bool:
    """The memory comes last in these weights' inputs, so what joins it adds columns."""
    return name.endswith(("_rnn.weight_ih", "attention.key.weight", "projection.weight"))


def _without_speakers(spec: VoiceSpec) -> Widths:
    return spec.config.model.widths._replace(speaker_embedding_dim=0)


def transfer(
    old: Weights, source: VoiceSpec, fresh: Weights, target: VoiceSpec, patterns: Sequence[str] = ()
) -> Transfer:
    """`fresh` supplies what `old` cannot, and the names that hold one of `patterns`."""
    for pattern in patterns:
        if not any(pattern in name for name in fresh):
            known = sorted({".".join(name.split(".")[:-1][:2]) for name in fresh})
            raise ConfigError(f"reinit_layers: no weight has {pattern!r}. Use {', '.join(known)}.")
    symbol_rows = ("symbols", _symbol_names(target), _symbol_names(source))
    named_rows = {
        "embedding.weight": symbol_rows,
        "listener.symbols.weight": symbol_rows,
        "listener.symbols.bias": symbol_rows,
        "speaker_embedding.weight": (
            "speakers",
            _speaker_names(target, source),
            _speaker_names(source, target),
        ),
    }
    old_r, new_r = source.config.model.r, target.config.model.r
    same_frames = source.config.audio.num_mels == target.config.audio.num_mels and (
        source.config.model.widths.decoder_rnn_dim == target.config.model.widths.decoder_rnn_dim
    )
    # A voice without speakers or styles can gain them: their columns start at zero.
    # One that loses its speakers speaks with a vector of zeros, which lies among them all.
    same_widths = _without_speakers(source) == _without_speakers(target)
    may_widen = same_widths and not (source.speakers or source.config.model.use_gst)
    keeps_styles = source.config.model.use_gst == target.config.model.use_gst
    may_narrow = same_widths and keeps_styles and source.speakers and not target.speakers
    weights, row_changes, layer_changes = {}, [], []
    anew, unfit, widened, narrowed = (list[str]() for _ in range(4))  # names of weights
    for name, initial in fresh.items():
        weights[name] = new = initial.detach().cpu().clone()
        tensor = old.get(name)
        if tensor is not None and _reads_memory(name):
            more_columns = new.shape[1] - tensor.shape[1]
            if (may_widen and more_columns > 0) or (may_narrow and more_columns < 0):
                tensor = F.pad(tensor, (0, more_columns))
                (widened if more_columns > 0 else narrowed).append(name)
        if any(pattern in name for pattern in patterns):
            anew.append(name)
        elif tensor is None:
            unfit.append(name)
        elif name in named_rows and tensor.shape[1:] == new.shape[1:]:
            kind, new_names, old_names = named_rows[name]
            if new_names == old_names:
                new.copy_(tensor)
            elif added := _rows_by_name(new, tensor, new_names, old_names):
                row_changes.append(f"new {kind}: {' '.join(map(repr, added))}")
            else:
                row_changes.append(f"{kind} were matched by name")
        elif tensor.shape == new.shape:
            new.copy_(tensor)
        elif (
            same_frames
            and name.startswith("decoder.projection")
            and tensor.shape[1:] == new.shape[1:]
        ):
            frames = tensor.unflatten(0, (old_r, -1))  # further frames start as the last one
            new.copy_(frames[[min(i, old_r - 1) for i in range(new_r)]].flatten(0, 1))
        elif same_frames and name == "decoder.stopnet.weight":
            shared = min(new.shape[1], tensor.shape[1])
            new.zero_()[:, :shared] = tensor[:, :shared]
        else:
            unfit.append(name)
    sizes = {name: t.numel() for name, t in fresh.items() if not name.startswith(TRAINING_ONLY)}
    if sum(sizes.get(name, 0) for name in unfit) > sum(sizes.values()) / 2:
        raise CheckpointError(
            f"Most weights do not fit: the checkpoint's model_size is "
            f"{source.config.model.model_size!r}. Give the config the same size and widths."
        )
    if old_r != new_r:
        layer_changes.append(f"the output layer was resized from r = {old_r} to {new_r}")
    for label, names in (
        ("widened for speakers or styles", widened),
        ("narrowed to one speaker", narrowed),
        ("started anew by reinit_layers", anew),
        ("started anew, being absent or of another shape", unfit),
        ("not used", [name for name in old if name not in fresh]),
    ):
        if names:
            layers = dict.fromkeys(name.rpartition(".")[0] for name in names)
            layer_changes.append(f"{label}: {', '.join(layers)}")
    return Transfer(weights, list(dict.fromkeys(row_changes)), layer_changes)
