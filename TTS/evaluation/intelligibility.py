"""How well a recogniser understands a voice, and the recordings that it was trained on."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from TTS.audio.processor import AudioProcessor
from TTS.config.schema import AudioConfig
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.recognizer import Recognizer
from TTS.progress import progress
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.voice import Voice
from TTS.vocoders.griffin_lim import GriffinLim


@dataclass(frozen=True)
class Sentence:
    text: str
    heard: str
    cer: float
    stopped: bool
    skips: int
    repeats: int


def score_voice(
    voice: Voice, texts: Sequence[str], recognizer: Recognizer, **manner: Any
) -> dict[str, Any]:
    """Rates are fractions. `skips` and `repeats` count the sentences that have any.

    `manner` goes to `Voice.speak_each`.
    """
    language = voice.spec.config.text.phoneme_language
    spoken = voice.speak_each(texts, **manner)
    sentences = []
    for text, speech in zip(texts, progress(spoken, len(texts), "Listening"), strict=True):
        heard = recognizer(speech.wave, speech.sample_rate)
        scores = [score_alignment(piece.decoding.alignment) for piece in speech.pieces]
        skips, repeats = sum(s.skips for s in scores), sum(s.repeats for s in scores)
        cer = error_rates([text], [heard], language).cer
        sentences.append(Sentence(text, heard, cer, speech.stopped, skips, repeats))
    return {
        "recognizer": recognizer.name,
        **error_rates(texts, [sentence.heard for sentence in sentences], language)._asdict(),
        "stop_rate": sum(sentence.stopped for sentence in sentences) / len(sentences),
        "skips": sum(sentence.skips > 0 for sentence in sentences),
        "repeats": sum(sentence.repeats > 0 for sentence in sentences),
        "sentences": [asdict(sentence) for sentence in sentences],
    }


def score_recordings(
    files: Sequence[str],
    texts: Sequence[str],
    audio: AudioConfig,
    language: str,
    recognizer: Recognizer,
) -> dict[str, Any]:
    """The floor: no model of these recordings can expect to do better through Griffin-Lim."""
    processor, vocoder = AudioProcessor(audio), GriffinLim(audio)
    real, copied = [], []
    for file in progress(files, len(files), "Listening to the recordings"):
        wave = processor.load(Path(file))
        real.append(recognizer(wave, audio.sample_rate))
        copied.append(recognizer(vocoder(processor.log_mel(wave)), audio.sample_rate))
    return {
        "clips": len(files),
        "recordings": error_rates(texts, real, language)._asdict(),
        "griffin_lim": error_rates(texts, copied, language)._asdict(),
    }
