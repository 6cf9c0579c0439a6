"""The report's page. It has no script, loads nothing, and shows users' text only as text."""

import base64
from collections.abc import Iterator
from datetime import timedelta
from html import escape
from pathlib import Path

import numpy as np

from TTS.checkpoint.metrics import read_metrics
from TTS.config.syntax import read_document
from TTS.errors import DataError
from TTS.files import read_text, write_text
from TTS.report.charts import SECTIONS, Row, draw

_MOMENTS = 4  # evaluations whose test sentences are shown: the first, the last and some between
_MARK = '<meta name="generator" content="tacotron2-trainer report">'
_MEANINGS = {
    "not aligned yet": "Attention does not follow the text, so the speech is babble.",
    "aligning": "Attention has begun to follow the text, but slips or does not stop in time.",
    "speaking": "The text is read in order, and ends. Clarity goes on improving with training.",
}
_HEAD = f"""<!doctype html>
<html lang="en"><meta charset="utf-8">{_MARK}
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; img-src data:; media-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>
body {{ font: 16px/1.45 system-ui, sans-serif; color: #1c2024; background: #fff;
  max-width: 1180px; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }}
h2 {{ margin-top: 2.2rem; border-bottom: 1px solid #d7dbdf }}
h3 {{ font-size: 1rem; margin: 1.4rem 0 .3rem }}
.verdict {{ padding: .8rem 1rem; border-left: 5px solid #b45309; background: #fdf5e9 }}
.verdict.speaking {{ border-color: #15803d; background: #edf8f0 }}
.grid {{ display: grid; gap: 1rem; grid-template-columns: repeat(auto-fill, minmax(260px, 1fr)) }}
.charts {{ grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)) }}
figure {{ margin: 0 }} img, audio {{ width: 100% }} figcaption, dt {{ color: #57606a }}
dl {{ display: flex; flex-wrap: wrap; gap: .5rem 2.5rem }} dd {{ margin: 0; font-size: 1.2rem }}
pre {{ white-space: pre-wrap; font-size: .8rem }}
</style>"""


def _data(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _image(content: bytes, description: str) -> str:
    return f'<img alt="{escape(description)}" src="{_data("image/png", content)}">'


def _summary(rows: list[Row]) -> Iterator[str]:
    steps = [row for row in rows if row["phase"] == "train"]
    if judged := [row for row in rows if row.get("verdict") in _MEANINGS]:
        verdict = judged[-1]["verdict"]
        yield (
            f'<p class="verdict {verdict}"><strong>Verdict at step {judged[-1]["step"]:,}: '
            f"{verdict}.</strong> {_MEANINGS[verdict]}</p>"
        )
    else:
        yield '<p class="verdict">No verdict yet: the run has not been evaluated.</p>'
    if steps:
        seconds = sum(row["step_time"] + row["loader_time"] for row in steps)
        facts = {
            "Steps": f"{steps[-1]['step']:,}",
            "Epoch": f"{steps[-1]['epoch']:,}",
            "Time in steps": timedelta(seconds=round(seconds)),
            "Frames per second": f"{sum(row['frames'] for row in steps) / seconds:,.0f}",
            "Peak memory": f"{max(row['memory_mb'] for row in steps):,.0f} MB",
            "Skipped steps": sum(bool(row.get("skipped")) for row in steps),
        }
        items = (f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in facts.items())
        yield f"<dl>{''.join(items)}</dl>"


def _sentences(run: Path) -> Iterator[str]:
    steps = sorted(int(path.name) for path in run.glob("test_audios/*") if path.name.isdecimal())
    if not steps:
        yield "<p>None has been spoken yet; <code>test_delay_epochs</code> says when.</p>"
        return
    by_text: dict[str, list[str]] = {}
    for index in np.unique(np.linspace(0, len(steps) - 1, _MOMENTS).round().astype(int)):
        wavs = (run / "test_audios" / str(steps[index])).glob("TestSentence_*.wav")
        for wav in sorted(wavs, key=lambda path: (len(path.name), path.name)):
            words, picture = wav.with_suffix(".txt"), wav.with_suffix(".png")
            by_text.setdefault(read_text(words) if words.exists() else wav.stem, []).append(
                f"<figure><figcaption>Step {steps[index]:,}</figcaption>"
                + (_image(picture.read_bytes(), "Alignment") if picture.exists() else "")
                + f'<audio controls src="{_data("audio/wav", wav.read_bytes())}"></audio></figure>'
            )
    for text, figures in by_text.items():
        yield f'<h3>{escape(text)}</h3><div class="grid">{"".join(figures)}</div>'


def write_report(run: Path, path: Path) -> None:
    """An earlier report at `path` is replaced; any other file is refused."""
    if not (run / "metrics.jsonl").is_file():
        raise DataError(f"{run} has no metrics.jsonl. Give a run folder.")
    if path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()[:200]):
        raise DataError(f"{path} already exists, and is no report. Choose another --out_path.")
    rows, config = read_metrics(run / "metrics.jsonl"), run / "config.json"
    for row in rows:
        if row.get("step_time"):
            row["frames_per_second"] = row["frames"] / row["step_time"]
    name = escape(run.resolve().name)
    parts = [_HEAD, f"<title>{name}</title><h1>{name}</h1>"]
    if config.exists() and (about := read_document(config).values.get("run_description")):
        parts.append(f"<p>{escape(str(about))}</p>")
    parts += [*_summary(rows), "<h2>Test sentences</h2>", *_sentences(run)]
    for heading, charts in SECTIONS.items():
        figures = [
            f"<figure><figcaption>{chart.title}</figcaption>{_image(png, chart.title)}</figure>"
            for chart in charts
            if (png := draw(chart, rows))
        ]
        parts.append(f'<h2>{heading}</h2><div class="grid charts">{"".join(figures)}</div>')
    if config.exists():
        parts.append(
            f"<details><summary>Config</summary><pre>{escape(read_text(config))}</pre></details>"
        )
    write_text(path, "\n".join([*parts, "</html>"]))
