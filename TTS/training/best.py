"""Keeping `best_model.pth.tar` and the run's best score true to each other."""

import logging
import math
from contextlib import suppress
from pathlib import Path

from TTS.checkpoint.envelope import Envelope, load_envelope, save_envelope
from TTS.checkpoint.folder import RunFolder
from TTS.checkpoint.metrics import read_metrics
from TTS.errors import CheckpointError
from TTS.training.saving import Saver
from TTS.training.state import TrainState

log = logging.getLogger(__name__)


class BestModel:
    """Rank 0 offers it each evaluation's score. The lower score is the better."""

    def __init__(self, saver: Saver) -> None:
        self.saver, self.folder, self.state = saver, saver.folder, saver.state

    def offer(self, score: float, scale: str) -> None:
        """When the scale changes, the best model so far is kept under another name."""
        state = self.state
        old_score, old_scale = state.best_score, state.best_scale
        to_beat = old_score if old_score is not None and scale == old_scale else math.inf
        if state.decay is None:  # a decay may have begun because of this count, which must stay
            state.stale_evaluations = 0 if score < to_beat else state.stale_evaluations + 1
        if not score < to_beat:
            return
        state.best_score, state.best_scale = score, scale
        try:
            if to_beat == math.inf and old_scale and self.folder.best.exists():
                self.folder.keep_copy(self.folder.best, f"best_model_{old_scale}", ".pth.tar")
            self._save(self.saver.snapshot())
        except (CheckpointError, OSError) as error:
            log.warning("The best model was not saved: %s", error)
            state.best_score, state.best_scale = old_score, old_scale

    def ensure_one_exists(self) -> None:
        """A run that ends before any evaluation has competed leaves its last model as the best."""
        if not self.folder.best.exists():
            self.state.best_score = None
            self._save(self.saver.snapshot())

    def inherit(self, source: Path) -> None:
        """A restored run keeps its best score only together with the model that earned it."""
        state = self.state
        if state.best_score is None:
            return
        with suppress(CheckpointError):
            best = load_envelope(RunFolder(source if source.is_dir() else source.parent).best)
            if _state_of(best).best_score == state.best_score and best.step <= state.step:
                save_envelope(best, self.folder.best)
                return
        log.info("The best model up to step %d is gone, so its score is not kept.", state.step)
        state.best_score = None

    def replace_if_lost(self) -> None:
        """If a continued run's best model is damaged or gone, the best survivor takes its place."""
        state = self.state
        if state.best_score is None or self.folder.best.exists():
            return
        scores = self._scores_of_survivors()
        if not scores:
            log.warning("The best model is lost, and no checkpoint has a score. The next will do.")
            state.best_score = None
            return
        step = min(scores, key=scores.__getitem__)
        log.warning("The best model is lost. The checkpoint of step %d takes its place.", step)
        heir = load_envelope(self.folder.checkpoint(step))
        state.best_score = scores[step]
        heir.training["position"] |= {"best_score": scores[step], "best_scale": state.best_scale}
        self._save(heir)

    def _scores_of_survivors(self) -> dict[int, float]:
        """By step. A checkpoint between two evaluations is given the score of the one before."""
        rows = read_metrics(self.folder.metrics)
        evaluations = {row["step"]: row for row in rows if row["phase"] == "eval"}
        scores = {}
        for step in self.folder.steps():
            with suppress(CheckpointError):
                then = _state_of(load_envelope(self.folder.checkpoint(step)))
                name, scale = self.saver.task.criterion(then)
                if step in evaluations:
                    score = evaluations[step].get(name)
                else:
                    score = then.last_evaluation.get(name) if then.best_scale == scale else None
                if scale == self.state.best_scale and score is not None and math.isfinite(score):
                    scores[step] = score
        return scores

    def _save(self, checkpoint: Envelope) -> None:
        save_envelope(checkpoint, self.folder.best)
        log.info(" > BEST MODEL : %s", self.folder.best)


def _state_of(checkpoint: Envelope) -> TrainState:
    return TrainState.from_dict(checkpoint.training.get("position", {}))
