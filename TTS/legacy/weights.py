"""The names that Mozilla TTS gave Tacotron2's weights, mapped to ours. Shapes are the same."""

import re
from collections.abc import Mapping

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
