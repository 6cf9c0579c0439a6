"""The demo: make a corpus, train the teacher recipe on it, and point to the result."""

import logging
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from TTS.api import train
from TTS.demo.corpus import Reader, make_corpus
from TTS.demo.espeak_voice import EspeakVoice
from TTS.demo.piper import PiperVoice
from TTS.demo.sentences import demo_sentences
from TTS.report.page import write_report

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Demo:
    reader: Callable[[], Reader]
    corpus_minutes: float
    longest_sentence: int
    train_minutes: float
    overrides: dict[str, Any]  # on the teacher recipe


DEMOS = {
    "robot": Demo(
        EspeakVoice,
        corpus_minutes=30,
        longest_sentence=60,
        train_minutes=4,
        overrides={
            "phoneme_language": "en-us",
            "lr_schedule": [[0, 0], [30, 1], [350, 1], [700, 0.15]],
            "eval_every_epochs": 4,
        },
    ),
    "natural": Demo(PiperVoice, 120, longest_sentence=80, train_minutes=30, overrides={}),
}


def run_demo(
    voice: str, folder: Path, train_minutes: float | None, corpus_minutes: float | None
) -> None:
    demo = DEMOS[voice]
    minutes = min(corpus_minutes or demo.corpus_minutes, 120)
    corpus = folder / f"{voice}-corpus-{minutes:g}-minutes"
    if not (corpus / "metadata.csv").exists():
        make_corpus(demo_sentences(5000, demo.longest_sentence), corpus, demo.reader(), minutes)
    overrides = demo.overrides | {
        "run_name": voice,
        "output_path": folder,
        "cache_path": folder / "cache",
        "datasets.0.path": corpus,
        "eval_split_size": max(1, min(16, round(minutes))),
    }
    with as_file(files("TTS.config") / "fast_recipe.json") as recipe:
        run = train(recipe, overrides=overrides, max_minutes=train_minutes or demo.train_minutes)
    last, place = run.metrics()[-1], shlex.quote(str(run.path))
    spoken = run.path / "test_audios" / str(last["step"])
    if not spoken.exists():
        log.info("\nThe demo was stopped. Go on with: tts train --continue_path %s", place)
        return
    write_report(run.path, report := run.path / "report.html")
    lines = [
        f"\nAfter {last['step']} steps, the verdict is: {last.get('verdict')}.",
        f"Listen to a sentence that it never saw:  {spoken / 'TestSentence_0.wav'}",
        f"See how it followed the text:            {spoken / 'TestSentence_0.png'}",
        f'Say more:    tts synthesize --model_path {place} --text "Hello." --out_path hi.wav',
        f"Train more:  tts train --continue_path {place} --max_minutes 10",
        f"Open the whole run in a browser:         {report}",
    ]
    log.info("\n".join(lines))
