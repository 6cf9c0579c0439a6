"""Alignments and spectrograms as pictures."""

import warnings
from collections.abc import Sequence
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


def save_alignment(
    path: Path, blocks: Sequence[tuple[np.ndarray, float, float]], text: str
) -> None:
    """Blocks are (S, L), with their start and end in seconds. A clean diagonal is good reading."""
    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes, tokens = figure.subplots(), 0
    for alignment, start, end in blocks:
        extent = (start, end, tokens, tokens := tokens + alignment.shape[1])
        axes.imshow(
            alignment.T, origin="lower", aspect="auto", interpolation="none", extent=extent, vmin=0
        )
    axes.set(xlabel="Seconds", ylabel="Token", xlim=(0, blocks[-1][2]), ylim=(0, tokens))
    axes.set_facecolor(colormaps["viridis"](0))
    axes.set_title(text if len(text) < 85 else text[:82] + "...", fontsize=10, parse_math=False)
    with atomic_write(path, durable=False) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the font lacks some scripts
        figure.savefig(file, format="png", dpi=100)
