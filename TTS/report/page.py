"""The report's page. It has no script, loads nothing, and shows users' text only as text."""

import base64
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2

from TTS.checkpoint.metrics import read_metrics
from TTS.config.syntax import read_document
from TTS.errors import ConfigError, DataError, TTSError
from TTS.evaluation.judgement import SCORES_FILE, judge_run, scoring_command
from TTS.evaluation.summary import score_notes, score_tables
from TTS.evaluation.verdict import MEANINGS
from TTS.files import read_json, read_text, write_text
from TTS.report.charts import RESOURCE_CHARTS, VOICE_CHARTS, Chart, Row, draw, loss_charts
from TTS.report.samples import held_out_samples, stored_samples
from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)

HELD_OUT_CLIPS, MOST_HELD_OUT_CLIPS = 8, 100
_MARK = b'<meta name="generator" content="tacotron2-trainer report">'  # page.html starts with it


@dataclass(frozen=True)
class RunView:
    """A run folder of any kind, finished or not, as page.html reads it."""

    path: Path

    @cached_property
    def rows(self) -> list[Row]:
        rows = read_metrics(self.path / "metrics.jsonl")
        for row in rows:
            if row.get("step_time") and "frames" in row:
                row["frames_per_second"] = row["frames"] / row["step_time"]
        return rows

    @cached_property
    def config(self) -> Mapping[str, Any]:
        file = self.path / "config.json"
        return read_document(file).values if file.exists() else {}

    @property
    def config_text(self) -> str:
        return read_text(self.path / "config.json") if self.config else ""

    @property
    def is_voice(self) -> bool:
        """Whether it trains Tacotron2. A vocoder's run has other losses, and no verdict."""
        return str(self.config.get("model", "tacotron2")).lower() == "tacotron2"

    @property
    def verdict(self) -> Row | None:
        """The last row that has one."""
        return next((row for row in reversed(self.rows) if row.get("verdict") in MEANINGS), None)

    @property
    def facts(self) -> dict[str, str]:
        steps = [row for row in self.rows if row["phase"] == "train"]
        if not steps:
            return {}
        seconds = sum(row["step_time"] + row["loader_time"] for row in steps)
        frames = sum(row.get("frames", 0) for row in steps)
        return {
            "Steps": f"{steps[-1]['step']:,}",
            "Epoch": f"{steps[-1]['epoch']:,}",
            "Time in steps": str(timedelta(seconds=round(seconds))),
            **({"Frames per second": f"{frames / seconds:,.0f}"} if frames else {}),
            "Peak memory": f"{max(row['memory_mb'] for row in steps):,.0f} MB",
            "Skipped steps": str(sum(bool(row.get("skipped")) for row in steps)),
        }

    def learning_charts(self) -> dict[str, bytes]:
        return self._drawn(VOICE_CHARTS if self.is_voice else loss_charts(self.rows))

    def resource_charts(self) -> dict[str, bytes]:
        return self._drawn(RESOURCE_CHARTS)

    def _drawn(self, charts: Sequence[Chart]) -> dict[str, bytes]:
        return {chart.title: png for chart in charts if (png := draw(chart, self.rows))}


class Report:
    """The page of a run. Making one speaks and draws everything, so that `write` is quick.

    Up to `clips` held-out recordings are played beside the speech of `voice`. By default that is
    the run's own voice, opened on the CPU with the config's `overrides`.
    """

    def __init__(
        self,
        run: Path,
        voice: Voice | None = None,
        *,
        clips: int = HELD_OUT_CLIPS,
        overrides: Mapping[str, Any] | None = None,
    ) -> None:
        if not 0 <= clips <= MOST_HELD_OUT_CLIPS:
            raise ConfigError(f"--clips must be from 0 to {MOST_HELD_OUT_CLIPS}.")
        if not (run / "metrics.jsonl").is_file():
            raise DataError(f"{run} has no metrics.jsonl. Give a run folder.")
        view, vocoder = RunView(run), RunView(run / "vocoder")
        self._scores_file, self._rows = run / SCORES_FILE, view.rows + vocoder.rows
        self._values: dict[str, Any] = {
            "name": run.resolve().name,
            "run": view,
            "scoring_command": scoring_command(run),
            "learning_charts": view.learning_charts(),
            "resource_charts": view.resource_charts(),
        }
        if vocoder.rows:
            self._values |= {"vocoder": vocoder, "vocoder_charts": vocoder.learning_charts()}
        if view.is_voice and clips:
            self._values["held_out"] = _held_out(run, voice, clips, overrides)

    def write(self, path: Path) -> None:
        """It replaces an earlier report and nothing else. The run's scores are read now."""
        _require_replaceable(path)
        values = {"judgement": None} | self._values
        if self._scores_file.is_file():
            values["scores"] = _scores(self._scores_file, self._rows)
            values["judgement"] = judge_run(self._scores_file.parent)
        write_text(path, _template().render(values))


def write_report(
    run: Path,
    path: Path,
    voice: Voice | None = None,
    *,
    clips: int = HELD_OUT_CLIPS,
    overrides: Mapping[str, Any] | None = None,
) -> None:
    """Writes the `Report` of `run` to `path`, which is checked before any work is done."""
    _require_replaceable(path)
    Report(run, voice, clips=clips, overrides=overrides).write(path)


def _require_replaceable(path: Path) -> None:
    if path.exists() and not _is_report(path):
        raise DataError(f"{path} already exists, and is no report. Choose another --out_path.")


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return _MARK in file.read(200)


def _scores(file: Path, rows: Sequence[Row]) -> dict[str, Any]:
    try:
        scores = read_json(file)
        tables, notes = score_tables(scores), score_notes(scores)
    except (TTSError, AttributeError, KeyError, TypeError, ValueError):
        problem = f"{file} does not hold the output of `tts evaluate --json`, so it is left out."
        log.warning(problem)
        return {"tables": [], "notes": [problem], "are_stale": False}
    last_step_time = max((row["time"] for row in rows if row["phase"] == "train"), default=0)
    return {"tables": tables, "notes": notes, "are_stale": last_step_time > file.stat().st_mtime}


def _held_out(
    run: Path, voice: Voice | None, clips: int, overrides: Mapping[str, Any] | None
) -> dict[str, Any]:
    """The rest of the report is worth having when the data has moved, or nothing is saved yet."""
    try:
        voice = voice or Voice.load(run, device="cpu", overrides=overrides)
        return {"samples": held_out_samples(voice, clips)}
    except TTSError as error:
        log.warning("The report has no held-out recordings: %s", error)
        return {"samples": [], "problem": str(error)}


def _data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("TTS.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["data_url"] = _data_url
    environment.globals |= {"meanings": MEANINGS, "stored_samples": stored_samples}
    return environment.get_template("page.html")
