"""Copying a recording's pieces into clips at an even level, and flagging faults in their sound."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex
from unidecode import unidecode

from TTS.audio.cleaning import SHARE_WITH_HUM, find_hum, without_hum_and_rumble
from TTS.audio.decoding import open_audio
from TTS.audio.io import write_wav
from TTS.data.writer import one_field
from TTS.preparation.alignment import NOT_IN_TEXT
from TTS.preparation.clips import CutClip, audio_path, existing_audio
from TTS.preparation.cutting import PlannedClip
from TTS.preparation.pauses import Interval, Loudness, read_spans
from TTS.preparation.quality import bandwidth_hz, measure
from TTS.preparation.workspace import Recording
from TTS.progress import progress
from TTS.recognition.words import FRAMES_PER_SECOND

SPEECH_LEVEL_DB = -24.0  # leaves room for the peaks of nearly all speech

_MAX_PEAK = 0.97
_CLIPS_TO_FIND_HUM = 12
_MAX_STORED_SECONDS = 60  # of a dropped piece, which may be an hour of music
_CLIPPED_SHARE = 0.001
_NOISY_DB = 25  # between the speech and the noise around it
_VERY_NOISY_DB = 18
_NOISIER_THAN_USUAL_DB = 12
_NOISE_REACH_SECONDS = 0.6
_UNTRIMMED_SECONDS = 0.4
_FULL_BANDWIDTH_HZ = 8500


class Extracted(NamedTuple):
    """A recording's clips, once their audio has been written and measured."""

    clips: list[CutClip]
    warnings: list[str]  # about the recording as a whole


def extract(
    recording: Recording,
    pieces: Sequence[PlannedClip],
    loudness: Loudness,
    folder: Path,
    *,
    keep_hum: bool,
) -> Extracted:
    """Write every piece, at the source's sample rate and with one gain for the recording."""
    clips = [_clip(recording, piece) for piece in pieces]
    good = [piece.span for piece in pieces if not piece.problem] or [p.span for p in pieces]
    gain = 10 ** ((SPEECH_LEVEL_DB - loudness.speech_level(good)) / 20)
    with open_audio(recording.path) as stream:
        sample_rate = stream.sample_rate
    spans = [
        Interval(clip.start, min(clip.end, clip.start + _MAX_STORED_SECONDS)) for clip in clips
    ]
    mains_hz = _mains_of_hum(recording, spans[:_CLIPS_TO_FIND_HUM], sample_rate)
    waves = progress(read_spans(recording.path, spans, sample_rate), len(clips), "Cutting")
    spectrum, clipped = np.zeros(1), 0
    for clip, wave in zip(clips, waves, strict=True):
        measures = measure(wave, sample_rate)
        clip.voice, spectrum = measures.voice, spectrum + measures.spectrum
        if measures.clipped_share > _CLIPPED_SHARE:
            clip.flags.append(f"clipping in {measures.clipped_share:.1%} of the samples")
            clipped += 1
        if mains_hz and not keep_hum:
            wave = without_hum_and_rumble(wave, sample_rate, find_hum(wave, sample_rate))
        peak = float(np.abs(wave).max(initial=0))
        scaled = wave * (gain if gain * peak <= _MAX_PEAK else _MAX_PEAK / peak)
        path = existing_audio(folder, clip.id) or audio_path(folder, clip.id, not clip.problem)
        write_wav(path, scaled, sample_rate, keep_level=True)

    warnings = []
    if mains_hz:
        outcome = (
            "which a voice learns too" if keep_hum else "which is removed. --keep_hum keeps it"
        )
        warnings.append(f"a {mains_hz} Hz hum, {outcome}.")
    if clipped:
        warnings.append(f"clipping in {clipped} of {len(clips)} clips. Record at a lower level.")
    if noisy := _flag_noise(clips, pieces, loudness):
        warnings.append(
            f"noise or music in {noisy} of {len(clips)} clips, which a voice learns too."
        )
    if (top := min(bandwidth_hz(spectrum), sample_rate // 2)) < _FULL_BANDWIDTH_HZ:
        limited = f"band-limited to about {top / 1000:.0f} kHz"
        warnings.append(
            f"{limited}, so a voice will sound dull. Use the original, if there is one."
        )
        for clip in clips:
            clip.flags.append(limited)
    return Extracted(clips, warnings)


def _mains_of_hum(recording: Recording, spans: Sequence[Interval], sample_rate: int) -> int | None:
    hums = (find_hum(wave, sample_rate) for wave in read_spans(recording.path, spans, sample_rate))
    counts = Counter(hum.mains_hz for hum in hums if hum)
    return next((hz for hz, n in counts.most_common() if n >= SHARE_WITH_HUM * len(spans)), None)


def _clip(recording: Recording, piece: PlannedClip) -> CutClip:
    """The id holds the audio's digest and the span, so a correction never meets other audio."""
    name = "_".join(regex.findall(r"[a-z0-9]+", unidecode(recording.path.stem).lower()))[:40]
    first, last = (round(time * FRAMES_PER_SECOND) for time in piece.span)
    doubts = [word.doubt for word in piece.words]
    return CutClip(
        id=f"{name or 'clip'}-{recording.digest}-{first:07d}-{last - first}",
        start=first / FRAMES_PER_SECOND,
        end=last / FRAMES_PER_SECOND,
        text=one_field("".join(word.text for word in piece.words)),
        heard=one_field("".join(word.heard for word in piece.words)),
        model_labelled=recording.text is None or any(w.problem == NOT_IN_TEXT for w in piece.words),
        doubt=round((max(doubts) + sum(doubts) / len(doubts)) / 2, 3),
        problem=piece.problem,
    )


def _noise_level(piece: PlannedClip, loudness: Loudness) -> float:
    """The louder of the two pauses around a clip, since music may begin or end under it."""
    start, end = piece.span
    # A recording that is trimmed closely to its words has no pause at that end.
    has_lead = start > 0 or piece.words[0].start > _UNTRIMMED_SECONDS
    has_tail = end < loudness.seconds or piece.words[-1].end < end - _UNTRIMMED_SECONDS
    cuts = [time for time, has_pause in ((start, has_lead), (end, has_tail)) if has_pause]
    spans = [Interval(time - _NOISE_REACH_SECONDS, time + _NOISE_REACH_SECONDS) for time in cuts]
    return max(map(loudness.noise_level, spans or [piece.span]))


def _flag_noise(clips: Sequence[CutClip], pieces: Sequence[PlannedClip], loudness: Loudness) -> int:
    """Flag noisy clips and count them. Those far noisier than the rest, as under a jingle, go."""
    margins = [loudness.speech_level([p.span]) - _noise_level(p, loudness) for p in pieces]
    usual = float(np.median(margins))
    noisy = [
        (c, margin)
        for c, margin in zip(clips, margins, strict=True)
        if c.text and margin < _NOISY_DB
    ]
    for clip, margin in noisy:
        fault = f"noise or music only {max(0, margin):.0f} dB under the speech"
        if not clip.problem and margin < min(_VERY_NOISY_DB, usual - _NOISIER_THAN_USUAL_DB):
            clip.problem = fault
        else:
            clip.flags.append(fault)
    return len(noisy)
