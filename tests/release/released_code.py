"""Runs a release's own code, taken from git's history, to write what its users have stored."""

import io
import os
import shutil
import subprocess
import zipfile

import pytest
from helpers import ROOT, finish, start


def run_with_release(commit, folder, script, *arguments):
    """Unpack the commit's package into `folder`, and run a script of tests/release on it."""
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    command = ["git", "-C", ROOT, "archive", "--format=zip", commit, "TTS"]
    archive = subprocess.run(command, capture_output=True)
    if archive.returncode:
        pytest.skip(f"this clone lacks commit {commit}; `git fetch --unshallow` brings it")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
    # Today's install lacks this package. When it fails on a comment, a release has its own way.
    (folder / "commentjson.py").write_text("from json import loads\n")
    environment = os.environ | {"PYTHONPATH": str(folder)}
    finish(start(f"tests/release/{script}", folder, *arguments, cwd=folder, env=environment))
