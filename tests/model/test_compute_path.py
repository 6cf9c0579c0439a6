"""Compute paths and `tts benchmark` on a CPU. `test_gpu.py` has the rest."""

import inspect
import json
from dataclasses import replace

import pytest
import torch
from helpers import stored

from TTS import train
from TTS.config.load import parse, parse_config
from TTS.config.schema import Config, ModelConfig
from TTS.config.syntax import read_recipe
from TTS.diagnostics import run as benchmark_run
from TTS.errors import ConfigError
from TTS.model import paths, trials
from TTS.model.tacotron2 import Tacotron2
from TTS.model.tuned import attention_steps, parity
from TTS.model.tuned.products import OneDnnProducts
from TTS.system import onednn
from TTS.system.device import rank_device
from TTS.system.out_of_memory import is_out_of_memory
from TTS.tasks import timing
from TTS.tasks.tacotron.compute_path import choose_path


@pytest.fixture(autouse=True)
def _amd_with_wide_vectors(monkeypatch):
    """The ladder is that of an AMD processor with AVX-512, whatever this one is."""
    monkeypatch.setattr(paths, "processor_name", lambda: "AMD EPYC")
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")


@pytest.fixture
def faulty_onednn(monkeypatch):
    monkeypatch.setattr(OneDnnProducts, "matmul", lambda _, a, b: 1.1 * (a @ b))


def chosen(**keys):
    config = parse_config({"model_size": "tiny", "r": 2} | keys)
    return choose_path(Tacotron2(config.model, num_symbols=20, num_mels=20), config)


def path_of(run):
    return stored(run.path)["training"]["setting"]["compute path"]


def test_a_cpus_path_does_not_depend_on_timing(monkeypatch):
    monkeypatch.setattr(trials, "clock", None)
    assert chosen().name == "onednn"
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    assert chosen().name == "tuned"


def test_an_intel_processor_keeps_torchs_own_products(monkeypatch):
    monkeypatch.setattr(paths, "processor_name", lambda: "Intel(R) Xeon(R) Processor")
    assert chosen().name == "tuned"


@pytest.mark.config_key("compute_path")
def test_a_named_path_is_the_one_that_runs_or_is_refused():
    assert chosen(compute_path="plain") is paths.PLAIN
    assert chosen(compute_path="tuned") == paths.ComputePath("tuned")
    assert chosen(compute_path="graphs").runner.step_multiple > 1
    with pytest.raises(ConfigError, match='"triton", which does not run on cpu'):
        chosen(compute_path="triton")


def test_a_wrong_path_steps_down(faulty_onednn, caplog):
    assert chosen().name == "tuned"
    assert '"onednn" is not used: it differs from the plain path' in caplog.text


@pytest.mark.slow
def test_a_run_keeps_its_path_until_the_config_asks_for_another(config, monkeypatch):
    with monkeypatch.context() as older_machine:
        older_machine.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
        run = train(config(run_eval=False), max_steps=1)
    assert path_of(train(continue_path=run.path, max_steps=2)) == "tuned"
    for step, (asked, used) in enumerate([("plain", "plain"), ("auto", "onednn")], 3):
        overrides = {"compute_path": asked}
        assert path_of(train(continue_path=run.path, max_steps=step, overrides=overrides)) == used


@pytest.mark.parametrize("transposed", [False, True])
def test_onednn_multiplies_any_layout(transposed, monkeypatch):
    monkeypatch.setattr(onednn, "_MIN_MULTIPLICATIONS", 0)
    a = torch.randn(6, 9).T if transposed else torch.randn(9, 6)
    b = torch.randn(6, 7)[:, :4]
    torch.testing.assert_close(onednn.matmul(a, b), a @ b)
    stack = torch.stack([b, -b])
    torch.testing.assert_close(onednn.matmul(a.expand(2, -1, -1), stack), a @ stack)


def test_a_shortage_is_told_from_other_errors():
    with pytest.raises(RuntimeError) as raised:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(raised.value)
    assert is_out_of_memory(RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED"))
    assert not is_out_of_memory(RuntimeError("CUDA error: an illegal memory access"))


def test_the_check_finds_a_missing_gradient_through_the_previous_attention_weights(monkeypatch):
    model = Tacotron2(ModelConfig(model_size="small", r=2), num_symbols=20, num_mels=80)
    check = trials.Trials(model, "tf32")
    check.shapes = parity.THOROUGH[1:]  # as on a GPU
    assert check.run("tuned").error < 1e-3

    source, faulty = inspect.getsource(attention_steps.backward_steps), dict(vars(attention_steps))
    assert ".add_(d_previous)" in source
    exec(source.replace(".add_(d_previous)", ""), faulty)
    code = faulty["backward_steps"].__code__
    monkeypatch.setattr(attention_steps.backward_steps, "__code__", code)
    trial = check.run("tuned")
    assert trial.wrong and trial.error > max(parity.TOLERANCES.values())


def test_an_apple_gpu_is_opt_in_and_takes_one_rank(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert rank_device("auto", 0, 1).type == "cpu"
    assert rank_device("mps", 0, 1).type == "mps" and "never been run" in caplog.text
    with pytest.raises(ConfigError, match="one rank"):
        rank_device("mps", 0, 2)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    with pytest.raises(ConfigError, match="no Apple GPU"):
        rank_device("mps", 0, 1)


@pytest.fixture
def short_benchmark(monkeypatch):
    monkeypatch.setattr(timing, "ELSEWHERE", replace(timing.ELSEWHERE, tokens=5, frames=8))
    monkeypatch.setattr(benchmark_run, "_ROW_SECONDS", 0)
    return ["benchmark", "--device", "cpu", "--model_size", "tiny", "--batch_size", 2]


@pytest.mark.slow
def test_the_benchmark_times_each_path_and_two_ranks(cli, short_benchmark, monkeypatch):
    monkeypatch.setattr(benchmark_run, "usable_cores", lambda: 2)
    output = cli(*short_benchmark).out
    rows = json.loads(output.splitlines()[-1])["rows"]
    assert {row["path"] for row in rows} == {"onednn", "tuned", "plain"}
    assert rows[-1]["ranks"] == 2
    for row in rows:
        assert row["frames_per_second"] > 0 and f"{row['frames_per_second']:,}" in output


def test_the_benchmark_reports_a_wrong_path(cli, short_benchmark, faulty_onednn, monkeypatch):
    monkeypatch.setattr(benchmark_run, "usable_cores", lambda: 1)
    first, *_, last = json.loads(cli(*short_benchmark, "--json", status=1).out)["rows"]
    assert first["wrong"] and first["frames_per_second"] is None
    assert last["frames_per_second"] > 0
    assert "batch_size" in cli("benchmark", "--batch_size", 0, status=2).err


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_rounding_does_not_cost_the_small_recipe_its_tuned_path(precision):
    config = parse(Config, read_recipe("small")).config
    model = Tacotron2(config.model, num_symbols=130, num_mels=80)
    assert trials.Trials(model, precision).run("tuned").problem is None
