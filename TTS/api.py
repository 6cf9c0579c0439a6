"""The product from Python. The arguments are the commands' flags.

Each function raises `TTSError` where its command would print an error. It loads what it needs when
it is called, so that `tts --help` is quick, and so that loading torch counts toward a time limit.
"""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from TTS import console
from TTS.errors import naming_arguments

if TYPE_CHECKING:
    from TTS.evaluation.judgement import Judgement
    from TTS.evaluation.result import Evaluation
    from TTS.exporting.run import Exported
    from TTS.preparation.run import Prepared
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

Sources = str | Path | Sequence[str | Path]


@dataclass(frozen=True)
class Run:
    """A run folder, or a build's."""

    path: Path

    @property
    def checkpoints(self) -> list[Path]:
        """The run's numbered checkpoints, oldest first."""
        from TTS.checkpoint.folder import RunFolder

        folder = RunFolder(Path(self.path))
        return [folder.checkpoint(step) for step in folder.steps()]

    def metrics(self) -> list[dict[str, Any]]:
        from TTS.checkpoint.folder import RunFolder
        from TTS.checkpoint.metrics import read_metrics

        return read_metrics(RunFolder(Path(self.path)).metrics)

    def voice(self) -> "Voice":
        """The voice of the newest checkpoint."""
        from TTS.synthesis.voice import Voice

        return Voice.load(self.path)

    def scores(self) -> "Evaluation | None":
        """Those in its `scores.json`, which a build writes."""
        from TTS.evaluation.judgement import read_scores

        return read_scores(Path(self.path))

    def judgement(self) -> "Judgement | None":
        """What follows from those scores, in plain words."""
        from TTS.evaluation.judgement import judge_run

        return judge_run(Path(self.path))


@naming_arguments
def build(
    source: Sources,
    out_path: str | Path,
    *,
    max_minutes: float | None = None,
    language: str | None = None,
    text_file: str | Path | None = None,
    finetune_path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> Run:
    """Make a finished voice from a dataset or from raw recordings, or go on with one.

    `finetune_path` is a voice, "base" or "none". Without it, the better of the last two is taken.
    A voice that has failed is returned too, and its `judgement()` says so.
    """
    started = time.monotonic()
    from TTS.building.request import Request
    from TTS.building.run import build_voice

    request = Request.of(_paths(source), language, text_file, finetune_path, overrides or {})
    with console.printing():
        build_voice(request, Path(out_path), max_minutes, started=started)
    return Run(Path(out_path).absolute())


@naming_arguments
def prepare(
    source: Sources,
    out_path: str | Path,
    *,
    text_file: str | Path | None = None,
    language: str | None = None,
    recognizer: str | None = None,
    device: str = "auto",
    speaker: str | None = None,
    keep_hum: bool = False,
) -> "Prepared":
    """Cut long recordings into a dataset, or continue or add to one.

    `speaker` is the label, in the subtitles, of the one whose speech is kept.
    """
    from TTS.preparation.run import prepare as prepare_dataset

    text = Path(text_file) if text_file else None
    with console.printing():
        return prepare_dataset(
            _paths(source),
            Path(out_path),
            text,
            language,
            recognizer,
            device,
            speaker=speaker,
            keep_hum=keep_hum,
        )


@naming_arguments
def train(
    config_path: str | Path | None = None,
    *,
    continue_path: str | Path | None = None,
    restore_path: str | Path | None = None,
    finetune_path: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    max_steps: int | None = None,
    max_minutes: float | None = None,
    nproc: int = 1,
    max_restarts: int = 0,
) -> Run:
    """Train in this process or, with several ranks or restarts, in new ones.

    `overrides` maps dotted keys to values.
    """
    started = time.time()
    from TTS.distributed.launcher import LaunchOptions
    from TTS.tasks.table import run_job
    from TTS.training.job import Job

    job = Job(
        config_path=str(config_path or ""),
        continue_path=str(continue_path or ""),
        restore_path=str(restore_path or ""),
        finetune_path=str(finetune_path or ""),
        overrides=dict(overrides or {}),
        max_steps=max_steps,
        max_minutes=max_minutes,
        started=started,
    )
    with console.printing():
        alone = nproc == 1 and max_restarts == 0
        result = run_job(job, None if alone else LaunchOptions(nproc, max_restarts))
    assert result is not None, "only rank 0 of the first machine has a run folder"
    return Run(result.folder)


@naming_arguments
def evaluate(
    voice: "Voice | Run | str | Path",
    text_file: str | Path | None = None,
    *,
    intelligibility: bool = True,
    naturalness: bool = False,
    likeness: bool = False,
    floor: bool = False,
    max_sentences: int | None = None,
    recognizer: str | None = None,
    device: str = "auto",
    **manner: Any,
) -> "Evaluation":
    """Speak a file's sentences, or else the held-out transcripts, and score that speech.

    `manner` takes the options of `Voice.speak`, such as `speaker` and `speed`.
    """
    from TTS.evaluation.result import Evaluation
    from TTS.evaluation.scores import Scoring, evaluate_voice
    from TTS.synthesis.voice import Voice

    scoring = Scoring(
        intelligibility=intelligibility,
        naturalness=naturalness,
        likeness=likeness,
        floor=floor,
        recognizer=recognizer,
        device=device,
    )
    with console.printing():
        if not isinstance(voice, Voice):
            voice = Voice.load(voice.path if isinstance(voice, Run) else voice, device=device)
        scores = evaluate_voice(voice, text_file, scoring, max_sentences=max_sentences, **manner)
    return Evaluation.from_dict(scores)


@naming_arguments
def export(
    voice: Run | str | Path,
    out_path: str | Path,
    *,
    format: str | None = None,
    vocoder_path: str | Path | None = None,
    int8: bool = False,
    config_path: str | Path | None = None,
    lexicon: str | Path | Mapping[str, str] | None = None,
    credits: Mapping[str, str] | None = None,
) -> "Exported":
    """Write only what speaking needs, as "safetensors", as "onnx", or for "piper".

    `credits` may give the "speaker", the "licence" and a note of "consent".
    """
    from TTS.exporting.run import export_voice

    source = Path(voice.path if isinstance(voice, Run) else voice)
    with console.printing():
        return export_voice(
            source,
            Path(out_path),
            format,
            config_path,
            vocoder_path,
            int8=int8,
            lexicon=lexicon,
            credits=credits,
        )


@naming_arguments
def resynthesize(
    recording: str | Path, config_path: str | Path, *, overrides: Mapping[str, Any] | None = None
) -> "Speech":
    """A recording as a config's model will hear it: trimmed, and through its mel and back."""
    from TTS.audio.processor import AudioProcessor
    from TTS.config.load import load_config
    from TTS.synthesis.speech import Speech
    from TTS.vocoders.griffin_lim import GriffinLim

    audio = load_config(config_path, overrides).audio
    processor = AudioProcessor(audio)
    wave = GriffinLim(audio)(processor.log_mel(processor.load(Path(recording))))
    return Speech(wave / max(1.0, abs(wave).max()), audio.sample_rate, pieces=())


def _paths(source: Sources) -> list[Path]:
    return [Path(source)] if isinstance(source, str | PathLike) else list(map(Path, source))
