"""The last stage: the scores, a sample to hear and the report.

The judges and the recogniser each run as a `tts evaluate` of their own. A download or a slow
model can then be given up when the time is over, and a failure costs only that score.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from TTS.build import policy
from TTS.build.ledger import SCORES, Timekeeper
from TTS.build.training import acoustic_config
from TTS.evaluation.prompts import held_out_prompts, spread, with_speakers
from TTS.evaluation.scores import Scores, evaluate_voice
from TTS.files import write_text
from TTS.report.page import HELD_OUT_CLIPS, SCORES_FILE, Report
from TTS.synthesis.voice import Voice
from TTS.system.interpreter import module_arguments
from TTS.system.tuning import usable_cores

SAMPLE_FILE, REPORT_FILE = "sample.wav", "report.html"
_SENTENCES_IN_THE_SAMPLE = 3

# What each scorer measures, and its flags. A later one's sentences replace an earlier one's.
_NATURALNESS = ("naturalness", ["--naturalness", "--no_recognizer"])
_ERROR_RATES = ("the error rates", list[str]())


class _Scorer(NamedTuple):
    subject: str
    process: subprocess.Popen[bytes]
    output: IO[bytes]
    errors: IO[bytes]


def score_and_report(keeper: Timekeeper, *, offline: bool) -> None:
    """With `offline` no recogniser is loaded, as that may need a download."""
    keeper.begin(SCORES)
    folder, sentences = keeper.folder, policy.sentences_to_score(keeper.ledger.max_minutes)
    device = acoustic_config(keeper.ledger).training.device
    common = ["--model_path", str(folder), "--max_sentences", str(sentences), "--device", device]
    with ExitStack() as running:
        scorers = [
            running.enter_context(_started(subject, [*common, *flags]))
            for subject, flags in ([_NATURALNESS] if offline else [_NATURALNESS, _ERROR_RATES])
        ]
        voice = Voice.load(folder, device=device)
        _speak_sample(voice, folder / SAMPLE_FILE)
        scores = evaluate_voice(voice, intelligibility=False, max_sentences=sentences)
        report = Report(folder, voice, clips=min(HELD_OUT_CLIPS, sentences // 2))
        for scorer in scorers:
            result = _result(scorer, keeper.seconds_left())
            scores |= result | {"not_scored": scores["not_scored"] + result["not_scored"]}
    write_text(folder / SCORES_FILE, json.dumps(scores, indent=1))
    report.write(folder / REPORT_FILE)
    keeper.end("done")


def _speak_sample(voice: Voice, path: Path) -> None:
    prompts = spread(held_out_prompts(voice.spec.config), _SENTENCES_IN_THE_SAMPLE)
    speaker = with_speakers(prompts, voice.spec, None)[0].speaker
    text = "\n\n".join(prompt.text for prompt in prompts)
    voice.speak(text, speaker=speaker, ssml=False).save(path)


@contextmanager
def _started(subject: str, flags: list[str]) -> Iterator[_Scorer]:
    environment = os.environ | {
        "PYTHONIOENCODING": "utf-8",
        "OMP_NUM_THREADS": str(max(1, usable_cores() // policy.SCORING_CORES)),
    }
    command = [sys.executable, *module_arguments("TTS"), "evaluate", "--json", *flags]
    with (
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=errors, env=environment
        ) as process,
    ):
        try:
            yield _Scorer(subject, process, output, errors)
        finally:
            process.kill()


def _result(scorer: _Scorer, seconds_left: float | None) -> Scores:
    """Its scores, or else only the reason under `not_scored`."""
    patience = None if seconds_left is None else max(0, seconds_left - policy.EXIT_SECONDS)
    try:
        status = scorer.process.wait(patience)
    except subprocess.TimeoutExpired:
        reason = "The time was up. `tts evaluate --naturalness` has no limit."
    else:
        if status == 0:
            scorer.output.seek(0)
            return json.load(scorer.output)
        scorer.errors.seek(0)
        lines = scorer.errors.read().decode(errors="replace").strip().splitlines()
        reason = lines[-1].removeprefix("Error: ") if lines else f"It ended with status {status}."
    return {"not_scored": [f"{scorer.subject}. {reason}"]}
