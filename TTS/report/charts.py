"""Curves from metrics.jsonl, as PNG bytes."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Row = dict[str, Any]

_POINTS = 400  # a long run is averaged down to this many


class Chart(NamedTuple):
    title: str
    lines: dict[str, tuple[str, str]]  # label -> (phase, key)
    top: float | None = None


def _both(key: str) -> dict[str, tuple[str, str]]:
    return {"training": ("train", key), "held out": ("eval", key)}


def _each(phase: str, *keys: str) -> dict[str, tuple[str, str]]:
    return {key.replace("_", " "): (phase, key) for key in keys}


SECTIONS = {
    "Learning": (
        Chart(
            "Speaking freely", _each("eval", "coverage", "monotonicity", "focus", "stop_rate"), 1.05
        ),
        Chart("Error rates", _each("eval", "cer", "wer")),
        Chart("Postnet loss", _both("postnet_loss")),
        Chart("Stop loss", _both("stopnet_loss")),
        Chart("Alignment error", _both("align_error")),
        Chart("Learning rate", _each("train", "lr")),
        Chart("Gradient norm", _each("train", "grad_norm")),
    ),
    "Memory and speed": (
        Chart("Memory (MB)", {"host": ("train", "memory_mb"), "GPU": ("train", "gpu_memory_mb")}),
        Chart("Frames per second", _each("train", "frames_per_second")),
        Chart(
            "Seconds per step",
            {"step": ("train", "step_time"), "waiting for data": ("train", "loader_time")},
        ),
    ),
}


def _series(rows: Sequence[Row], phase: str, key: str) -> np.ndarray:
    points = [
        (row["step"], row[key])
        for row in rows
        if row["phase"] == phase and row.get(key) is not None
    ]
    parts = np.array_split(np.array(points, float), min(len(points), _POINTS)) if points else []
    return np.array([part.mean(0) for part in parts])


def draw(chart: Chart, rows: Sequence[Row]) -> bytes | None:
    """None if the run has no such values. Dotted lines mark each change of r."""
    series = {label: s for label, source in chart.lines.items() if len(s := _series(rows, *source))}
    if not series:
        return None
    figure = Figure(figsize=(4.4, 2.7), layout="constrained")
    axes = figure.subplots()
    for label, points in series.items():
        axes.plot(*points.T, label=label, linewidth=1.2, marker="." if len(points) < 40 else "")
    for before, row in pairwise([{"r": None}, *(row for row in rows if row["phase"] == "train")]):
        if row["r"] != before["r"]:
            axes.axvline(row["step"], color="0.55", linestyle=":", linewidth=1)
            place = axes.get_xaxis_transform()
            axes.text(
                row["step"], 1.01, f"r = {row['r']}", transform=place, fontsize=8, color="0.35"
            )
    axes.set(
        xlabel="Step",
        ylim=(0, chart.top or 1.08 * max(s[:, 1].max() for s in series.values()) or 1),
    )
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    if len(series) > 1:
        axes.legend(frameon=False, fontsize=8)
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return buffer.getvalue()
