"""The values of SSML's attributes: times, rates, pitches and volumes.

Each function raises `ValueError`, with the forms that it takes, for a value that it cannot read.
"""

import math
import re

_NUMBER = r"(\d{1,6}(?:\.\d{0,6})?|\.\d{1,6})"

# SSML leaves the sizes of its labels to the synthesiser.
_STRENGTHS = {  # seconds
    "none": 0.0,
    "x-weak": 0.05,
    "weak": 0.15,
    "medium": 0.3,
    "strong": 0.6,
    "x-strong": 1.0,
}
_RATES = {"x-slow": 0.6, "slow": 0.8, "medium": 1, "default": 1, "fast": 1.25, "x-fast": 1.6}
_PITCHES = {"x-low": -4, "low": -2, "medium": 0, "default": 0, "high": 2, "x-high": 4}  # semitones
_VOLUMES = {  # decibels
    "silent": -math.inf,
    "x-soft": -12,
    "soft": -6,
    "medium": 0,
    "default": 0,
    "loud": 3,
    "x-loud": 6,
}
_LOUDEST = 4.0  # times the usual amplitude


def _quantity(value: str, unit: str) -> float | None:
    match = re.fullmatch(f"([+-]?){_NUMBER} ?{unit}", value, re.IGNORECASE)
    return None if match is None else float(match[1] + match[2])


def seconds_of_time(value: str) -> float:
    for unit, seconds in (("ms", 0.001), ("s", 1.0)):
        if (amount := _quantity(value, unit)) is not None and amount >= 0:
            return amount * seconds
    raise ValueError("250ms or 1.5s")


def seconds_of_strength(value: str) -> float:
    if value not in _STRENGTHS:
        raise ValueError(", ".join(_STRENGTHS))
    return _STRENGTHS[value]


def speed_of(value: str, current: float, usual: float) -> float:
    """A signed percentage changes the current speed. Any other value is a factor on the usual."""
    if value in _RATES:
        return usual * _RATES[value]
    if (percent := _quantity(value, "%")) is not None:
        return current * (1 + percent / 100) if value[0] in "+-" else usual * percent / 100
    if (factor := _quantity(value, "")) is not None and value[0] not in "+-":
        return usual * factor
    raise ValueError(f"80%, +20%, 1.2 or one of {', '.join(_RATES)}")


def semitones_of(value: str, current: float, usual: float) -> float:
    if value in _PITCHES:
        return usual + _PITCHES[value]
    if (semitones := _quantity(value, "st")) is not None:
        return current + semitones
    if (percent := _quantity(value, "%")) is not None and percent > -100:
        return current + 12 * math.log2(1 + percent / 100)
    raise ValueError(f"+2st, -10% or one of {', '.join(_PITCHES)}")


def volume_of(value: str, current: float) -> float:
    """A bare number is SSML 1.0's: an amplitude, of which 100 is the usual, or a change of it."""
    if value in _VOLUMES:
        return 10 ** (_VOLUMES[value] / 20)
    if (decibels := _quantity(value, "dB")) is not None and decibels < 100:
        return min(current * 10 ** (decibels / 20), _LOUDEST)
    if (percent := _quantity(value, "%")) is not None and value[0] in "+-" and percent >= -100:
        return min(current * (1 + percent / 100), _LOUDEST)
    if (amount := _quantity(value, "")) is not None and abs(amount) <= 100:
        changed = current + amount / 100 if value[0] in "+-" else amount / 100
        return min(max(changed, 0.0), _LOUDEST)
    raise ValueError(f"-6dB, +20%, 0 to 100, or one of {', '.join(_VOLUMES)}")
