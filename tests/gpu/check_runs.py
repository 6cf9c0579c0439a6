"""Whole runs on the stand-in: training, resuming and speaking, and what a card can lack."""

from device_fixtures import CUDA, tiny_model  # isort: skip

import itertools
import json
import math
import signal
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from unittest import mock

import numpy as np
import pytest
import torch
from helpers import assert_same_weights, rows, stored
from recognizers import needs_recognizer
from serving import serving

from TTS import Voice, train
from TTS.cli import evaluate
from TTS.diagnostics import run as benchmark_run
from TTS.errors import ConfigError, SetupError, TrainingError
from TTS.plan.machine import Machine
from TTS.plan.vocoder import vocoder_job
from TTS.synthesis.torch_engine import TorchEngine
from TTS.system import nvidia
from TTS.system.device import choose_device, gpu_count
from TTS.tasks import timing
from TTS.tasks.table import run_job
from TTS.tasks.tacotron.losses import Objective
from TTS.training.updater import Updater

pytest_plugins = ["device_fixtures"]
pytestmark = [
    pytest.mark.usefixtures("short_trials"),
    pytest.mark.filterwarnings("ignore::RuntimeWarning"),
]
# A clip has two or three decoder steps, since the stand-in is slow.
BRIEF = {"device": "cuda", "r": 16, "gradual_training": None, "batch_size": 2, "run_eval": False}
BRIEF |= {"save_step": 1}
MM, FUSED_CELL = torch.ops.aten.mm.default, torch.ops.aten._thnn_fused_lstm_cell.default
LISTENING = {"use_listener": True, "decoder_envelope_alpha": 0.5, "prenet_noise": 0.4}


@pytest.fixture(autouse=True)
def _low_loss_scale(monkeypatch):
    """From torch's own, fp16 would spend these short runs on skipped steps."""
    monkeypatch.setattr(torch.amp, "GradScaler", partial(torch.amp.GradScaler, init_scale=16.0))


@pytest.fixture
def updates(gpu, monkeypatch):
    """For each update, its waits for the device and its copies from unpinned memory."""
    update, counts = Updater.update, []

    def counted(*args, **kwargs):
        gpu.reset_counts()
        update(*args, **kwargs)
        counts.append((gpu.waits.total(), gpu.unpinned_copies))

    monkeypatch.setattr(Updater, "update", counted)
    return counts


@pytest.mark.parametrize(
    ("precision", "keys"),
    [("fp32", {"optimizer": "radam"}), ("bf16", {"optimizer": "muon"} | LISTENING), ("fp16", {})],
)
def test_tacotron_trains_resumes_and_speaks(config, gpu, updates, precision, keys):
    settings = config(**BRIEF, **keys, precision=precision, compute_path="graphs")
    unbroken = train(settings, max_steps=2)
    resumed = train(settings, restore_path=unbroken.path / "checkpoint_1.pth.tar", max_steps=2)
    assert_same_weights(stored(resumed.path), stored(unbroken.path))
    assert stored(resumed.path)["training"]["setting"]["compute path"] == "graphs"
    assert [row.get("skipped", False) for row in rows(unbroken.path)] == [False, False]
    # Recording a new shape's graphs waits too, and so does torch in each of two CTC losses.
    assert min(waits for waits, _ in updates) == (3 if keys.get("use_listener") else 1)
    assert not any(unpinned for _, unpinned in updates)
    voice = Voice.load(resumed.path, device="cuda")
    assert np.isfinite(voice.speak("Hi.", guards=False).mel).all()


@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_the_vocoder_trains_resumes_and_speaks(config, gpu, updates, tmp_path, precision):
    (sentences := tmp_path / "sentences.txt").write_text("Hi.")
    brief = BRIEF | {"device": "cpu", "verdict_sentences": 1, "test_sentences_file": sentences}
    voice = train(config(**brief), max_steps=1).path
    keys = {"device": "cuda", "precision": precision, "batch_size": 2, "save_step": 1}
    keys |= {"vocoder.size": "tiny", "vocoder.adversarial_from_step": 2, "lr_decay_share": 0}
    keys |= {"vocoder.waveform_critics": True}
    updates.clear()
    run_job(vocoder_job(voice, overrides=keys, max_steps=3))
    own, of_critics = (1, 0), (3 if precision == "fp16" else 1, 0)  # Their backup reads the scale.
    assert updates == [own, of_critics, own, of_critics, own]
    for steps in (2, 3):
        run_job(vocoder_job(voice, tmp_path / "resumed", keys, max_steps=steps))
    assert_same_weights(stored(tmp_path / "resumed"), stored(voice / "vocoder"))
    wave = Voice.load(voice, device="cuda").speak("Hi.", guards=False).wave
    assert np.isfinite(wave).all() and wave.any()


@pytest.mark.skipif(not find_spec("triton"), reason="needs Triton")
def test_a_step_on_triton_equals_a_plain_one(config, gpu):
    first, second = (
        rows(train(config(**BRIEF | {"batch_size": 1}, compute_path=name), max_steps=1).path)[0]
        for name in ("plain", "triton")
    )
    assert gpu.launches["energies_backward"]
    for name in ("loss", "grad_norm"):
        assert second[name] == pytest.approx(first[name], rel=1e-4)


def test_speaking_waits_once_a_step(gpu):
    engine, counts = TorchEngine(tiny_model().to(CUDA).eval()), []
    for steps in (2, 5):
        stream = engine.start([[1, 2, 3]], [0], None, 2)
        gpu.reset_counts()
        for _ in range(steps):
            stream.step(np.ones((1, 3), bool), np.ones((2, 1, 24), np.float32))
        counts.append((gpu.waits.total(), gpu.unpinned_copies))
    assert counts == [(2, 0), (5, 0)]


def test_cudnns_shortage_splits_training_and_evaluation(config, gpu, monkeypatch):
    forward, probed = Objective.forward, []

    def with_room_for_one_long_clip(self, batch, *rest):
        clips, frames, _ = batch.mels.shape
        probed.append(frames)  # The first batch is the probe's, with the longest clips.
        if clips > 1 and clips * frames > probed[0]:
            raise RuntimeError("GET was unable to find an engine to execute this computation")
        return forward(self, batch, *rest)

    monkeypatch.setattr(Objective, "forward", with_room_for_one_long_clip)
    keys = {"run_eval": True, "eval_split_size": 12, "epochs": 1, "compute_path": "fused"}
    run = train(config(**BRIEF | keys))
    assert "1 of the longest clips fit" in (run.path / "train.log").read_text("utf-8")
    assert math.isfinite(rows(run.path, "eval")[0]["loss"])


def test_the_memory_limit_and_tf32_last_as_long_as_the_run(config, gpu):
    seen = set()
    gpu.watch = lambda operator, _: (
        operator is MM and seen.add((gpu.memory_fraction, torch.backends.cuda.matmul.allow_tf32))
    )
    train(config(**BRIEF, memory_limit_gb=4, precision="tf32", compute_path="plain"), max_steps=1)
    assert seen == {(0.25, True)}
    assert gpu.memory_fraction == 1 and not torch.backends.cuda.matmul.allow_tf32


def test_a_run_reserves_no_more_than_is_free_and_gives_its_cache_back(config, gpu):
    gpu.used_by_others, caps = gpu.memory // 4, set()
    gpu.watch = lambda operator, _: operator is MM and caps.add(gpu.memory_fraction)
    train(config(**BRIEF, compute_path="plain"), max_steps=1)
    (cap,) = caps
    assert 0.7 < cap < 0.75 and gpu.cached == 0


def test_a_fault_in_the_midst_of_a_run_names_a_way_on(config, gpu, monkeypatch, tmp_path):
    def ruin_the_second(self, *args, **kwargs):
        gpu.ruined = next(steps) == 2
        return update(self, *args, **kwargs)

    update, steps = Updater.update, itertools.count(1)
    monkeypatch.setattr(Updater, "update", ruin_the_second)
    with pytest.raises(TrainingError, match=r"illegal memory access.*compute_path=tuned"):
        train(config(**BRIEF, compute_path="fused", precision="fp16"), max_steps=2)
    gpu.reset()
    (checkpoint,) = tmp_path.rglob("checkpoint_1.pth.tar")
    keys = {"compute_path": "tuned", "precision": "fp32", "grad_accumulation": 2}
    run = train(continue_path=checkpoint.parent, overrides=keys, max_steps=2)
    assert stored(run.path)["training"]["setting"]["compute path"] == "tuned"


def test_a_fault_while_speaking_is_explained_and_fails_the_health_check(config, cli, gpu, tmp_path):
    run = train(config(**BRIEF | {"device": "cpu"}), max_steps=1).path
    with serving({"mine": Voice.load(run, device="cuda")}) as server:
        assert server.call("GET", "/health").status == 200
        gpu.ruined = True
        answer = server.call("GET", "/health")
        assert answer.status == 503 and "Restart the server" in answer.text
    gpu.reset()
    gpu.watch = lambda operator, _: operator is FUSED_CELL and setattr(gpu, "ruined", True)
    flags = ["--model_path", run, "--text", "Hi.", "--out_path", tmp_path / "hi.wav"]
    assert "refuses all work" in cli("synthesize", *flags, status=1).err


def test_fft_plans_do_not_pile_up_with_each_new_length(gpu):
    device = choose_device("auto")
    for length in range(2, 200):
        torch.fft.rfft(torch.zeros(length, device=device))
    assert len(gpu.fft_plans.shapes) == 64


@pytest.mark.parametrize("flags", [[], ["--no_recognizer", "--naturalness"]])
def test_the_recogniser_and_the_judge_compute_on_the_device(config, cli, gpu, tmp_path, flags):
    pytest.importorskip("speechmos") if flags else needs_recognizer()
    (text := tmp_path / "text.txt").write_text("Hi.")
    run = train(config(**BRIEF | {"device": "cpu"}), max_steps=1).path
    with mock.patch.object(evaluate, "load_voice", return_value=Voice.load(run, device="cpu")):
        cli("evaluate", "--model_path", run, "--text_file", text, "--no_guards", *flags)
    assert gpu.launches["convolution"]


def test_a_card_whose_driver_is_too_old_is_explained_and_not_counted(config, gpu, monkeypatch):
    gpu.driver_suits = False
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(nvidia, "driver", lambda: nvidia.Driver("470.1", ("Tesla T4",)))
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    assert gpu_count() == 0
    with pytest.raises(ConfigError, match=r"T4.* driver 470.1: .*too old.*Update the driver"):
        train(config(**BRIEF))


def test_the_benchmark_still_reports_after_a_path_ruins_the_gpu(cli, gpu, monkeypatch):
    def ruin_in_the_fused_path(operator, _):
        gpu.ruined |= operator is FUSED_CELL and bool(begun)

    begun = []
    gpu.watch = ruin_in_the_fused_path
    monkeypatch.setattr(benchmark_run, "ladder", lambda _: begun.append(1) or ("fused", "plain"))
    monkeypatch.setattr(benchmark_run, "native_precisions", lambda _: ["tf32"])
    report = json.loads(cli("benchmark", "--model_size=tiny", "--json", status=1).out)
    fused, plain = report["rows"]
    assert "illegal memory access" in fused["problem"] and "ruined" in plain["problem"]


def test_the_benchmark_goes_on_after_a_path_runs_out_of_memory(cli, gpu, monkeypatch):
    def no_room_for_the_fused_path(self, *arguments):
        if self.tuned:
            raise torch.OutOfMemoryError
        return forward(self, *arguments)

    forward = Objective.forward
    monkeypatch.setattr(Objective, "forward", no_room_for_the_fused_path)
    monkeypatch.setattr(timing, "ON_CUDA", replace(timing.ON_CUDA, tokens=3, frames=2))
    monkeypatch.setattr(benchmark_run, "_ROW_SECONDS", 0)
    monkeypatch.setattr(benchmark_run, "ladder", lambda _: ("fused", "plain"))
    monkeypatch.setattr(benchmark_run, "native_precisions", lambda _: ["tf32"])
    report = json.loads(cli("benchmark", "--model_size=tiny", "--batch_size=2", "--json").out)
    fused, plain = report["rows"]
    assert report["machine"]["capability"] == "9.0" and report["error_against_cpu"] < 1e-4
    assert fused["error"] < 1e-4 and "lower --batch_size" in fused["problem"]
    assert plain["frames_per_second"] > 0


@pytest.mark.parametrize(
    ("cards", "gigabytes", "capability", "precision"),
    [(1, 15, (7, 5), "fp32"), (1, 8, (8, 6), "tf32"), (8, 79, (9, 0), "tf32")],
)
def test_a_build_plans_for_the_cards_that_it_finds(
    corpus, gpu, cli, tmp_path, monkeypatch, cards, gigabytes, capability, precision
):
    gpu.memory, gpu.capability = gigabytes * 2**30, capability
    monkeypatch.setattr(torch.cuda, "device_count", lambda: cards)
    monkeypatch.setattr(
        "TTS.building.run._run_stages", lambda *_: signal.raise_signal(signal.SIGINT)
    )
    flags = ["--out_path", tmp_path / "voice", "--language=en-us", "--max_minutes=240"]
    monkeypatch.setattr("TTS.plan.vocoder._SPEECH_MINUTES_FOR_THE_LARGE", 0)
    plan = cli("build", corpus, *flags, status=130).out
    assert f"(stand-in, {gigabytes} GB)" in plan and f"small model, in {precision}" in plan
    assert "large vocoder" in plan and "Evaluations are at least" in plan
    assert ("1 of the 8 GPUs" in plan) == (cards == 8)


def test_an_old_card_is_not_given_bf16(config, gpu):
    sizes = ("standard", "small")
    assert [Machine.detect().precision_for(size) for size in sizes] == ["bf16", "tf32"]
    gpu.capability = (7, 5)
    assert [Machine.detect().precision_for(size) for size in sizes] == ["fp32", "fp32"]
    with pytest.raises(ConfigError, match='Use "fp32" or "fp16"'):
        train(config(**BRIEF, precision="bf16"))


def test_a_card_that_torch_has_no_kernels_for_is_named(config, gpu):
    def no_kernels(*_):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    gpu.capability, gpu.watch = (12, 0), no_kernels
    with pytest.raises(SetupError, match="sm_120, and this torch was built for sm_75"):
        train(config(**BRIEF))
