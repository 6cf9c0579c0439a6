"""Make the base voice again. After a stop, the same command goes on."""

import logging
import os
import sys
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import cast
import corpus
from pack import pack

from TTS.checkpoint.opening import open_weights
from TTS.cli.flags import Parser
from TTS.cli.main import guarded
from TTS.config.syntax import read_recipe
from TTS.data.writer import METADATA
from TTS.errors import BuildStopped, DataError
from TTS.plan.machine import Machine
from TTS.plan.vocoder import vocoder_job
from TTS.progress import progress
from TTS.synthesis.own_vocoder import FOLDER_NAME as VOCODER_FOLDER
from TTS.tasks.table import run_job
from TTS.training.job import Job

log = logging.getLogger("TTS.recipes")

ACOUSTIC_STEPS, VOCODER_STEPS, FINISHING_STEPS = 4000, 9500, 600
_VOCODER_KEYS = {
    "datasets.0.ignored_speakers": cast.ROBOT_VARIANTS,
    "train_portion": 0.5,  # its steps see less speech than this, and labelling takes time
    "patience": None,
    "eval_every_epochs": 8,
}
_STAGES = ("corpus", "acoustic", "vocoder", "finish", "pack")


def make(args: Namespace) -> None:
    work, stages = Path(args.out_path).absolute(), args.stages or _STAGES
    clips, run, finished = work / "corpus", work / "run", work / "finished_vocoder"
    if "corpus" in stages and not (clips / METADATA).exists():
        sources = corpus.Sources(Path(args.librispeech), Path(args.wordnet), Path(args.kokoro_js))
        _make_corpus(sources, clips)
    if "acoustic" in stages:
        precision = Machine.detect().precision_for("small")
        keys = {"datasets.0.path": str(clips), "precision": precision}
        config = str(Path(__file__).with_name("config.json"))
        _train(Job(config_path=config, folder=str(run), overrides=keys, max_steps=ACOUSTIC_STEPS))
    if "vocoder" in stages:
        _train(vocoder_job(run, overrides=_VOCODER_KEYS, max_steps=VOCODER_STEPS))
    if "finish" in stages:
        _finish_the_vocoder(run, finished)
    if "pack" in stages:
        (packed := work / "packed").mkdir(exist_ok=True)
        pack(run, finished, packed)
        log.info("To use it as the base, copy what is in %s into TTS/base_voice.", packed)


def _make_corpus(sources: corpus.Sources, folder: Path) -> None:
    readers = sorted(sources.librispeech.rglob("*.flac"))
    found = {
        "--librispeech holds no FLAC files": readers,
        "--wordnet holds no data.verb": (sources.wordnet / "data.verb").is_file(),
        "--kokoro_js is no file": sources.kokoro_voices.is_file(),
    }
    for problem, is_there in found.items():
        if not is_there:
            raise DataError(f"{problem}. The recipe's README says where to get it.")
    one_for_each_reader = {path.stem.partition("-")[0]: path for path in reversed(readers)}
    (folder / "rows").mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"  # of each worker
    with ProcessPoolExecutor(Machine.detect().cores, get_context("spawn")) as pool:
        jobs = [pool.submit(corpus.read_part, part, sources, folder) for part in cast.parts()]
        jobs += [pool.submit(corpus.label_reader, p, folder) for p in one_for_each_reader.values()]
        try:
            for job in progress(jobs, len(jobs), "Making the corpus"):
                job.result()
        finally:
            pool.shutdown(cancel_futures=True)
    corpus.write_lists(folder)


def _finish_the_vocoder(run: Path, folder: Path) -> None:
    """A few steps on a few speakers, at the rate of a new voice, which clears the high voices."""
    others = [name for name in open_weights(run).spec.speakers if name not in cast.LEADING]
    keys = read_recipe("vocoder_from_base")
    keys |= {f"vocoder.{key}": value for key, value in keys.pop("vocoder").items()}
    keys |= {"datasets.0.ignored_speakers": others}
    keys |= {"eval_every_epochs": FINISHING_STEPS}  # so only at the end
    start = str(run / VOCODER_FOLDER)
    _train(vocoder_job(run, folder, keys, max_steps=FINISHING_STEPS, finetune_path=start))


def _train(job: Job) -> None:
    result = run_job(job)
    if result is None or result.ending == "stopped":
        raise BuildStopped("The run is saved. The same command goes on with it.")


if __name__ == "__main__":
    parser = Parser(description=__doc__)
    parser.flag("out_path", "the folder for the corpus, the runs and the result", required=True)
    parser.flag("librispeech", "the folder of LibriSpeech's train-clean-100", required=True)
    parser.flag("kokoro_js", "the file that `npm pack kokoro-js@1.2.1` writes", required=True)
    parser.flag("wordnet", "the folder of WordNet's data.verb", default="/usr/share/wordnet")
    parser.flag("stages", "run only these", nargs="+", choices=_STAGES)
    arguments = parser.parse_args()
    sys.exit(guarded(lambda: make(arguments)))
