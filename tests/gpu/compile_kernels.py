"""Compiles the Triton kernels for real cards without one, and prints what each needs as JSON.

    python tests/gpu/compile_kernels.py 75:fp16 80:bf16 90:fp32

The standard decoder makes its usual launches, which Triton is told only to compile.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import torch
import triton
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import JITFunction

from TTS.config.schema import ModelConfig
from TTS.model.decoder import Decoder
from TTS.model.padding import Padding
from TTS.model.tuned.chunks import Runner
from TTS.model.tuned.kernels import triton_kernels
from TTS.system.precision import autocast

CPU = torch.device("cpu")


def compiled_kernels(decoder, capability, precision):
    driver = SimpleNamespace(
        get_current_device=lambda: capability,  # Triton keeps compiled code by device.
        get_current_stream=lambda _: 0,
        get_current_target=lambda: GPUTarget("cuda", capability, 32),
    )
    triton.runtime.driver.set_active(driver)
    compiled, run = set(), JITFunction.run

    def compile_only(kernel, *args, **kwargs):
        compiled.add(run(kernel, *args, **kwargs | {"warmup": True}))

    values, mask = torch.randn(2, 64, 512), torch.ones(2, 64, dtype=torch.bool)
    mels, frames = torch.randn(2, 2, 80), Padding(torch.tensor([2, 2]), 2, CPU)
    with mock.patch.object(JITFunction, "run", compile_only):
        with autocast(precision, CPU):
            memory = decoder.attention.remember(values, mask)
            decoded = decoder(memory, mels, frames, 1, tuned=True, runner=Runner(triton_kernels()))
        decoded.frames.sum().backward()
    return compiled


def needs(kernel):
    inspector = Path(triton.__file__).parent / "backends/nvidia/bin/cuobjdump"
    with tempfile.NamedTemporaryFile() as binary:
        binary.write(kernel.asm["cubin"])
        binary.flush()
        usage = subprocess.check_output([inspector, "-res-usage", binary.name], text=True)
    return {
        "name": kernel.name,
        "shared_bytes": kernel.metadata.shared,
        "registers": int(re.search(r"REG:(\d+)", usage)[1]),
        "spilled_bytes": int(re.search(r"STACK:(\d+)", usage)[1]),
        "rounds_to_tf32": ".tf32" in kernel.asm["ptx"],
    }


def main():
    decoder, report = Decoder(ModelConfig(r=1), memory_dim=512, num_mels=80), {}
    for target in sys.argv[1:]:
        capability, precision = target.split(":")
        kernels = compiled_kernels(decoder, int(capability), precision)
        report[target] = [needs(kernel) for kernel in kernels]
    print(json.dumps(report))


if __name__ == "__main__":
    main()
