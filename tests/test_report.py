"""The report in a real browser, and the notebooks in a real kernel."""

import shutil

import nbclient
import nbformat
import pytest
from helpers import ROOT
from selenium import webdriver

from TTS import train

MARKUP = '<img src=x onerror="document.title=1"> & <b>bold</b>'


@pytest.fixture
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not installed")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in (
        "headless",
        "no-sandbox",
        "disable-dev-shm-usage",
        "disable-background-networking",
    ):
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chrome:
        yield chrome


def test_the_report_stands_alone_and_shows_markup_as_text(browser, config, cli, tmp_path):
    (sentences := tmp_path / "s.txt").write_text(MARKUP)
    keys = {"test_sentences_file": sentences, "test_delay_epochs": 1, "run_description": MARKUP}
    run, page = train(config(**keys)), tmp_path / "alone.html"
    cli("report", run.path, "--out_path", page)
    shutil.rmtree(run.path)
    browser.get(page.as_uri())
    text = browser.find_element("tag name", "body").text
    assert text.count(MARKUP) == 2 and "Verdict at step 14: not aligned yet" in text
    assert browser.title == run.path.name and not browser.find_elements("css selector", "b, script")
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) == 2 + 9 and all(widths)
    seconds = browser.execute_async_script(
        "const a = document.querySelector('audio'), done = () => arguments[0](a.duration);"
        "a.readyState ? done() : a.onloadedmetadata = done"
    )
    assert seconds > 0


def test_a_report_replaces_only_a_report(trained, cli, tmp_path):
    command = ["report", trained.path, "--out_path", tmp_path / "r.html"]
    cli(*command)
    cli(*command)
    (tmp_path / "r.html").write_text("mine")
    assert "no report" in cli(*command, status=2).err
    assert "run folder" in cli("report", tmp_path, status=2).err


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_clean_and_play_audio(path, config, trained, tmp_path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    given = {"CONFIG": str(config(epochs=1)), "RUN": str(trained.path), "RANKS": 2}
    code[0].source += "".join(f"\n{name} = {value!r}" for name, value in given.items())
    nbclient.execute(notebook, cwd=tmp_path, timeout=240)
    assert "<audio" in str([cell.outputs for cell in code])
