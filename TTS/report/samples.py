"""What the report plays: the run's test sentences, and held-out recordings beside the voice."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from TTS.audio.io import peak_normalized, wav_bytes
from TTS.audio.processor import AudioProcessor
from TTS.evaluation.prompts import held_out_prompts, speak_prompts, spread, with_speakers
from TTS.files import read_text
from TTS.report.charts import draw_spectrogram
from TTS.synthesis.voice import Voice

_MOMENTS = 4  # evaluations whose test sentences are shown: the first, the last and some between


class Player(NamedTuple):
    """One player on the page, with the picture above it."""

    caption: str
    wav: bytes
    png: bytes | None


@dataclass
class Sample:
    """A sentence, and its players side by side."""

    text: str
    speaker: str | None = None
    players: list[Player] = field(default_factory=list)


def stored_samples(run: Path) -> list[Sample]:
    """The sentences under `test_audios`, each as it sounded at a few moments of the run."""
    steps = sorted(int(path.name) for path in run.glob("test_audios/*") if path.name.isdecimal())
    moments = np.linspace(0, len(steps) - 1, min(_MOMENTS, len(steps))).round().astype(int)
    samples: dict[tuple[str, str], Sample] = {}
    for step in (steps[index] for index in moments):
        wavs = (run / "test_audios" / str(step)).glob("TestSentence_*.wav")
        for wav in sorted(wavs, key=lambda path: (len(path.name), path.name)):
            words, picture = wav.with_suffix(".txt"), wav.with_suffix(".png")
            text = read_text(words) if words.exists() else wav.stem
            png = picture.read_bytes() if picture.exists() else None
            sample = samples.setdefault((wav.name, text), Sample(text))
            sample.players.append(Player(f"Step {step:,}", wav.read_bytes(), png))
    return list(samples.values())


def held_out_samples(voice: Voice, most: int) -> list[Sample]:
    """Speaks held-out transcripts now, each as its own speaker, and pairs them with the clips."""
    config, rate = voice.spec.config, voice.sample_rate
    prompts = with_speakers(spread(held_out_prompts(config), most), voice.spec, None)
    processor, samples = AudioProcessor(config.audio), []
    for index, speech in speak_prompts(voice, prompts):
        prompt = prompts[index]
        assert prompt.recording is not None
        waves = {"Recording": processor.load(prompt.recording), "Synthesis": speech.wave}
        seconds = max(map(len, waves.values())) / rate
        sample = Sample(prompt.text, prompt.speaker)
        for caption, wave in waves.items():
            wav = wav_bytes(peak_normalized(wave), rate)
            sample.players.append(Player(caption, wav, draw_spectrogram(wave, rate, seconds)))
        samples.append(sample)
    return samples
