"""Finding and removing what a room adds to a clip: mains hum, rumble and steady noise.

Each clip is judged by itself, so that its result never depends on the other clips.
"""

from typing import NamedTuple

import numpy as np
import scipy  # its parts load on first use

from TTS.audio.io import resample

MAINS_HZ = (50, 60)
SHARE_WITH_HUM = 0.3  # of some clips; in fewer, it is chance or too faint to matter
RUMBLE_HZ = 45  # under the lowest speaking voice

_HUM_RATE = 3000
_ORDERS = np.arange(1, 21)  # of the harmonics
_ORDERS_TO_FIND_HUM, _SECONDS_TO_FIND_HUM = 8, 4
_HUM_BLOCK = _HUM_RATE // 10  # holds whole cycles of both mains, so harmonics do not leak
_FEWEST_BLOCKS, _BLOCKS_IN_A_FIT = 12, 61  # they overlap by half, so a fit sees three seconds
_MAINS_ERRORS_HZ = np.linspace(-0.25, 0.25, 26)
_STEADY_SHARE = 0.25  # in so many of the blocks, a line of hum must be nearly alone in its band
_ALONE = 0.25  # what else the band may then hold, as a share of the line's amplitude
_FAINTEST_HUM_DB = -55  # against the whole clip

_HOP_SECONDS, _HOPS_IN_A_FRAME = 0.008, 4
_QUIETEST_PERCENT, _PAUSE_RANGE_DB = 2, 3.0  # frames so near to the quietest are taken as pauses
_FEWEST_FRAMES_OF_PAUSE = 15
_LOWEST_BIN = 5  # about 150 Hz; the power below it wavers too much from frame to frame
_LOWEST_HISS_BIN = 16  # 500 Hz; even good rooms have some noise below it
_NOISE_SMOOTHING_BINS = 5
_MEMORY = 0.95  # of the decision-directed estimate of each bin's speech (Ephraim and Malah, 1984)
_TINY = 1e-20


class Hum(NamedTuple):
    mains_hz: int
    exact_hz: float


def find_hum(wave: np.ndarray, rate: int) -> Hum | None:
    """Hum keeps its amplitude and phase through a clip, which no voice does."""
    low = resample(wave[: _SECONDS_TO_FIND_HUM * rate], rate, _HUM_RATE)
    if len(low) < _FEWEST_BLOCKS * _HUM_BLOCK // 2:
        return None
    found, strongest = None, float(np.mean(np.square(wave))) * 10 ** (_FAINTEST_HUM_DB / 10)
    orders = _ORDERS[:_ORDERS_TO_FIND_HUM]
    for mains in MAINS_HZ:
        lines, times = _lines(low, mains * orders)
        drifts = _MAINS_ERRORS_HZ[:, None, None] * np.outer(orders, times)  # in cycles
        turned = lines * np.exp(-2j * np.pi * drifts)  # (errors, harmonics, blocks)
        steady = np.median(turned.real, axis=2) + 1j * np.median(turned.imag, axis=2)
        rest = np.quantile(np.abs(turned - steady[..., None]), _STEADY_SHARE, axis=2)
        is_hum = rest < _ALONE * np.abs(steady)
        powers = np.sum(is_hum * (np.abs(steady) - rest) ** 2 / 2, axis=1)
        if powers.max() > strongest:
            found = Hum(mains, mains + float(_MAINS_ERRORS_HZ[powers.argmax()]))
            strongest = powers.max()
    return found


def without_hum_and_rumble(wave: np.ndarray, rate: int, hum: Hum | None) -> np.ndarray:
    return without_rumble(_without_hum(wave, rate, hum) if hum else wave, rate)


def _without_hum(wave: np.ndarray, rate: int, hum: Hum) -> np.ndarray:
    """Subtracts each harmonic. A notch filter would also take the voice at those frequencies."""
    low, harmonics = resample(wave, rate, _HUM_RATE), hum.exact_hz * _ORDERS
    lines, block_times = _lines(low, harmonics)
    # The hum is made at the low rate, with a second to spare at each end for the resampler.
    times = np.arange(-_HUM_RATE, len(low) + _HUM_RATE) / _HUM_RATE
    fitted = np.zeros(len(times))
    for hertz, line in zip(harmonics, lines, strict=True):
        real, imaginary = (
            scipy.ndimage.median_filter(part, min(_BLOCKS_IN_A_FIT, len(line)), mode="reflect")
            for part in (line.real, line.imag)
        )
        steady = real + 1j * imaginary
        # No line is stronger than its band's quiet moments, though speech may make it seem so.
        most = np.quantile(np.abs(line), _STEADY_SHARE / 2)
        steady *= np.minimum(1, (1 + _ALONE) * most / (np.abs(steady) + _TINY))
        fitted += (np.interp(times, block_times, steady) * np.exp(2j * np.pi * hertz * times)).real
    return wave - resample(fitted, _HUM_RATE, rate)[rate : rate + len(wave)].astype(np.float32)


def _lines(low: np.ndarray, hertz: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The complex amplitude at each frequency in each block, and the blocks' times."""
    blocks = np.lib.stride_tricks.sliding_window_view(low, _HUM_BLOCK)[:: _HUM_BLOCK // 2]
    window = scipy.signal.get_window("hann", _HUM_BLOCK)
    starts = np.arange(len(blocks)) * (_HUM_BLOCK // 2) / _HUM_RATE
    speeds = -2j * np.pi * hertz[:, None]
    within = np.exp(speeds * np.arange(_HUM_BLOCK) / _HUM_RATE) * 2 * window / window.sum()
    lines = np.einsum("ks,bs->kb", within, blocks)  # BLAS's sums would depend on the threads
    return lines * np.exp(speeds * starts), starts + _HUM_BLOCK / 2 / _HUM_RATE


def without_rumble(wave: np.ndarray, rate: int) -> np.ndarray:
    high_pass = scipy.signal.butter(4, RUMBLE_HZ, "highpass", fs=rate, output="sos")
    margin = min(len(wave) - 1, rate // 10)
    return scipy.signal.sosfiltfilt(high_pass, wave, padlen=margin).astype(np.float32)


def rumble_db(wave: np.ndarray, rate: int) -> float:
    """The power well under `RUMBLE_HZ`, against the clip's."""
    power = np.abs(np.fft.rfft((wave - wave.mean()) * np.hanning(len(wave)))) ** 2 + _TINY
    is_low = np.fft.rfftfreq(len(wave), 1 / rate) < 0.8 * RUMBLE_HZ
    return float(10 * np.log10(power[is_low].sum() / power.sum()))


def noise_db(wave: np.ndarray, rate: int) -> float | None:
    """The steady noise above 500 Hz, against the clip's power. None if it has no pause."""
    power = np.abs(_transform(rate).stft(wave)) ** 2
    quietest = _quietest_frames(power)
    if quietest.shape[1] < _FEWEST_FRAMES_OF_PAUSE:
        return None
    noise, whole = quietest[_LOWEST_HISS_BIN:].sum(axis=0).mean(), power.sum(axis=0).mean()
    return float(10 * np.log10((noise + _TINY) / (whole + _TINY)))


def with_less_noise(wave: np.ndarray, rate: int, most_db: float) -> np.ndarray:
    """A Wiener filter for the noise that is heard in the clip's quietest moments."""
    transform = _transform(rate)
    spectrum = transform.stft(wave)
    power = np.abs(spectrum) ** 2
    noise = scipy.ndimage.uniform_filter1d(_quietest_frames(power).mean(1), _NOISE_SMOOTHING_BINS)
    over_noise = power / noise[:, None].clip(_TINY)
    # The estimate lags behind a sound's onset, so it is also made backwards in time.
    gains = np.maximum(_wiener_gains(over_noise), _wiener_gains(over_noise[:, ::-1])[:, ::-1])
    spectrum *= np.maximum(gains, 10 ** (-most_db / 20))
    return transform.istft(spectrum, k1=len(wave)).astype(np.float32)


def _transform(rate: int) -> "scipy.signal.ShortTimeFFT":
    hop = round(_HOP_SECONDS * rate)
    window = scipy.signal.get_window("hann", _HOPS_IN_A_FRAME * hop)
    size = scipy.fft.next_fast_len(len(window), real=True)
    return scipy.signal.ShortTimeFFT(window, hop, rate, mfft=size)


def _quietest_frames(power: np.ndarray) -> np.ndarray:
    """Of spectra (bins, frames). Those at either end reach beyond the clip, and are left out."""
    whole = power[:, _HOPS_IN_A_FRAME:-_HOPS_IN_A_FRAME]
    levels = 10 * np.log10(whole[_LOWEST_BIN:].sum(axis=0) + _TINY)
    return whole[:, levels < np.percentile(levels, _QUIETEST_PERCENT) + _PAUSE_RANGE_DB]


def _wiener_gains(over_noise: np.ndarray) -> np.ndarray:
    gains, speech_before = np.empty_like(over_noise), np.zeros(len(over_noise))
    for frame, observed in enumerate(over_noise.T):
        speech = _MEMORY * speech_before + (1 - _MEMORY) * np.maximum(observed - 1, 0)
        gains[:, frame] = gain = speech / (1 + speech)
        speech_before = gain**2 * observed
    return gains
