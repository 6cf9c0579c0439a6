"""The report's pictures as PNG bytes: curves from metrics.jsonl, and spectrograms."""

import io
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import librosa
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

Row = dict[str, Any]

_POINTS = 400  # a long run is averaged down to this many
_SPECTROGRAM_RANGE_DB = 80
_SPECTROGRAM_TOP_KHZ = 8


class Line(NamedTuple):
    label: str
    phase: str  # this and the key pick the values from metrics.jsonl
    key: str


class Chart(NamedTuple):
    title: str
    lines: Sequence[Line]
    top: float | None = None  # of the vertical axis, if the values should not decide it


def _both(key: str) -> list[Line]:
    return [Line("training", "train", key), Line("held out", "eval", key)]


def _each(phase: str, *keys: str) -> list[Line]:
    return [Line(key.replace("_", " "), phase, key) for key in keys]


_OPTIMIZER_CHARTS = (
    Chart("Learning rate", _each("train", "lr")),
    Chart("Gradient norm", _each("train", "grad_norm")),
)
VOICE_CHARTS = (
    Chart("Speaking freely", _each("eval", "coverage", "monotonicity", "focus", "stop_rate"), 1.05),
    Chart("Error rates", _each("eval", "cer", "wer")),
    Chart("Postnet loss", _both("postnet_loss")),
    Chart("Stop loss", _both("stopnet_loss")),
    Chart("Alignment error", _both("align_error")),
    *_OPTIMIZER_CHARTS,
)
RESOURCE_CHARTS = (
    Chart(
        "Memory (MB)", [Line("host", "train", "memory_mb"), Line("GPU", "train", "gpu_memory_mb")]
    ),
    Chart("Frames per second", _each("train", "frames_per_second")),
    Chart(
        "Seconds per step",
        [Line("step", "train", "step_time"), Line("waiting for data", "train", "loader_time")],
    ),
)


def loss_charts(rows: Sequence[Row]) -> list[Chart]:
    """For a run of any other kind: a chart for each value whose name ends in `_loss`."""
    keys = dict.fromkeys(key for row in rows for key in row if key.endswith("_loss"))
    titles = {key: key.replace("critic", "discriminator").replace("_", " ") for key in keys}
    losses = [Chart(title.capitalize(), _both(key)) for key, title in titles.items()]
    return [*losses, *_OPTIMIZER_CHARTS]


def _points(rows: Sequence[Row], line: Line) -> np.ndarray:  # (points, 2): step and value
    points = [
        (row["step"], row[line.key])
        for row in rows
        if row["phase"] == line.phase and row.get(line.key) is not None
    ]
    parts = np.array_split(np.array(points, float), min(len(points), _POINTS)) if points else []
    return np.array([part.mean(0) for part in parts])


def _mark_changes_of_r(axes: Axes, rows: Sequence[Row]) -> None:
    steps = [row for row in rows if row["phase"] == "train"]
    for before, row in pairwise([{}, *steps]):
        if row.get("r") != before.get("r"):
            axes.axvline(row["step"], color="0.55", linestyle=":", linewidth=1)
            place = axes.get_xaxis_transform()
            axes.text(
                row["step"], 1.01, f"r = {row['r']}", transform=place, fontsize=8, color="0.35"
            )


def _png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=130)
    return buffer.getvalue()


def draw(chart: Chart, rows: Sequence[Row]) -> bytes | None:
    """None if the run has no such values."""
    curves = {line.label: points for line in chart.lines if len(points := _points(rows, line))}
    if not curves:
        return None
    figure = Figure(figsize=(4.4, 2.7), layout="constrained")
    axes = figure.subplots()
    for label, points in curves.items():
        axes.plot(*points.T, label=label, linewidth=1.2, marker="." if len(points) < 40 else "")
    _mark_changes_of_r(axes, rows)
    values = np.concatenate([points[:, 1] for points in curves.values()])
    bottom, top = min(0, 1.08 * values.min()), chart.top or max(0, 1.08 * values.max())
    axes.set(xlabel="Step", ylim=(bottom, top if top > bottom else 1))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines[["top", "right"]].set_visible(False)
    if len(curves) > 1:
        axes.legend(frameon=False, fontsize=8)
    return _png(figure)


def draw_spectrogram(wave: np.ndarray, sample_rate: int, seconds: float) -> bytes:
    """Its time axis ends at `seconds`, so that two clips can be drawn to one scale.

    Frequency is linear, which shows pitch jumps and buzz better than mel bands do.
    """
    window = sample_rate // 32
    padded = np.pad(wave, (0, max(0, window - len(wave))))
    magnitudes = np.abs(librosa.stft(padded, n_fft=window, hop_length=window // 4))
    decibels = librosa.amplitude_to_db(magnitudes, ref=np.max, top_db=_SPECTROGRAM_RANGE_DB)
    figure = Figure(figsize=(5.4, 1.9), layout="constrained")
    axes, nyquist_khz = figure.subplots(), sample_rate / 2000
    image = axes.imshow(
        decibels,
        origin="lower",
        aspect="auto",
        cmap="magma",
        vmin=-_SPECTROGRAM_RANGE_DB,
        extent=(0, len(padded) / sample_rate, 0, nyquist_khz),
    )
    axes.set(xlim=(0, seconds), ylim=(0, min(nyquist_khz, _SPECTROGRAM_TOP_KHZ)))
    axes.set_facecolor(image.cmap(0))
    axes.set_xlabel("Seconds", fontsize=8)
    axes.set_ylabel("kHz", fontsize=8)
    axes.tick_params(labelsize=8)
    return _png(figure)
