"""Alignments and spectrograms as pictures."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from TTS.files import atomic_write


def heatmap(values: np.ndarray) -> np.ndarray:
    """(time, rows) to an RGB array, enlarged to be legible, with the first row at the bottom."""
    if not np.isfinite(values).all():
        raise ValueError("the values are not finite")
    scaled = (values - values.min()) / max(float(np.ptp(values)), 1e-9)
    image = colormaps["viridis"](scaled.T[::-1], bytes=True)[..., :3]
    return image.repeat(max(1, 240 // image.shape[0]), 0).repeat(max(1, 480 // image.shape[1]), 1)


def save_alignment(path: Path, alignment: np.ndarray, text: str, step_seconds: float) -> None:
    """`alignment` is (S, L). A clean diagonal means that the text was read in order."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    extent = (0, len(alignment) * step_seconds, 0, alignment.shape[1])
    axes.imshow(alignment.T, origin="lower", aspect="auto", interpolation="none", extent=extent)
    axes.set(xlabel="Seconds", ylabel="Token")
    axes.set_title(text if len(text) < 85 else text[:82] + "...", fontsize=10, parse_math=False)
    with atomic_write(path, durable=False) as file:
        figure.savefig(file, format="png", dpi=100)
