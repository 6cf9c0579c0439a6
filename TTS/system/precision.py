"""The number formats that a device computes in, and the contexts that use them."""

import logging
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import torch

from TTS.errors import ConfigError

log = logging.getLogger(__name__)

HALF_TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16}
_AMPERE = (8, 0)  # the first NVIDIA cards with TF32 and bf16


def cpu_has_bf16() -> bool:
    """True on AMD's processors from Zen 4, and on Intel's Xeons from Cooper Lake."""
    ask = getattr(torch.cpu, "_is_avx512_bf16_supported", None)  # It is private to torch.
    return ask is not None and ask()


def native_precisions(device: torch.device) -> list[str]:
    """The values of `precision` for which `device` has instructions."""
    if device.type == "cuda":
        if torch.version.hip is None and torch.cuda.get_device_capability(device) >= _AMPERE:
            return ["fp32", "tf32", "bf16", "fp16"]
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return ["fp32", "bf16", "fp16"] if has_bf16 else ["fp32", "fp16"]
    if device.type == "cpu" and cpu_has_bf16():
        return ["fp32", "bf16"]
    return ["fp32"]


def check_precision(precision: str, device: torch.device) -> None:
    """Refuse a half precision that a GPU lacks. A CPU may emulate one, which tests rely on."""
    if precision in native_precisions(device):
        return
    if precision == "tf32":
        log.info('precision is "tf32", which this device lacks, so it computes in fp32.')
    elif device.type == "cpu":
        log.info("This processor has no %s instructions, so fp32 would be faster.", precision)
    else:
        usable = " or ".join(f'"{name}"' for name in native_precisions(device))
        raise ConfigError(
            f'precision is "{precision}", which this GPU would have to emulate. Use {usable}.'
        )


def autocast(precision: str, device: torch.device) -> AbstractContextManager[Any]:
    """The context for a forward pass."""
    dtype = HALF_TYPES.get(precision)
    return torch.autocast(device.type, dtype) if dtype else nullcontext()


@contextmanager
def matrix_precision(precision: str) -> Iterator[None]:
    """The context for a whole run: a GPU's fp32 products round to TF32 unless fp32 is asked for."""
    before = torch.backends.cuda.matmul.allow_tf32
    torch.backends.cuda.matmul.allow_tf32 = precision != "fp32"
    try:
        yield
    finally:
        torch.backends.cuda.matmul.allow_tf32 = before


@contextmanager
def full_precision() -> Iterator[None]:
    """No TF32 at all. cuDNN uses it for convolutions and LSTMs even in a run in fp32."""
    before = torch.backends.cudnn.allow_tf32
    torch.backends.cudnn.allow_tf32 = False
    try:
        with matrix_precision("fp32"):
            yield
    finally:
        torch.backends.cudnn.allow_tf32 = before
