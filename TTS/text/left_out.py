"""The account of what a text holds and the voice does not say."""

from collections import Counter

_EXAMPLES, _LONGEST_EXAMPLE = 3, 40
_REMEDIES = {"tags": "SSML has effect only inside <speak>, or with --ssml."}
_USUAL_REMEDY = "To hear it, pass --verbatim (verbatim=True)."


class LeftOut:
    """Counts each kind, and keeps its first few examples."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._examples: dict[str, list[str]] = {}

    def add(self, kind: str, text: str) -> None:
        self._counts[kind] += 1
        examples = self._examples.setdefault(kind, [])
        example = text[:_LONGEST_EXAMPLE] + "..." * (len(text) > _LONGEST_EXAMPLE)
        if len(examples) < _EXAMPLES and example not in examples:
            examples.append(example)

    def warnings(self) -> list[str]:
        """One for each kind."""
        return [
            f"Not spoken: {kind} ({count}), as at {', '.join(map(repr, self._examples[kind]))}. "
            + _REMEDIES.get(kind, _USUAL_REMEDY)
            for kind, count in self._counts.items()
        ]
