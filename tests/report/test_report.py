"""The report in a real browser, and the notebooks in a real kernel."""

import json
import shutil

import nbclient
import nbformat
import pytest
from browser import chromium
from building.test_build import TINY
from helpers import ROOT

from TTS import evaluate, train

MARKUP = '<img src=x onerror="document.title=1"> & <b>bold</b>'


@pytest.fixture
def browser(tmp_path):
    with chromium(tmp_path) as driver:
        yield driver


def texts(browser, selector):
    return [element.text for element in browser.find_elements("css selector", selector)]


def add_vocoder_run(run):
    """A second run's files, in which one loss starts late, as a discriminator's does."""
    (samples := run / "vocoder/test_audios/2").mkdir(parents=True)
    for file in min(run.glob("test_audios/*")).iterdir():
        shutil.copy(file, samples)
    costs = {"epoch": 0, "time": 0, "step_time": 0.1, "loader_time": 0, "memory_mb": 300}
    metrics = [
        {"phase": "train", "step": 1, "mel_loss": 2.0, **costs},
        {"phase": "train", "step": 2, "mel_loss": 1.0, "critic_loss": -0.5, **costs},
        {"phase": "eval", "step": 2, "mel_loss": 1.5, "verdict": None},
    ]
    (run / "vocoder/metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in metrics))
    (run / "vocoder/config.json").write_text('{"model": "vocoder"}')


@pytest.mark.slow
def test_the_report_stands_alone_and_shows_markup_as_text(
    browser, config, corpus, own_corpus, cli, tmp_path
):
    (sentences := tmp_path / "s.txt").write_text(MARKUP)
    run = train(
        config(
            test_sentences_file=sentences,
            test_delay_epochs=-1,
            epochs=2,
            run_description=MARKUP,
            datasets=[{"path": corpus, "speaker": MARKUP}, {"path": own_corpus, "speaker": "Zoë"}],
            use_speaker_embedding=True,
        )
    ).path
    add_vocoder_run(run)
    scores = evaluate(run, intelligibility=False, max_sentences=1).as_json
    scores |= {"distill_mos": 3.125, "dnsmos": 2.5, "not_scored": [MARKUP]}
    scores["floor"] = {"clips": 1, "recordings": {"distill_mos": 4.5, "dnsmos": 4.0}}
    (run / "scores.json").write_text(json.dumps(scores))
    cli("report", run, "--out_path", page := tmp_path / "voice.html", "--clips", 2)
    cli("report", run / "vocoder", "--out_path", vocoder_page := tmp_path / "vocoder.html")
    shutil.rmtree(run)

    browser.get(page.as_uri())
    (text,) = texts(browser, "body")
    assert browser.title == run.name and not texts(browser, "b, script")
    assert "The voice has failed: it babbles" in text and "models' predictions" in text
    assert f"Not scored: {MARKUP}" in text and texts(browser, "h1 + p") == [MARKUP]
    assert texts(browser, "tbody tr") == [
        "Predicted Distill-MOS 3.12 4.50",
        "Predicted DNSMOS 2.50 4.00",
    ]
    assert texts(browser, "#held-out .speaker") == [MARKUP, "Zoë"]
    assert texts(browser, "#held-out figcaption") == ["Recording", "Synthesis"] * 2
    assert texts(browser, "#vocoder figcaption") == ["Mel loss", "Discriminator loss", "Step 2"]
    assert texts(browser, "h3").count(MARKUP) == 2  # a test sentence of each run
    widths = browser.execute_script("return [...document.images].map(i => i.naturalWidth)")
    assert len(widths) == 4 + 2 + 9 + 2 and all(widths)
    seconds = browser.execute_async_script(
        "const length = a => new Promise(done => "
        "  a.readyState ? done(a.duration) : a.onloadedmetadata = () => done(a.duration));"
        "Promise.all([...document.querySelectorAll('audio')].map(length)).then(arguments[0])"
    )
    assert len(seconds) == 4 + 2 + 1 and all(seconds)

    assert texts(browser, ".command")[0].split()[:2] == ["tts", "check"]
    phone = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert browser.execute_script("return document.documentElement.scrollWidth") == 390

    browser.get(vocoder_page.as_uri())
    assert not texts(browser, ".verdict, #held-out") and "Mel loss" in texts(browser, "figcaption")


@pytest.mark.slow
def test_a_report_is_written_when_the_data_has_moved(config, own_corpus, cli, tmp_path):
    run = train(config(own_corpus, epochs=1)).path
    moved = own_corpus.rename(tmp_path / "moved")
    (run / "scores.json").write_text("")
    cli("report", run)
    page = (run / "report.html").read_text("utf-8")
    assert "cannot be played" in page and "datasets.0.path" in page and "Postnet loss" in page
    assert "scores.json does not hold" in page and "<span>--likeness</span>" in page
    cli("report", run, "--clips", 1, "--set", f"datasets.0.path={moved}")
    assert (run / "report.html").read_text("utf-8").count("<audio") == 2


@pytest.mark.slow
def test_a_report_replaces_only_a_report(trained, cli, tmp_path):
    command = ["report", trained.path, "--out_path", tmp_path / "r.html", "--clips", 0]
    cli(*command)
    cli(*command)
    (tmp_path / "r.html").write_text("mine")
    assert "no report" in cli(*command, status=2).err
    assert "run folder" in cli("report", tmp_path, status=2).err


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebooks_are_stored_clean_and_play_audio(path, config, corpus, trained, tmp_path):
    notebook = nbformat.read(path, 4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs or cell.execution_count for cell in code)
    given = {"CONFIG": str(config(epochs=1)), "RUN": str(trained.path), "RANKS": 2}
    given |= {"RECORDINGS": str(corpus), "VOICE": str(tmp_path / "voice"), "BUILD_MINUTES": 0.001}
    given["OVERRIDES"] = TINY | {"phoneme_language": "en-us"}
    code[0].source += "".join(f"\n{name} = {value!r}" for name, value in given.items())
    nbclient.execute(notebook, cwd=tmp_path, timeout=240)
    assert "<audio" in str([cell.outputs for cell in code])
