"""Mozilla TTS's names for Tacotron2's weights, mapped to ours, and what their shapes tell."""

import re
from collections.abc import Mapping

import torch
from torch import Tensor

_RENAMES = (
    (r"^encoder\.convolutions\.", "encoder.stack.convolutions."),
    (r"convolutions\.(\d+)\.convolution1d", r"convs.\1"),
    (r"convolutions\.(\d+)\.batch_normalization", r"norms.\1"),
    (r"linear_layers\.(\d+)\.batch_normalization", r"norms.\1"),
    (r"linear_layers\.", "layers."),
    (r"\.linear_layer\.", "."),
    (r"linear_projection", "projection"),
    (r"stopnet\.1", "stopnet"),
    (r"attention\.query_layer", "attention.query"),
    (r"attention\.inputs_layer", "attention.key"),
    (r"attention\.v\.", "attention.score."),
    (r"attention\.ta\.", "attention.agent."),
    (r"location_layer\.location_conv1d", "location_conv"),
    (r"location_layer\.location_dense", "location_dense"),
    (r"N_a\.0", "hidden"),
    (r"N_a\.2", "mixture"),
    (r"key_layer", "filters"),
    (r"static_filter_conv", "static_conv"),
    (r"(static|dynamic)_filter_layer", r"\1_dense"),
    (r"^gst_layer\.(encoder|style_token_layer)\.", "style."),
    (r"^style\.bns", "style.norms"),
    (r"^style\.style_tokens", "style.tokens"),
    (r"^style\.attention\.W_", "style."),
)


def rename(key: str) -> str:
    for pattern, replacement in _RENAMES:
        key = re.sub(pattern, replacement, key)
    return key


def convert_state_dict(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {rename(key): tensor for key, tensor in state.items()}


def joined_width(weights: Mapping[str, Tensor]) -> int | None:
    """How much wider the decoder's memory is than the encoder's output. None if one is missing.

    Until mid-2020 speaker and style vectors were added to that output, which leaves 0.
    """
    try:
        encoder_dim = 2 * weights["encoder.lstm.weight_hh_l0"].shape[1]
        decoder_dim = weights["decoder.decoder_rnn.weight_hh"].shape[1]
        return weights["decoder.projection.weight"].shape[1] - decoder_dim - encoder_dim
    except (KeyError, IndexError):
        return None


def with_style_joined(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The same function for a model whose style vector was added, as ours is joined.

    Each layer that reads the memory is linear in it, and W(memory + style) = [W W][memory; style].
    """
    width = len(weights["style.query.weight"])
    joined = dict(weights)
    for name, tensor in weights.items():
        if name.endswith(("_rnn.weight_ih", "attention.key.weight", "projection.weight")):
            joined[name] = torch.cat([tensor, tensor[:, -width:]], 1)  # the memory comes last
        elif name.endswith("attention.agent.weight"):
            joined[name] = torch.cat([tensor[:, :width], tensor], 1)  # here it comes first
    return joined
