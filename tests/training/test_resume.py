import errno
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from helpers import (
    ROOT,
    assert_same_weights,
    files_limited_to,
    finish,
    linux_only,
    posix_only,
    rows,
    runs,
    start,
    stored,
    wait_for_step,
)

from TTS import TTSError, Voice, train
from TTS.checkpoint.folder import RunFolder, open_checkpoint
from TTS.checkpoint.format import save_checkpoint
from TTS.config.load import load_config
from TTS.config.schema import RunConfig
from TTS.data.corpus import read_corpus


def course(run):
    return [
        [row[key] for key in ("step", "epoch", "r", "lr", "frames", "loss")] for row in rows(run)
    ]


@pytest.fixture
def copy(trained, tmp_path):
    return shutil.copytree(trained.path, tmp_path / "run [1]")


@pytest.mark.slow
@pytest.mark.parametrize(
    "keys",
    [{"noam_schedule": True}, {"optimizer": "muon", "prenet_type": "bn", "compute_path": "graphs"}],
)
def test_a_run_stopped_anywhere_continues_bit_for_bit(config, keys):
    path = config(ema_decay=0.9, **keys)
    unbroken = train(path, overrides={"eval_batch_size": 1, "save_step": 4})
    run = train(path, max_steps=2)
    for stop, workers in ((6, 2), (8, 1), (None, 0)):
        train(continue_path=run.path, max_steps=stop, overrides={"num_loader_workers": workers})
    first, second = stored(unbroken.path), stored(run.path)
    assert_same_weights(first, second)
    assert course(unbroken.path) == course(run.path)
    best = [checkpoint["training"]["position"]["best_score"] for checkpoint in (first, second)]
    assert best[0] == pytest.approx(best[1])


def test_restoring_is_exact_in_a_new_folder(trained, config, capsys):
    run = train(config(ema_decay=0.9), restore_path=trained.checkpoints[0])
    assert_same_weights(stored(run.path), stored(trained.path))
    assert course(run.path) == course(trained.path)[5:]
    assert "Warning" not in capsys.readouterr().err


def test_restoring_says_what_it_could_not_keep(trained, config, capsys):
    path = config(optimizer="adamw", eval_split_size=2)
    run = train(path, restore_path=trained.checkpoints[0], max_steps=6)
    printed = capsys.readouterr().err
    for part in ("Step 5 is kept", "training clips differ", "optimizer was radam", "starts again"):
        assert part in printed
    assert [row["step"] for row in rows(run.path)] == [6]


@pytest.mark.slow
def test_fine_tuning_copies_by_symbol_and_continues_in_its_own_folder(trained, config, capsys):
    symbols = {"phonemes": "zʃ§", "punctuations": " ."}
    path = config(characters=symbols, r=7, reinit_layers=["postnet"])
    run = train(path, finetune_path=trained.path, max_steps=2)
    printed = capsys.readouterr().out
    assert (
        "new symbols: '§'" in printed and "r = 5 to 7" in printed and "layers: postnet" in printed
    )
    old, new = stored(trained.path), stored(run.path, 0)
    before, after = old["averaged_model"], new["model"]
    for symbol in "zʃ .ə":
        row = before["embedding.weight"][old["symbols"].index(symbol)]
        assert torch.equal(after["embedding.weight"][new["symbols"].index(symbol)], row)
    assert torch.equal(
        after["decoder.projection.weight"][:100], before["decoder.projection.weight"]
    )
    assert not torch.equal(after["postnet.convs.0.weight"], before["postnet.convs.0.weight"])
    assert new["training"]["position"]["best_score"] is None
    train(continue_path=run.path, max_steps=4)
    assert "Continuing from step 2" in capsys.readouterr().out
    assert_same_weights(
        stored(run.path), stored(train(path, finetune_path=trained.path, max_steps=4).path)
    )


@pytest.mark.config_key("reinit_layers")
def test_weights_that_cannot_fit_are_refused(trained, config, copy):
    with pytest.raises(TTSError, match="model_size"):
        train(config(model_size="small"), finetune_path=trained.path)
    with pytest.raises(TTSError, match="reinit_layers"):
        train(config(reinit_layers=["nothing"]), finetune_path=trained.path)
    with pytest.raises(TTSError, match=r"audio\.mel_fmax"):
        train(continue_path=copy, overrides={"audio.mel_fmax": 7000})


def test_torn_files_fall_back_and_are_kept(trained, copy, capsys):
    newest = copy / "checkpoint_14.pth.tar"
    newest.write_bytes(newest.read_bytes()[:5000])
    for name in ("checkpoint_10.pth.tar", "best_model.pth.tar"):
        content = bytearray((copy / name).read_bytes())
        content[len(content) // 2 : len(content) // 2 + 999] = bytes(999)
        (copy / name).write_bytes(content)
    with (copy / "metrics.jsonl").open("a") as file:
        file.write('{"phase": "tra')
    train(continue_path=copy)
    printed = capsys.readouterr()
    assert "checkpoint_14.pth.tar is damaged" in printed.err and "from step 5" in printed.out
    assert len(list(copy.glob("*.damaged-*"))) == 3
    assert_same_weights(stored(copy), stored(trained.path))
    assert course(copy) == course(trained.path)


@pytest.mark.parametrize("workers", [0, 1])
def test_zeroed_and_removed_mels_are_made_again(trained, config, tmp_path, capsys, workers):
    keys = {"ema_decay": 0.9, "cache_path": tmp_path / "cache", "num_loader_workers": workers}
    run, mels = train(config(**keys), max_steps=1), list(tmp_path.glob("cache/mels-*/*/*.f32"))
    contents = [path.read_bytes() for path in mels]
    for path, content in zip(mels, contents, strict=True):
        path.write_bytes(bytes(len(content)))
    train(continue_path=run.path, max_steps=5)
    assert capsys.readouterr().err.count("are made again") == 1
    assert_same_weights(stored(run.path), stored(trained.path, 5))
    assert [path.read_bytes() for path in mels] == contents
    corpus = read_corpus(load_config(run.path / "config.json"))
    for path in mels:
        path.unlink()
    assert corpus.cache.read(corpus.eval[0].mel.key).tobytes() in contents


def test_a_read_only_cache_is_used_if_complete_and_named_if_not(config, tmp_path, monkeypatch):
    cache, original = tmp_path / "cache", Path.open
    settings = load_config(config(cache_path=cache))
    first = read_corpus(settings)

    def read_only(path, mode="r", *arguments, **options):
        if cache in path.parents and mode not in ("r", "rb"):
            raise OSError(errno.EROFS, "Read-only file system")
        return original(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", read_only)
    second = read_corpus(settings)
    keys = [clip.mel.key for clip in first.train]
    assert second.clips == first.clips and second.cache.statistics(keys).mean
    next(cache.glob("mels-*/*/*.f32")).unlink()
    message = f"{re.escape(str(cache))}.*Read-only file system.*cache_path"
    with pytest.raises(TTSError, match=message):
        read_corpus(settings)


@linux_only
@pytest.mark.slow
@pytest.mark.parametrize("loss", ["closed pipe", "closed stream", "hang-up"])
def test_losing_the_console_loses_nothing(config, tmp_path, loss):
    epochs = 999 if loss == "hang-up" else 1
    command = [sys.executable, ROOT / "train.py", "--config_path", config(epochs=epochs)]
    ours, theirs = os.openpty() if loss == "hang-up" else os.pipe()
    if loss == "closed stream":
        command = ["sh", "-c", 'exec "$@" <&- >&- 2>&-', "sh", *command]

    def undo_nohup():  # The tests themselves may be running under it.
        signal.signal(signal.SIGHUP, signal.SIG_DFL)

    process = subprocess.Popen(command, stdout=theirs, stderr=theirs, preexec_fn=undo_nohup)
    try:
        os.close(theirs)
        while loss == "hang-up" and b"EPOCH: 1/" not in os.read(ours, 2**16):
            pass
        os.close(ours)
        if loss == "hang-up":
            process.send_signal(signal.SIGHUP)
        assert process.wait(240) == 0
    finally:
        process.kill()
    (run,) = runs(tmp_path)
    assert stored(run)["step"] == len(rows(run)) >= 3


def test_a_finished_run_says_how_to_go_on_and_keeps_its_old_config(copy, capsys):
    written = (copy / "config.json").read_text()
    train(continue_path=copy)
    assert "--set epochs" in capsys.readouterr().out
    train(continue_path=copy, overrides={"epochs": 5})
    assert stored(copy)["epoch"] == 5
    assert (copy / "config_until_14.json").read_text() == written


def test_timed_checkpoints_and_pruning(config):
    run = train(config(save_minutes=1e-9, keep_checkpoints=2), max_steps=5)
    assert [path.name for path in run.checkpoints] == [
        "checkpoint_4.pth.tar",
        "checkpoint_5.pth.tar",
    ]
    assert (run.path / "best_model.pth.tar").exists()
    assert len(train(config(save_step=1, checkpoint=False), max_minutes=1e-6).checkpoints) == 1


def test_a_failed_write_leaves_the_earlier_file_whole(copy):
    path = copy / "checkpoint_14.pth.tar"
    checkpoint, content, names = open_checkpoint(path), path.read_bytes(), set(copy.iterdir())
    with files_limited_to(len(content) // 2), pytest.raises(TTSError, match=r"whole\. Free some"):
        save_checkpoint(checkpoint, path)
    checkpoint.model["embedding.weight"][0] = torch.inf
    with pytest.raises(TTSError, match="not finite"):
        save_checkpoint(checkpoint, path)
    assert path.read_bytes() == content and set(copy.iterdir()) == names


def test_foreign_files_are_refused_unopened(trained, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    path = tmp_path / "foreign.pth.tar"
    for content, message in [
        ({"model": Trap()}, "pickled object"),
        ({"model": {}}, "not a Tacotron2"),
        (stored(trained.path) | {"format_version": 99}, "Upgrade"),
        (stored(trained.path) | {"averaged_model": {"a": torch.ones(1)}}, "do not fit"),
    ]:
        torch.save(content, path)
        with pytest.raises(TTSError, match=message):
            Voice.load(path)
    assert not (tmp_path / "sprung").exists()


def test_run_folders_are_unique_and_stay_inside_the_output_path(tmp_path):
    config = RunConfig(run_name="../a b", output_path=str(tmp_path))
    folders = {RunFolder.create(config).path for _ in range(3)}
    assert folders == set(tmp_path.iterdir()) and len(folders) == 3


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_signals_lose_nothing_and_a_folder_has_one_trainer(config, tmp_path, name):
    number = signal.Signals[name]
    path = config(
        epochs=1000, num_loader_workers=1, save_step=2 if number == signal.SIGKILL else 999
    )
    process = start(
        "train.py", "--config_path", path, start_new_session=True, env=os.environ | {"LC_ALL": "C"}
    )
    run = wait_for_step(tmp_path, 4, process)
    process.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(TTSError, match="Another trainer"):
            train(continue_path=run)
    finally:
        os.killpg(process.pid, number)
        process.send_signal(signal.SIGCONT)
    assert "\x1b" not in finish(process, -9 if number == signal.SIGKILL else 0)
    last = rows(run)[-1]["step"]
    assert number == signal.SIGKILL or stored(run)["step"] == last
    train(continue_path=run, max_steps=last + 2)
    unbroken = train(path, max_steps=last + 2)
    assert_same_weights(stored(run), stored(unbroken.path))
    assert course(run) == course(unbroken.path)
