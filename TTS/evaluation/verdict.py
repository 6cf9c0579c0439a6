"""Whether a model's attention reads a text in order and stops, when nothing guides it.

The loss does not tell that. The verdict in turn does not tell whether the words can be understood.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.decode import Decoding

NOT_ALIGNED, ALIGNING, SPEAKING = "not aligned yet", "aligning", "speaking"

MEANINGS = {
    NOT_ALIGNED: "Attention does not follow the text, so the speech is babble.",
    ALIGNING: "Attention has begun to follow the text, but slips or does not stop in time.",
    SPEAKING: (
        "Attention follows the text and stops. That does not show that the words are clear: "
        "listen, or score it with tts evaluate."
    ),
}

OVERDUE = (
    "Attention is overdue: it has not aligned after %d steps. Likely causes: transcripts that do "
    "not belong to their audio; the wrong phoneme_language; long silences (lower audio.trim_db); "
    "under half an hour of speech (start from a voice with --finetune_path); ga_alpha at 0; or a "
    "small r at the start."
)


@dataclass(frozen=True)
class FreeRunning:
    """Measures of held-out sentences that were spoken without guards, at each evaluation."""

    coverage: float
    monotonicity: float
    focus: float
    stop_rate: float
    length_ratio: float  # spoken frames over recorded frames

    @classmethod
    def measure(cls, decodings: Sequence[Decoding], frames: Sequence[int]) -> "FreeRunning":
        scores = [score_alignment(decoding.alignment) for decoding in decodings]
        return cls(
            coverage=fmean(score.coverage for score in scores),
            monotonicity=fmean(score.monotonicity for score in scores),
            focus=fmean(score.focus for score in scores),
            stop_rate=fmean(decoding.stopped for decoding in decodings),
            length_ratio=sum(len(decoding.mel) for decoding in decodings) / sum(frames),
        )

    @property
    def verdict(self) -> str:
        # Guided attention draws a diagonal even for shuffled transcripts, but never a sharp one.
        if self.focus < 0.5 or self.coverage < 0.6 or self.monotonicity < 0.6:
            return NOT_ALIGNED
        in_order = min(self.coverage, self.monotonicity) >= 0.95 and self.focus >= 0.93
        ends_well = self.stop_rate >= 0.9 and 0.75 <= self.length_ratio <= 1.3
        return SPEAKING if in_order and ends_well else ALIGNING
