"""The edit distance, from the one package of the `prepare` extra that is needed on import."""

from TTS.errors import missing_extra

try:
    from rapidfuzz.distance import Levenshtein
except ImportError:
    raise missing_extra("Preparing recordings", "prepare") from None

__all__ = ["Levenshtein"]
