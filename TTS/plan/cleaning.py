"""Whether a dataset's recordings need cleaning, from a few of its clips."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from statistics import median

from TTS.audio import cleaning
from TTS.audio.io import BadAudio, read_audio
from TTS.plan.machine import Keys

_FEWEST_SECONDS = 0.5
# Against a clip's own power. Recordings with less are left exactly as they are.
_AUDIBLE_RUMBLE_DB, _AUDIBLE_NOISE_DB = -25, -38
# Noise is lowered only to that of a good recording, as more costs a voice some of its likeness.
_GOOD_NOISE_DB, _MOST_REDUCTION_DB = -43, 20


def plan_cleaning(recordings: Sequence[Path], overrides: Keys) -> tuple[Keys, list[str]]:
    """The audio keys, and a sentence for each fault that they mend."""
    hums, rumbles, noises = Counter[int](), [], []
    for path in recordings:
        with suppress(BadAudio):  # reading the corpus names it
            wave, rate = read_audio(path)[:2]
            if len(wave) < _FEWEST_SECONDS * rate:
                continue
            rumbles.append(cleaning.rumble_db(wave, rate))
            if hum := cleaning.find_hum(wave, rate):
                hums[hum.mains_hz] += 1
            noise = cleaning.noise_db(cleaning.without_hum_and_rumble(wave, rate, hum), rate)
            noises.append(-float("inf") if noise is None else noise)
    keys: Keys = {"remove_hum": False, "noise_reduction_db": 0}
    reasons = []
    fewest_with_hum = cleaning.SHARE_WITH_HUM * len(rumbles)
    faults = [f"a {hertz} Hz hum" for hertz, clips in hums.items() if clips >= fewest_with_hum]
    faults += ["rumble"] if rumbles and median(rumbles) > _AUDIBLE_RUMBLE_DB else []
    if faults and "audio.remove_hum" not in overrides:
        keys["remove_hum"] = True
        reasons.append(
            f"The recordings have {' and '.join(faults)}, which the voice will not hear. "
            "--set audio.remove_hum=false keeps that."
        )
    is_noisy = bool(noises) and median(noises) > _AUDIBLE_NOISE_DB
    if is_noisy and "audio.noise_reduction_db" not in overrides:
        keys["noise_reduction_db"] = min(_MOST_REDUCTION_DB, round(median(noises) - _GOOD_NOISE_DB))
        reasons.append(
            f"The recordings have steady noise {-median(noises):.0f} dB under the speech, which is "
            "lowered. --set audio.noise_reduction_db=0 keeps it."
        )
    return keys, reasons
