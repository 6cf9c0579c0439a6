import ipaddress
import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
import torch
from conftest import write_config
from helpers import (
    ROOT,
    alive,
    assert_same_weights,
    finish,
    linux_only,
    rows,
    runs,
    start,
    stored,
    wait_for,
    wait_for_step,
)

from TTS import TTSError, train

pytestmark = [linux_only, pytest.mark.slow]

KEYS = {"gradual_training": [[0, 5, 2], [12, 3, 5]], "save_step": 2, "epochs": 6}  # 3 + 3, then 2s

DIE_IN_THIRD_EVALUATION = """
import os
if os.environ.get("RANK") == "1":
    from TTS.tasks.tacotron.task import TacotronTask
    evaluate = TacotronTask.evaluate
    die = lambda: os.kill(os.getpid(), 9)
    TacotronTask.evaluate = lambda task, state: evaluate(task, state) if state.epoch < 2 else die()
"""

GLOO_HANGS = """
if "RANK" in os.environ:
    import time, torch.distributed, TTS.distributed.connecting as connecting
    connecting._GLOO_SECONDS = 1
    torch.distributed.init_process_group = lambda *_, **__: time.sleep(3600)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def module(name, *arguments):
    command = [sys.executable, "-m", name, *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def rank_process(launcher, rank):
    return next(
        p for p in psutil.Process(launcher.pid).children() if p.environ().get("RANK") == str(rank)
    )


@pytest.fixture
def stalling_teardown(tmp_path, monkeypatch):
    """A rank that goes through Python's usual exit then hangs, as torch's teardown can."""
    # A rank's children inherit RANK, and would hold the launcher's output open as they slept.
    children = {"TTS.data.worker_main", "TTS.text.espeak_main"}
    is_rank = f"'RANK' in os.environ and {children}.isdisjoint(sys.orig_argv)"
    stall = f"import atexit, os, sys, time\nif {is_rank}: atexit.register(time.sleep, 3600)"
    (tmp_path / "sitecustomize.py").write_text(stall)
    monkeypatch.setenv("PYTHONPATH", f"{tmp_path}:{ROOT}")


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory, corpus):
    """Two ranks, through the Python API. At r = 3 they share a last batch of one clip."""
    before = signal.getsignal(signal.SIGINT), set(psutil.Process().children())
    run = train(write_config(tmp_path_factory.mktemp("unbroken"), corpus, **KEYS), nproc=2)
    assert (signal.getsignal(signal.SIGINT), set(psutil.Process().children())) == before
    return run


@pytest.mark.config_key("distributed.backend")
def test_two_ranks_make_one_run(unbroken, config, capsys):
    assert [row["r"] for row in rows(unbroken.path)] == [5] * 6 + [3] * 8  # the clock counts ranks
    assert list(unbroken.path.parent.iterdir()) == [unbroken.path]
    assert "CPU ranks use gloo" in (unbroken.path / "train.log").read_text("utf-8")
    assert unbroken.voice().speak("Hi").wave.any()
    alone = train(config(**KEYS), restore_path=unbroken.path / "checkpoint_8.pth.tar", max_steps=9)
    assert "ranks: 2 before, 1 now" in capsys.readouterr().err
    assert rows(alone.path)[0]["r"] == 3
    again = train(config(**KEYS | {"epochs": 7, "lr": 1e-30}), restore_path=unbroken.path)
    losses = [rows(run.path, "eval")[-1]["decoder_loss"] for run in (unbroken, again)]
    assert losses[0] == pytest.approx(losses[1], rel=0.02)


def test_under_torchrun_ranks_agree_and_equal_one_large_batch(config, tmp_path):
    keys = {f"{part}_dropout_rate": 0 for part in ("prenet", "conv", "rnn", "stopnet")}
    keys |= {"gradual_training": None, "epochs": 3}
    probe, seen = ROOT / "tests/distributed/rank_probe.py", tmp_path / "seen"
    paired = config(batch_size=3, grad_accumulation=2, output_path=tmp_path / "paired", **keys)
    flags = ["--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={free_port()}"]
    finish(module("torch.distributed.run", *flags, probe, seen, "--config_path", paired))
    finish(start(probe, seen, "--config_path", config(batch_size=6, **keys), "--max_steps", 2))
    first, second, large = (torch.load(f"{seen}{rank}") for rank in (0, 1, ""))
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    torch.testing.assert_close(first["gradients"][0], large["gradients"][0], rtol=1e-3, atol=1e-6)
    epochs = [
        [i for rank in (first, second) for b in rank["clips"][s : s + 2] for i in b] for s in (0, 2)
    ]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(11)) and epochs[0] != epochs[1]
    (run,) = (tmp_path / "paired").iterdir()
    assert [row["step"] for row in rows(run) if row.get("skipped")] == [4]  # rank 1 alone had NaN
    for name in ("decoder_loss", "align_error"):  # 3 held-out clips on 2 ranks
        alone = rows(runs(tmp_path)[0], "eval")[0][name]
        assert rows(run, "eval")[0][name] == pytest.approx(alone, rel=0.01)


def test_every_part_and_attention_trains_and_resumes_on_two_ranks(
    config, corpus, own_corpus, tmp_path
):
    every_part = {"use_gst": True, "gst": {"gst_embedding_dim": 8}, "compute_path": "graphs"}
    every_part |= {"datasets": [{"path": corpus}, {"path": own_corpus}]}
    every_part |= {"decoder_ssim_alpha": 0.2, "postnet_diff_spec_alpha": 0.2}
    every_part |= {"decoder_envelope_alpha": 0.2, "use_listener": True, "prenet_noise": 0.4}
    switches = ("use_speaker_embedding", "bidirectional_decoder", "double_decoder_consistency")
    forward = ("use_forward_attn", "transition_agent", "forward_attn_mask", "windowing")
    kinds = {
        "every_part": every_part | dict.fromkeys(switches, True),
        "graves": {"attention_type": "graves"},
        "dynamic_convolution": {"attention_type": "dynamic_convolution"},
        "forward": dict.fromkeys(forward, True),
    }
    paths = [config(output_path=tmp_path / name, save_step=1, **kinds[name]) for name in kinds]
    flags = ["--nproc_per_node=2", "--master_addr=127.0.0.1", f"--master_port={free_port()}"]
    finish(
        module("torch.distributed.run", *flags, ROOT / "tests/distributed/rank_resume.py", *paths)
    )
    for name in kinds:
        assert_same_weights(*map(stored, (tmp_path / name).iterdir()))
    first_row = rows(min((tmp_path / "every_part").iterdir()))[0]
    assert {"decoder_b_loss", "decoder_ddc_loss", "decoder_ssim_loss"} <= first_row.keys()


def test_accelerate_launches_the_trainer_and_no_rank_stalls_it(
    config, tmp_path, unbroken, stalling_teardown
):
    flags = [
        "--multi_gpu",
        "--num_processes=2",
        "--num_machines=1",
        f"--main_process_port={free_port()}",
    ]
    script = [ROOT / "train.py", "--config_path", config(**KEYS), "--max_steps", 2]
    finish(module("accelerate.commands.launch", *flags, *script))
    (run,) = runs(tmp_path)
    assert_same_weights(stored(run), stored(unbroken.path, 2))


def test_a_killed_rank_restarts_in_the_same_folder_and_the_launch_ends_cleanly(
    config, tmp_path, unbroken, stalling_teardown, monkeypatch
):
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setenv("TMPDIR", str(temporary))
    path = config(num_loader_workers=1, **KEYS)
    launcher = start("distribute.py", "--config_path", path, "--nproc", 2, "--max_restarts", 1)
    run = wait_for_step(tmp_path, 5, launcher)
    rank_process(launcher, 1).kill()
    printed = finish(launcher)
    assert "Continuing from step" in printed and "FutureWarning" not in printed
    assert not [path for path in temporary.rglob("*") if path.is_file()]
    assert runs(tmp_path) == [run]
    assert_same_weights(stored(run), stored(unbroken.path))
    assert [row["step"] for row in rows(run)] == list(range(1, 15))


@pytest.mark.parametrize(
    ("victim", "name", "status", "message"),
    [
        ("rank", "SIGKILL", 1, "Rank 1 was ended by SIGKILL"),
        ("rank", "SIGTERM", 1, "Rank 1 was ended by a signal"),
        ("rank", "SIGSTOP", 1, "timed out"),
        ("launcher", "SIGKILL", -9, ""),
        ("launcher", "SIGINT", 0, "Asked to stop"),
    ],
)
@pytest.mark.config_key("distributed.timeout_seconds")
def test_however_it_ends_no_process_is_left(config, tmp_path, victim, name, status, message):
    number = signal.Signals[name]
    timeout = 6 if number == signal.SIGSTOP else 100
    path = config(
        epochs=9999, run_eval=False, num_loader_workers=1, distributed={"timeout_seconds": timeout}
    )
    env = os.environ | {"TORCH_ELASTIC_SHUTDOWN_TIMEOUT": "1" if number == signal.SIGSTOP else "30"}
    launcher = start("distribute.py", "--config_path", path, "--nproc", 2, env=env)
    run = wait_for_step(tmp_path, 2, launcher)
    tree = psutil.Process(launcher.pid).children(recursive=True)
    connections = [c for p in (psutil.Process(launcher.pid), *tree) for c in p.net_connections()]
    (rank_process(launcher, 1) if victim == "rank" else launcher).send_signal(number)
    printed = finish(launcher, status)
    assert message in printed
    assert status or f"Go on with: tts distribute --continue_path {run} --nproc 2" in printed
    wait_for(lambda: not any(map(alive, tree)))
    assert len(tree) == 6  # two ranks, each with a loader worker and espeak-ng's process
    assert connections and all(ipaddress.ip_address(c.laddr.ip).is_loopback for c in connections)
    assert status or stored(run)["step"] == rows(run)[-1]["step"]


def test_nohup_holds_and_a_rank_lost_in_evaluation_costs_no_step(config, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(DIE_IN_THIRD_EVALUATION)
    env = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    flags = ["--config_path", config(**KEYS | {"save_step": 999}), "--nproc", 2]
    launcher = start("distribute.py", *flags, prefix=["nohup"], env=env)
    run = wait_for_step(tmp_path, 1, launcher)
    launcher.send_signal(signal.SIGHUP)
    assert "Rank 1 was ended by SIGKILL" in finish(launcher, 1)
    assert stored(run)["step"] == rows(run)[-1]["step"] == 8


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("os.environ['GLOO_SOCKET_IFNAME'] = 'absent0'", "absent0"),
        (GLOO_HANGS, "no answer in 1 seconds"),
    ],
)
def test_ranks_that_cannot_connect_say_why_and_do_not_restart(config, tmp_path, fault, cause):
    (tmp_path / "sitecustomize.py").write_text(f"import os\n{fault}")
    flags = ["--config_path", config(), "--nproc", 2, "--max_restarts", 3]
    env = os.environ | {"PYTHONPATH": f"{tmp_path}:{ROOT}"}
    printed = finish(start("distribute.py", *flags, env=env), 1)
    assert "cannot connect through gloo" in printed and cause in printed and "--nproc 1" in printed
    assert "Restart" not in printed and not runs(tmp_path)


def test_bad_input_is_reported_once_and_the_callers_logging_stays_on(config, capfd, caplog):
    with pytest.raises(TTSError, match="max_seq_len left out") as error:
        train(config(max_seq_len=2), nproc=2)
    assert error.value.exit_status == 2
    assert "Traceback" not in capfd.readouterr().err
    logging.getLogger("the_caller").warning("Still heard.")
    assert "Still heard." in caplog.text


def test_two_launches_share_an_empty_cache(config, tmp_path, unbroken):
    path = config(cache_path=tmp_path / "cache", **KEYS)
    flags = ["--config_path", path, "--nproc", 2, "--max_steps", 2]
    for launcher in [start("distribute.py", *flags) for _ in range(2)]:
        finish(launcher)
    first, second = runs(tmp_path)
    assert_same_weights(stored(first), stored(unbroken.path, 2))
    assert_same_weights(stored(second), stored(unbroken.path, 2))


@pytest.fixture
def machines():
    """Two network namespaces, joined to each other and to nothing else."""

    def ip(*words):
        subprocess.run(["ip", *words], check=True, capture_output=True)

    names = [f"tts{os.getpid()}{side}" for side in "ab"]
    with ExitStack() as stack:
        try:
            for name in names:
                ip("netns", "add", name)
                stack.callback(ip, "netns", "delete", name)
        except (OSError, subprocess.CalledProcessError):
            pytest.skip("network namespaces need root and iproute2")
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for index, name in enumerate(names, 1):
            ip("-n", name, "address", "add", f"10.77.0.{index}/24", "dev", "wire")
            for device in ("lo", "wire"):
                ip("-n", name, "link", "set", device, "up")
        yield names


def test_two_machines_train_and_restart(machines, config, tmp_path, unbroken):
    flags = ["--config_path", config(**KEYS), "--nproc", 1, "--nnodes", 2, "--max_restarts", 1]
    flags += ["--rdzv_endpoint", "10.77.0.1:29400"]
    launchers = [
        start("distribute.py", *flags, "--node_rank", node, prefix=["ip", "netns", "exec", name])
        for node, name in enumerate(machines)
    ]
    try:
        run = wait_for_step(tmp_path, 4, launchers[0])
        rank_process(launchers[1], 1).kill()
        assert "Continuing from step" in finish(launchers[0])
        finish(launchers[1])
    finally:
        for launcher in launchers:
            launcher.kill()
    assert_same_weights(stored(run), stored(unbroken.path))


def test_the_slurm_recipe_starts_and_then_continues(tmp_path):
    stand_ins = {
        "scontrol": "echo n1; echo n2",
        "srun": 'printf "%s|" "$1" "$TORCH_ELASTIC_SHUTDOWN_TIMEOUT"; shift; SLURM_NODEID=1 "$@"',
        "tts": 'printf "%s|" "$@"',
    }
    for name, body in stand_ins.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SLURM_JOB_ID": "7", "SLURM_NNODES": "2"}
    env["SLURM_CPUS_PER_TASK"] = "32"
    command = [
        shutil.which("bash"),
        ROOT / "recipes/slurm/train.sbatch",
        "c.json",
        tmp_path / "my runs",
    ]

    def submit():
        return subprocess.check_output(command, env=env | {"SLURM_JOB_NODELIST": "n"}, text=True)

    assert submit().startswith(
        "--cpus-per-task=32|280|distribute|--node_rank|1|--config_path|c.json|"
    )
    (tmp_path / "my runs/a").mkdir(parents=True)
    (tmp_path / "my runs/a/config.json").touch()
    assert f"--continue_path|{tmp_path}/my runs/a|--nnodes|2|--rdzv_endpoint|n1:20007|" in submit()
