"""Watching one text as it is decoded: where attention may look, and when speech ends.

Guarded, attention stays in a window that only moves forward, and is pushed on if it stalls. The
stopnet is not believed before attention has reached the end, and not waited for long after that.
`piper/decoding.py` has the same rules in tensors, so change the two together.
"""

import math
from dataclasses import dataclass
from typing import Literal

# "attention" is how a model without a stopnet ends, and "overrun" the same when it has one.
Ending = Literal["stopnet", "attention", "overrun", "limit"]

END_TOKENS = 5  # attention this close to the last token has reached the end
PATIENCE = 14  # the time of this many tokens on those last ones is enough
STALL = 9  # the time of this many tokens on one of them is too long
WINDOW, STRICT_WINDOW = (3, 5), (1, 2)  # tokens behind and ahead of the furthest so far


def step_limit(tokens: int, steps_per_token: float) -> int:
    """Two and a half times the expected length, and room for a slow single word."""
    return int((2.5 * tokens + 10) * steps_per_token) + 2


@dataclass
class Guard:
    """Follows one text's attention. `decode` asks for its window, and updates it at each step."""

    tokens: int
    steps_per_token: float
    has_stopnet: bool
    active: bool
    strict: bool = False  # a narrower window, for another try
    steps: int = 0
    steps_at_end: int = 0
    furthest: int = 0
    stalled: float = 0

    @property
    def _is_stuck(self) -> bool:
        return self.stalled >= STALL * self.steps_per_token

    @property
    def window(self) -> tuple[int, int]:
        """The first token that may be read, and the one after the last."""
        if not self.active:
            return 0, self.tokens
        behind, ahead = STRICT_WINDOW if self.strict else WINDOW
        if self._is_stuck:
            behind = -1
        ahead += math.ceil(1 / self.steps_per_token)
        first = min(max(0, self.furthest - behind), max(0, self.tokens - END_TOKENS))
        return first, min(self.tokens, self.furthest + ahead + 1)

    def update(self, peak: int, says_stop: bool) -> Ending | None:
        """Take a step's most attended token and stop signal, and say if the speech ends here."""
        self.steps += 1
        if peak <= self.furthest:
            self.stalled += 1
        else:  # a move that had to be forced earns only one token's time
            self.stalled = (STALL - 1) * self.steps_per_token if self._is_stuck else 0
        self.furthest = max(self.furthest, peak)
        self.steps_at_end += self.furthest >= self.tokens - END_TOKENS
        watchful = self.active or not self.has_stopnet
        if (
            self.has_stopnet
            and says_stop
            and self.steps > 1
            and (self.steps_at_end or not watchful)
        ):
            return "stopnet"
        limit = step_limit(self.tokens, self.steps_per_token)
        waited = self.steps_at_end >= max(2, PATIENCE * self.steps_per_token)
        if watchful and waited and self.steps > limit / 6:
            return "overrun" if self.has_stopnet else "attention"
        return "limit" if self.steps >= limit else None
