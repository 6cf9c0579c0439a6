"""Finding wrong transcripts: a trained model predicts their audio badly, and loses its place."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from TTS.evaluation.teacher_forced import Forced
from TTS.synthesis.alignment import score_alignment


def rank_clips(passes: Iterable[Forced]) -> list[dict[str, Any]]:
    """Most suspect first: by how many deviations the two measures lie above their medians."""
    rows: list[dict[str, Any]] = []
    for forced in passes:
        score, entry = score_alignment(forced.alignment), forced.clip.entry
        rows.append(
            {
                "file": entry.file,
                "line": entry.line,
                "audio": entry.audio,
                "text": entry.text,
                "loss": float(np.abs(forced.mel - forced.target).mean()),
                "misalignment": 1 - score.focus * score.coverage * score.monotonicity,
            }
        )
    measures = np.array([[row["loss"], row["misalignment"]] for row in rows])
    suspicion = ((measures - np.median(measures, 0)) / (measures.std(0) + 1e-9)).mean(1)
    return [rows[i] | {"suspicion": float(suspicion[i])} for i in np.argsort(-suspicion)]
