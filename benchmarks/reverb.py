"""Copies a dataset with an echo and a muffling like those of the Dutch corpus.

    python benchmarks/reverb.py ../shared/data/kathleen OUT

Train on the copy and on the original for the same steps, and score both: the words, the speaker
and the transcripts are the same, so any difference is what the effect costs.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import scipy.signal
import soundfile

# These were measured on the Dutch corpus.
DECAY_DB_PER_SECOND = 30
DIRECT_OVER_ECHO_DB = 10
TAIL_SECONDS = 1.4
# Its average spectrum less Kathleen's, as (Hz, dB).
MUFFLING = ((0, 0), (900, 0), (1300, -5), (2400, -9), (3300, -23), (4500, -31), (6200, -36))


def impulse_response(sample_rate: int) -> np.ndarray:
    seconds = np.arange(int(TAIL_SECONDS * sample_rate)) / sample_rate
    noise = np.random.default_rng(0).standard_normal(len(seconds))
    response = noise * 10 ** (-DECAY_DB_PER_SECOND * seconds / 20)
    response *= 10 ** (-DIRECT_OVER_ECHO_DB / 20) / np.linalg.norm(response)
    response[0] = 1
    hertz, decibels = np.array([*MUFFLING, (sample_rate / 2, MUFFLING[-1][1])]).T
    muffle = scipy.signal.firwin2(129, hertz, 10 ** (decibels / 20), fs=sample_rate)
    return scipy.signal.fftconvolve(response, muffle)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="an ljspeech folder of mono clips")
    parser.add_argument("out", type=Path, help="a new folder")
    args = parser.parse_args()
    (args.out / "wavs").mkdir(parents=True)
    for listing in args.source.glob("*.csv"):
        shutil.copyfile(listing, args.out / listing.name)
    for path in sorted((args.source / "wavs").iterdir()):
        wave, rate = soundfile.read(path, dtype="float32")
        wet = scipy.signal.fftconvolve(wave, impulse_response(rate).astype(np.float32))
        soundfile.write(args.out / "wavs" / f"{path.stem}.wav", 0.95 * wet / abs(wet).max(), rate)


if __name__ == "__main__":
    main()
