"""The base voice's corpus. Its transcripts are phonemes, so that one model learns all languages.

Each clip is a WAV with a row of the list beside it, which is written last. So any number of
processes can fill one folder, and work that is done is never done again.
"""

import zlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import kokoro
import librosa
import numpy as np
import texts
import torch
from cast import LEADING, Part

from TTS.audio.io import read_audio, resample, write_wav
from TTS.config.schema import TextConfig
from TTS.data.writer import METADATA, clip_path
from TTS.demo.piper import PiperVoice
from TTS.files import write_text
from TTS.recognition.recognizer import Recognizer
from TTS.system.precision import cpu_has_bf16
from TTS.text import espeak
from TTS.text.frontend import transcribe

SAMPLE_RATE = 22_050
_PHONEMES_IN_A_MINUTE = 1000  # with stress marks and spaces
_HELD_OUT = [f"kokoro-{voice}-en-us-{number}" for number in range(3) for voice in LEADING]
_LEVEL = 0.08  # the root mean square of every clip, unless its peak would then be too high
_HIGHEST_PEAK = 0.95
_NOISE_FLOOR = 2e-4  # a teacher's pauses are digital silence, which no room has
_LIVELY = (0.5, 0.6)  # Piper's noise in the sound, and in the durations
_SECOND_SPEEDS = (0.92, 1.08)  # Kokoro is slow, so each of its clips is also heard at one of these
_PAUSE_DB, _PAUSE_SECONDS, _FULL_STOP_SECONDS, _MARGIN_SECONDS = 32, 0.25, 0.55, 0.08
_SHORTEST_SECONDS, _LONGEST_SECONDS = 1.0, 9.0


class Sources(NamedTuple):
    librispeech: Path
    wordnet: Path
    kokoro_voices: Path


def read_part(part: Part, sources: Sources, folder: Path) -> None:
    """Have a teacher read until its minutes are full, as told from the length of the texts."""
    name = f"{part.teacher}-{part.speaker}-{part.language}"
    lines = texts.word_strings(part.language, name)
    if part.language.startswith("en"):
        lines = texts.english(sources.wordnet, name)
    left = part.minutes * _PHONEMES_IN_A_MINUTE
    for number, text in enumerate(lines):
        if left <= 0:
            return
        phonemes, clip = _phonemes(text, part.language), f"{name}-{number}"
        left -= len(phonemes)
        if not _row_path(folder, clip).exists():
            wave, rate = _spoken(part, text, phonemes, sources)
            if part.teacher == "kokoro" and clip not in _HELD_OUT:
                speed = _SECOND_SPEEDS[number % len(_SECOND_SPEEDS)]
                other = part._replace(speed=speed).speaker
                _write_clip(folder, f"{clip}-{speed}", wave, round(rate * speed), phonemes, other)
            _write_clip(folder, clip, wave, round(rate * part.speed), phonemes, part.speaker)


def label_reader(path: Path, folder: Path) -> None:
    """Cut one LibriSpeech file at its pauses, and have a recogniser write the pieces down."""
    done = folder / "rows" / f"{path.stem}.done"
    if done.exists():
        return
    wave, rate = read_audio(path)[:2]
    reader = f"librispeech-{path.stem.partition('-')[0]}"
    for number, (piece, mark) in enumerate(_phrases(wave, rate)):
        if words := _recognizer()(piece, rate).lower():
            phonemes = _phonemes(words + mark, "en-us")
            _write_clip(folder, f"{path.stem}-{number}", piece, rate, phonemes, reader)
    done.touch()


def write_lists(folder: Path) -> None:
    rows = {p.stem: p.read_text(encoding="utf-8") for p in sorted(folder.glob("rows/*.row"))}
    write_text(folder / "dev.csv", "".join(rows.pop(clip) for clip in _HELD_OUT))
    write_text(folder / METADATA, "".join(rows.values()))


def _phrases(wave: np.ndarray, rate: int) -> Iterator[tuple[np.ndarray, str]]:
    """Each stretch between two pauses, and the mark that the length of the second suggests."""
    sounds = librosa.effects.split(wave, top_db=_PAUSE_DB, frame_length=512, hop_length=128)
    start, margin = sounds[0][0], int(_MARGIN_SECONDS * rate)
    next_starts = [*sounds[1:, 0], len(wave) + rate]
    for end, next_start in zip(sounds[:, 1], next_starts, strict=True):
        pause, seconds = (next_start - end) / rate, (end - start) / rate
        if pause >= _PAUSE_SECONDS:
            if _SHORTEST_SECONDS <= seconds <= _LONGEST_SECONDS:
                mark = "." if pause >= _FULL_STOP_SECONDS else ","
                yield wave[max(0, start - margin) : end + margin], mark
            start = next_start


def _phonemes(text: str, language: str) -> str:
    return transcribe(text, TextConfig(phoneme_language=language, phoneme_format="piper"))


def _spoken(part: Part, text: str, phonemes: str, sources: Sources) -> tuple[np.ndarray, int]:
    if part.teacher == "kokoro":
        wave = _kokoro(sources.kokoro_voices).speak(phonemes, part.voice, part.language)
        return wave, kokoro.SAMPLE_RATE
    if part.teacher == "piper":
        piper = _piper(part.voice)
        # It speaks more slowly by as much as the clip is sped up afterwards.
        piper.scales = (_LIVELY[0], part.speed, _LIVELY[1])
        return piper(text), piper.sample_rate
    samples = espeak.speak(text, f"{espeak.voice_name(part.language)}+{part.voice}")
    return np.frombuffer(samples, np.int16).astype(np.float32), espeak.sample_rate()


def _write_clip(
    folder: Path, clip: str, wave: np.ndarray, rate: int, phonemes: str, speaker: str
) -> None:
    wave = resample(wave, rate, SAMPLE_RATE)
    wave = wave * min(_LEVEL / wave.std(), _HIGHEST_PEAK / np.abs(wave).max())
    noise = np.random.default_rng(zlib.crc32(clip.encode())).normal(0, _NOISE_FLOOR, len(wave))
    write_wav(clip_path(folder, clip), wave + noise, SAMPLE_RATE, keep_level=True)
    write_text(_row_path(folder, clip), f"{clip}.wav|{phonemes}|{speaker}\n")


def _row_path(folder: Path, clip: str) -> Path:
    return folder / "rows" / f"{clip}.row"


@cache
def _kokoro(voices: Path) -> kokoro.Kokoro:
    return kokoro.Kokoro(voices, torch.bfloat16 if cpu_has_bf16() else torch.float32)


@cache
def _piper(voice: str) -> PiperVoice:
    return PiperVoice(voice, threads=1)


@cache
def _recognizer() -> Recognizer:
    return Recognizer("en-us")
