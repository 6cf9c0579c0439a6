"""Makes a copy of a dataset's first minutes as a bad room would have recorded them.

    python benchmarks/home_recordings.py DATASET --minutes 5

It adds mains hum 30 dB under the speech and pink noise 35 dB under it, and prints the new folder,
which `build.py` takes in place of the dataset.
"""

import argparse
import shutil
from pathlib import Path

import numpy as np
import soundfile
from build import first_minutes

HUM_DB, NOISE_DB = -30, -35
MAINS_HZ = 50.04  # the mains are never exact
HUM_HARMONICS = {1: 1.0, 2: 0.5, 3: 0.4, 5: 0.2}  # their amplitudes
LOWEST_NOISE_HZ = 20


def room(samples: int, rate: int, random: np.random.Generator) -> np.ndarray:
    """For speech of unit power."""
    cycles = MAINS_HZ * (np.arange(samples) / rate + random.random())
    hum = np.sum([size * np.sin(2 * np.pi * n * cycles) for n, size in HUM_HARMONICS.items()], 0)
    hertz = np.fft.rfftfreq(samples, 1 / rate).clip(LOWEST_NOISE_HZ)
    noise = np.fft.irfft(np.fft.rfft(random.standard_normal(samples)) / np.sqrt(hertz), samples)
    return hum / hum.std() * 10 ** (HUM_DB / 20) + noise / noise.std() * 10 ** (NOISE_DB / 20)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--minutes", type=float, default=5)
    args = parser.parse_args()
    clean, random = first_minutes(args.dataset, args.minutes), np.random.default_rng(0)
    noisy = clean.with_name(f"{clean.name}-at-home")
    (noisy / "wavs").mkdir(parents=True, exist_ok=True)
    shutil.copy(clean / "metadata.csv", noisy)
    clips = {path: soundfile.read(path) for path in sorted((clean / "wavs").iterdir())}
    level = np.concatenate([wave for wave, _ in clips.values()]).std()
    for path, (wave, rate) in clips.items():
        soundfile.write(
            noisy / "wavs" / path.name, wave + level * room(len(wave), rate, random), rate
        )
    print(noisy)


if __name__ == "__main__":
    main()
