"""All that can be checked of the GPU code without a GPU. The checks themselves are in `gpu/`."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import torch
from helpers import ROOT

pytestmark = pytest.mark.slow
needs_triton = pytest.mark.skipif(
    not find_spec("triton"), reason="needs `pip install --no-deps triton`"
)
needs_stand_in = pytest.mark.skipif(
    sys.platform != "linux"
    or not torch.__version__.startswith("2.13.")
    or bool(torch.version.cuda),
    reason="the stand-in uses private parts of torch 2.13's CPU wheel for Linux",
)


def python(*arguments, **variables):
    env = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    done = subprocess.run(
        [sys.executable, *arguments], cwd=ROOT, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@needs_stand_in
@pytest.mark.parametrize("checks", ["check_runs.py", "check_ladder.py"])
def test_on_the_stand_in(checks):
    python("-m", "pytest", "-q", f"tests/gpu/{checks}")


@needs_triton
def test_triton_kernels_in_the_interpreter():
    python("-m", "pytest", "-q", "tests/gpu/check_kernels.py")


@needs_triton
def test_triton_kernels_compile_and_fit_on_real_cards(tmp_path):
    targets = ["75:fp16", "80:fp32", "90:bf16"]
    output = python("tests/gpu/compile_kernels.py", *targets, TRITON_CACHE_DIR=str(tmp_path))
    for target in targets:
        kernels = json.loads(output)[target]
        assert len({kernel["name"] for kernel in kernels}) == 6
        for kernel in kernels:
            assert kernel["shared_bytes"] <= 48 * 1024, kernel
            assert not kernel["rounds_to_tf32"], kernel
