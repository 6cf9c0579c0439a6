"""What is measured and spoken during a run."""

from dataclasses import dataclass
from typing import Literal

from TTS.config.option import option


@dataclass(frozen=True, kw_only=True)
class EvaluationSchedule:
    """Evaluation"""

    run_eval: bool = option(True, "Score and speak the held-out clips.")
    eval_every_epochs: int = option(1, "Epochs between evaluations.", ge=1)
    eval_minutes: float | None = option(
        None, "Skip an evaluation that comes sooner than this after the last; null is never.", gt=0
    )
    patience: int | None = option(
        None,
        "After this many evaluations without a better score, decay the rate as `lr_decay_share` "
        "says and end the run; null is never.",
        ge=1,
    )


# The keys above serve every task. Tacotron2 adds these.
@dataclass(frozen=True, kw_only=True)
class EvaluationConfig(EvaluationSchedule):
    """Evaluation"""

    eval_batch_size: int = option(16, "Clips per rank in evaluation.", ge=1)
    test_delay_epochs: int = option(-1, "Speak test sentences after this epoch (from 0).", ge=-1)
    test_sentences_file: str | None = option(
        None, "One per line; null is built-in English, or held-out transcripts.", path=True
    )
    style_wav_for_test: str | None = option(
        None, "With `use_gst`, a recording in whose style they are spoken.", path=True
    )
    verdict_sentences: int = option(16, "Held-out transcripts spoken for the verdict.", ge=1)
    alignment_due_step: int | None = option(
        None, "Warn if not aligned by then; null is 1,500 with Muon, else 15,000.", ge=0
    )
    eval_cer: bool = option(False, "Also score those transcripts with a recogniser.")
    recognizer: str | None = option(None, "Its name or folder; null suits the language.")
    best_metric: Literal["loss", "cer", "speech"] = option(
        "loss",
        "What chooses `best_model.pth.tar`. `speech` is the distance of free-running speech from "
        "the held-out recordings, and needs no recogniser. Without `run_eval` it gives way to "
        "the training loss, with a warning.",
    )
