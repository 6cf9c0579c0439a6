"""The package as it is installed, its commands, its docs and its endurance."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT, finish, linux_only, start

from TTS.cli.main import build_parser

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("recipes/*/README.md")]


@pytest.mark.slow
def test_the_demo_runs_from_a_wheel_outside_the_checkout(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT / "TTS", source / "TTS")
    for name in ("pyproject.toml", "setup.py", "README.md"):
        shutil.copy(ROOT / name, source)
    build = "from setuptools import build_meta; build_meta.build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    output = subprocess.check_output(
        [sys.executable, "-m", "TTS", "demo", "--max_minutes", "0.01", "--corpus_minutes", "0.3"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "site")},
        text=True,
    )
    named = re.findall(r"\S+TestSentence_0\.\w+", output)
    named += re.findall(r"\S+report\.html", output)
    assert len(named) == 3 and all(os.path.getsize(path) for path in named)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train"], "--config_path"),
        (["train", "--config_path", "missing.json"], "missing.json"),
        (["train", "--config_path", ROOT / "config.json", "--restore_path", ""], "datasets.0.path"),
        (["train", "--config_path", ROOT / "config.json", "--set", "epochs"], "key=VALUE"),
        (["train", "--config_path", "c", "--max_steps", 0], "--max_steps"),
        (["train", "--continue_path", "."], "not a run folder"),
        (["train", "--continue_path", "a", "--restore_path", "b"], "only one"),
        (["distribute", "--config_path", "c", "--nnodes", 2], "--rdzv_endpoint"),
        (
            ["synthesize", "--model_path", ".", "--text", "a", "--out_path", "a.wav"],
            "no checkpoint",
        ),
        (["synthesize", "--model_path", ".", "--out_path", "a.wav"], "--text"),
    ],
)
def test_bad_input_exits_2_with_one_message(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    error = cli(*arguments, status=2).err
    assert message in error and error.count("Error:") == 1
    assert not list(tmp_path.iterdir())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8").lower(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_commands_parse(page):
    text = page.read_text("utf-8").replace("\\\n", " ")
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)", text):
        assert (target := page.parent / link if link else page).exists(), link
        assert not anchor or anchor in anchors_of(target), f"{link}#{anchor}"
    for script, rest in re.findall(
        r"^(?:tts |python (train|distribute)\.py )(.*)", text, re.MULTILINE
    ):
        if (words := shlex.split(rest, comments=True)) != ["--version"]:  # which exits
            build_parser().parse_args([*filter(None, [script]), *words])


@linux_only
@pytest.mark.slow
def test_a_short_soak_stays_flat():
    assert "0 created later" in finish(start("benchmarks/soak.py", "--epochs", 90))
