"""Kokoro's last stage, the waveform generator, run by torch on the weights of its ONNX graph.

It is nine tenths of Kokoro's work, and ONNX Runtime has no bf16 for it. What comes before stays in
fp32, since the phase of its harmonic source is a long sum.
"""

import onnx
import torch
import torch.nn.functional as F
from torch import Tensor

_NODES, _WEIGHTS = "/decoder/decoder/generator/", "decoder.decoder.generator."
# The values of the graph that the generator reads: features, the source's spectrum, and the style.
INPUTS = (
    "/decoder/decoder/decode.3/Div_4_output_0",
    f"{_NODES}Concat_3_output_0",
    "/decoder/Slice_output_0",
)
_STAGES, _BLOCKS_IN_A_STAGE, _LAYERS_IN_A_BLOCK = 2, 3, 3
_FFT_SIZE, _HOP = 20, 5


class Generator:
    """Signals are (1, channels, 1, time) with channels last, for which torch has fast kernels."""

    def __init__(self, graph: onnx.GraphProto, dtype: torch.dtype) -> None:
        self._dtype = dtype
        self._nodes = {node.name: node for node in graph.node if node.name.startswith(_NODES)}
        used = {name for node in self._nodes.values() for name in node.input}
        self._weights = {
            weight.name: torch.tensor(onnx.numpy_helper.to_array(weight))
            for weight in graph.initializer
            if weight.name in used
        }

    @torch.inference_mode()
    def __call__(self, features: Tensor, source: Tensor, style: Tensor) -> Tensor:
        x, source = self._as_signal(features), self._as_signal(source)
        for stage in range(_STAGES):
            x = self._convolve(f"ups.{stage}/ConvTranspose", F.leaky_relu(x, 0.1))
            if stage == _STAGES - 1:
                x = torch.cat([x[..., 1:2], x], 3)
            excitation = self._convolve(f"noise_convs.{stage}/Conv", source)
            x = x + self._block(f"noise_res.{stage}", excitation, style)
            numbers = range(stage * _BLOCKS_IN_A_STAGE, (stage + 1) * _BLOCKS_IN_A_STAGE)
            first, second, third = (self._block(f"resblocks.{n}", x, style) for n in numbers)
            x = (first + second + third) / _BLOCKS_IN_A_STAGE
        output = self._convolve("conv_post/Conv", F.leaky_relu(x).float())
        log_magnitude, phase = output[0, :, 0].chunk(2)
        spectrum = torch.polar(log_magnitude.exp(), phase.sin())
        return torch.istft(spectrum, _FFT_SIZE, _HOP, window=torch.hann_window(_FFT_SIZE))

    def _block(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        for layer in range(_LAYERS_IN_A_BLOCK):
            change = x
            for half in (1, 2):
                change = self._styled(f"{name}.adain{half}.{layer}", change, style)
                alpha = self._weights[f"{_WEIGHTS}{name}.alpha{half}.{layer}"][..., None]
                sine = (change * alpha.to(self._dtype)).sin_()
                change.addcmul_(sine.mul_(sine), (1 / alpha).to(self._dtype))  # the Snake function
                change = self._convolve(f"{name}/convs{half}.{layer}/Conv", change)
            x = change.add_(x)
        return x

    def _styled(self, name: str, x: Tensor, style: Tensor) -> Tensor:
        """Adaptive instance normalisation."""
        weight, bias = (self._weights[f"{_WEIGHTS}{name}.fc.{part}"] for part in ("weight", "bias"))
        gain, shift = F.linear(style, weight, bias)[0].chunk(2)
        return F.batch_norm(x, None, None, 1 + gain, shift, training=True)

    def _convolve(self, name: str, x: Tensor) -> Tensor:
        node = self._nodes[_NODES + name]
        weight, bias = (self._weights[part].to(x.dtype) for part in node.input[1:])
        given = {option.name: option.ints[0] for option in node.attribute if option.ints}
        convolve = F.conv2d if node.op_type == "Conv" else F.conv_transpose2d
        return convolve(
            x,
            weight[:, :, None],
            bias,
            stride=(1, given["strides"]),
            padding=(0, given["pads"]),
            dilation=(1, given["dilations"]),
        )

    def _as_signal(self, values: Tensor) -> Tensor:
        return values[:, :, None].to(self._dtype, memory_format=torch.channels_last)
