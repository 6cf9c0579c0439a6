import subprocess
import sys

from TTS.system.interpreter import module_arguments


def test_a_module_is_this_package_s_whatever_the_current_folder_holds(tmp_path):
    (tmp_path / "TTS").mkdir()
    for impostor in ("TTS/__init__.py", "argparse.py"):
        (tmp_path / impostor).write_text("raise SystemExit('the wrong one')")
    command = [sys.executable, *module_arguments("TTS"), "--help"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "synthesize" in result.stdout
