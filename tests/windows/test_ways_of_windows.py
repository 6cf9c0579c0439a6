"""Held files, the console's events, the shell's quotes, and an installation among accents."""

import json
import os
import shutil
import subprocess
import sys
import threading
from pathlib import Path
from unittest.mock import Mock

import console_events
import espeakng_loader
import pytest
from helpers import ROOT, finish, wait_for

from TTS import files
from TTS.cli.main import guarded
from TTS.config.load import override_text, parse_overrides
from TTS.system.shell import command_line

windows_only = pytest.mark.skipif(sys.platform != "win32", reason="only Windows behaves so")

SAVES_SLOWLY = """
import pathlib, time
from TTS.system.signals import StopRequest

request = StopRequest()
with request.listening():
    pathlib.Path("listening").touch()
    give_up = time.monotonic() + 120
    while not request.made:
        assert time.monotonic() < give_up
        time.sleep(0.02)
    time.sleep(0.5)
    pathlib.Path("saved").touch()
"""


def python(code, folder):
    return subprocess.Popen(
        [sys.executable, "-c", code],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def test_a_printed_command_comes_through_the_shell_unchanged():
    words = ["plain", "C:\\Zoë's voix\\", "a&b(1)", "x=[[0, 5]]", 'x=["a b", "c\\"d"]', "", "a^b;c"]
    echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
    line = command_line(sys.executable, "-c", echo, *words)
    assert json.loads(subprocess.check_output(line, shell=True, timeout=60)) == words


@pytest.mark.parametrize("value", ["tiny", "Zoë's", "7", "true", '"', "", 7, None, [[0, "a"]]])
def test_a_printed_override_is_read_as_it_was_given(value):
    assert parse_overrides([override_text("key", value)]) == {"key": value}


@windows_only
@pytest.mark.parametrize("change", [files.delete, lambda path: files.write_text(path, "new")])
def test_a_file_that_is_held_for_a_moment_is_waited_for(change, tmp_path):
    (path := tmp_path / "held.txt").write_text("old")
    threading.Timer(0.3, path.open().close).start()
    change(path)
    assert [path.read_text() for path in tmp_path.iterdir()] in ([], ["new"])


@windows_only
def test_a_file_that_stays_held_is_named_and_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(files, "_HELD_FILE_SECONDS", 0.2)
    (path := tmp_path / "held.txt").write_text("old")
    with path.open():
        assert guarded(lambda: files.write_text(path, "new")) == 2
    error = capsys.readouterr().err
    assert "held.txt" in error and "Close any program that has it open" in error
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


@windows_only
def test_a_folder_that_refuses_files_is_not_tried_for_ever(tmp_path, monkeypatch):
    refuse = Mock(side_effect=[PermissionError] * 100)
    with monkeypatch.context() as patch, pytest.raises(PermissionError):
        patch.setattr(os, "open", refuse)
        files.nameless_file(tmp_path)


@windows_only
@pytest.mark.parametrize("event", ["CTRL_C", "CTRL_BREAK", "CLOSE"])
def test_each_event_of_the_console_leaves_time_to_save(event, tmp_path):
    process = python(SAVES_SLOWLY, tmp_path)
    wait_for((tmp_path / "listening").exists, process)
    console_events.send(process, getattr(console_events, event))
    output, _ = process.communicate(timeout=120)
    assert (tmp_path / "saved").exists() and not output


@windows_only
def test_the_bundled_espeak_works_in_a_folder_with_accents(tmp_path):
    shutil.copytree(Path(espeakng_loader.__file__).parent, tmp_path / "Zoë Ł" / "espeakng_loader")
    code = "from TTS.text.espeak import *; print(phonemize('see', 'en-us', stress=False)[:2])"
    assert finish(python(code, tmp_path / "Zoë Ł")).strip() == "si"
