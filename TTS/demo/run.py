"""The demo: make a synthetic corpus, and teach the base voice to speak like it."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from TTS.api import Run
from TTS.building.request import Request
from TTS.building.run import build_voice
from TTS.checkpoint.folder import RunFolder
from TTS.config.schema import RunConfig
from TTS.demo.corpus import Reader, make_corpus
from TTS.demo.espeak_voice import EspeakVoice
from TTS.demo.piper import PiperVoice
from TTS.demo.sentences import demo_sentences

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    reader: Callable[[], Reader]
    language: str  # whose phonemes the reader speaks
    corpus_minutes: float
    longest_sentence: int
    build_minutes: float
    offline: bool


DEMOS = {
    "robot": Demo(EspeakVoice, "en-us", 3, longest_sentence=60, build_minutes=2.5, offline=True),
    "natural": Demo(PiperVoice, "en-gb", 5, longest_sentence=80, build_minutes=5, offline=False),
}


def run_demo(
    voice: str, folder: Path, build_minutes: float | None, corpus_minutes: float | None
) -> None:
    demo, folder = DEMOS[voice], folder.resolve()
    minutes = min(corpus_minutes or demo.corpus_minutes, 120)
    corpus = folder / f"{voice}-corpus-{minutes:g}-minutes"
    if not (corpus / "metadata.csv").exists():
        make_corpus(demo_sentences(5000, demo.longest_sentence), corpus, demo.reader(), minutes)
    overrides = {"cache_path": str(folder / "cache")}
    request = Request(sources=[str(corpus)], language=demo.language, overrides=overrides)
    run = RunFolder.create(RunConfig(run_name=voice, output_path=str(folder))).path
    build_voice(request, run, build_minutes or demo.build_minutes, offline=demo.offline)
    spoken = run / "test_audios" / str(Run(run).metrics()[-1]["step"])
    log.info("\nHear it without its vocoder:       %s", spoken / "TestSentence_0.wav")
    log.info("See how it followed that text:     %s", spoken / "TestSentence_0.png")
