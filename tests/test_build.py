"""`tts build` with tiny models: its stages, its time, and going on after a kill."""

import json
import re
import shutil
import signal
import subprocess
import sys

import numpy as np
import psutil
import pytest
import soundfile
from helpers import ROOT, alive, rows, wait_for
from recognizers import needs_recognizer

from TTS import Voice
from TTS.build import policy, training
from TTS.build.ledger import read_ledger
from TTS.build.request import Request
from TTS.build.settings import split_overrides
from TTS.config.load import load_config, parse_config
from TTS.config.syntax import read_document
from TTS.demo.espeak_voice import EspeakVoice
from TTS.training.reporter import Reporter
from TTS.vocoders.griffin_lim import GriffinLim

TINY = {
    "model_size": "tiny",
    "device": "cpu",
    "batch_size": 4,
    "audio.griffin_lim_iters": 2,
    "verdict_sentences": 1,
    "test_delay_epochs": 10**6,
    "eval_split_size": 2,
    "recognizer": "/no/such/recognizer",
    "vocoder.size": "tiny",
    "vocoder.batch_size": 2,
    "vocoder.crop_frames": 16,
    "vocoder.precision": "fp32",
    "vocoder.epoch_steps": 3,
}
slow = pytest.mark.slow


def command(source, folder, *flags, **keys):
    settings = TINY | {key.replace("__", "."): value for key, value in keys.items()}
    sets = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
    return ["build", source, "--out_path", folder, "--language", "en-us", *flags, *sets]


def started(arguments):
    return subprocess.Popen(
        [sys.executable, "-m", "TTS", *map(str, arguments)],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def one_rank(monkeypatch):
    """Training then stays in this process, where it need not speak any test sentence."""
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())
    monkeypatch.setattr(policy, "MOST_CPU_RANKS", 1)


@slow
def test_without_a_limit_it_ends_when_the_voice_stops_improving(
    own_corpus, one_rank, cli, tmp_path
):
    *training_rows, test_row = (own_corpus / "metadata.csv").read_text().splitlines()
    (own_corpus / "metadata.csv").write_text("\n".join(training_rows))
    (own_corpus / "test.csv").write_text(test_row)
    # A rate that changes no weight makes the second evaluation no better than the first.
    keys = {"lr": 1e-30, "patience": 1, "eval_every_epochs": 1}
    keys |= {f"vocoder__{key}": value for key, value in keys.items()}
    arguments = command(own_corpus, voice := tmp_path / "voice", seed=7, **keys)
    printed = cli(*arguments).out
    assert printed.count("when it had stopped improving") == 2
    assert "11 clips to train on and 2 held out" in printed
    assert "Stage 3 of 4: training the vocoder" in printed and "no limit" in printed
    assert "Not scored: the error rates. Cannot load the recogniser" in printed
    scores = json.loads((voice / "scores.json").read_text())
    assert len(scores["sentences"]) == 2 and 1 <= scores["floor"]["vocoder"]["distill_mos"] <= 5
    assert not isinstance(Voice.load(voice).vocoder, GriffinLim)
    assert soundfile.info(voice / "sample.wav").frames
    page = (voice / "report.html").read_text("utf-8")
    assert "Predicted Distill-MOS" in page and 'id="vocoder"' in page
    vocoder = read_document(voice / "vocoder/config.json").values
    assert load_config(voice / "config.json").training.seed == vocoder["seed"] == 7
    assert (vocoder["vocoder"]["size"], vocoder["batch_size"]) == ("tiny", 2)

    before = contents(voice)
    assert cli(*arguments).out.strip() == printed[printed.index("== The voice is built") :].strip()
    error = cli(*arguments, "--set=seed=8", "--set=print_step=1", status=2).err
    assert "another --set seed." in error and "--set seed=7" in error
    other = shutil.copytree(own_corpus, tmp_path / "other")
    assert "another SOURCE" in cli(*command(other, voice, seed=7, **keys), status=2).err
    assert contents(voice) == before


@slow
def test_a_killed_build_goes_on_with_the_time_left(corpus, one_rank, cli, tmp_path, monkeypatch):
    voice = tmp_path / "voice"
    arguments = command(corpus, voice, "--max_minutes", 60, save_step=2)
    process = started(arguments)
    wait_for(lambda: any(voice.glob("checkpoint_*")), process)
    wait_for(lambda: read_ledger(voice).seconds["acoustic"] > 0, process)
    assert "Another `tts build`" in cli(*arguments, status=2).err
    ranks = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.communicate()
    wait_for(lambda: not any(map(alive, ranks)))
    spent = read_ledger(voice).spent

    with monkeypatch.context() as patch:
        patch.setattr(Reporter, "start_epoch", lambda *_: signal.raise_signal(signal.SIGTERM))
        printed = cli(*arguments).out
    assert "Continuing from step" in printed and "saved and stopped. Go on with: tts" in printed
    assert read_ledger(voice).spent > spent and not read_ledger(voice).endings
    minutes, seconds = re.search(r"acoustic model \(0:(\d+):(\d+) left", printed).groups()
    assert 60 * int(minutes) + int(seconds) <= round(3600 - spent)

    steps = len(rows(voice))
    printed = cli(*arguments, "--max_minutes", spent / 60).out
    assert "over the limit" in printed and "The time was up" in printed
    assert [row["step"] for row in rows(voice)] == list(range(1, steps + 2))
    assert len(rows(voice / "vocoder")) == 1 and (voice / "report.html").exists()


@slow
def test_a_build_can_be_lengthened_and_fine_tuned(corpus, one_rank, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(policy, "LAUNCH_SECONDS", 0.5)
    monkeypatch.setattr(policy, "MOST_SCORING_SHARE", 0.01)
    arguments = command(corpus, voice := tmp_path / "voice")
    cli(*arguments, "--max_minutes", 0.001)
    assert len(rows(voice)) == len(rows(voice / "vocoder")) == 1
    assert "too little to go on" in cli(*arguments, "--max_minutes", 0.002).err
    cli(*arguments, "--max_minutes", (read_ledger(voice).spent + 5) / 60)
    assert len(rows(voice)) > 1 and len(rows(voice / "vocoder")) > 1
    assert read_ledger(voice).is_finished

    tuned = command(corpus, tmp_path / "tuned", "--finetune_path", voice, "--max_minutes", 0.001)
    assert cli(*tuned).out.count("Fine-tuning the weights of") == 2


@slow
def test_a_build_whose_ranks_cannot_connect_goes_on_with_one(corpus, cli, tmp_path, monkeypatch):
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())
    monkeypatch.setattr(training, "usable_cores", lambda: 2)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "absent0")
    printed = cli(*command(corpus, voice := tmp_path / "voice", "--max_minutes", 0.001))
    assert "cannot connect" in printed.err and "goes on with one rank" in printed.err
    assert load_config(voice / "config.json").training.batch_size == TINY["batch_size"]
    assert not isinstance(Voice.load(voice).vocoder, GriffinLim)


@slow
def test_raw_recordings_are_prepared_first(one_rank, cli, tmp_path):
    needs_recognizer()
    sentences = [
        "The weather is very nice today.",
        "Please open the window for me.",
        "We are going to the station in the morning.",
        "This is the first time that I have seen it.",
    ]
    speak = EspeakVoice()
    pause = np.random.default_rng(0).normal(0, 1e-3, speak.sample_rate)
    wave = np.concatenate([part for text in sentences for part in (pause, speak(text))] + [pause])
    soundfile.write(recording := tmp_path / "chapter.flac", wave, speak.sample_rate)
    (book := tmp_path / "book.txt").write_text(" ".join(sentences))
    flags = ["--text_file", book, "--max_minutes", 0.001]
    cli(*command(recording, voice := tmp_path / "voice", *flags, eval_split_size=1))
    assert load_config(voice / "config.json").data.datasets[0].path == str(voice / "dataset")
    assert sentences[1] in (voice / "dataset/metadata.csv").read_text()
    assert not isinstance(Voice.load(voice).vocoder, GriffinLim)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--set=colour=red"], "colour is not a key"),
        (["--set=audio.colour=red"], "audio.colour is not a key"),
        (["--set=crop_frames=20"], "Did you mean vocoder.crop_frames?"),
        (["--set=vocoder.r=2"], "vocoder.r is not a key"),
        (["--set=vocoder.size=huge"], 'vocoder.size is "huge"'),
        (["--set=vocoder.audio.num_mels=20"], "Set audio.num_mels"),
        (["--set=r=0"], "r is 0"),
        (["--set=output_path=elsewhere"], "--out_path"),
        (["--max_minutes=0"], "--max_minutes"),
        (["--max_minutes=nan"], "--max_minutes"),
        (["--text_file=book.txt"], "--text_file is for raw recordings"),
        (["--finetune_path=nowhere"], "nowhere"),
    ],
)
def test_bad_input_is_refused_and_leaves_nothing(corpus, cli, tmp_path, flags, message):
    assert message in cli(*command(corpus, tmp_path / "voice"), *flags, status=2).err
    assert not list(tmp_path.iterdir())


def test_only_a_new_folder_outside_the_source_is_built_in(corpus, own_corpus, cli, tmp_path):
    before = contents(tmp_path)
    assert "did not make it" in cli(*command(corpus, own_corpus), status=2).err
    assert "did not make it" in cli(*command(corpus, own_corpus / "metadata.csv"), status=2).err
    assert "outside it" in cli(*command(own_corpus, own_corpus / "voice"), status=2).err
    assert "does not exist" in cli(*command(tmp_path / "absent", tmp_path / "v"), status=2).err
    two = ["build", corpus, own_corpus, "--out_path", tmp_path / "v"]
    assert "one dataset folder" in cli(*two, status=2).err
    assert contents(tmp_path) == before


def test_keys_reach_their_models():
    given = {"seed": 3, "lr": 0.1, "num_loader_workers": 0, "vocoder.lr": 0.2, "vocoder.blur": 0}
    acoustic, vocoder = split_overrides(given)
    assert acoustic == {"seed": 3, "lr": 0.1, "num_loader_workers": 0}
    assert vocoder == {"seed": 3, "lr": 0.2, "vocoder.blur": 0}


def test_a_begun_build_takes_the_ways_around_a_gpus_fault():
    keys = {"compute_path": "tuned", "precision": "fp32", "grad_accumulation": 2}
    earlier = Request(sources=["clips"])
    later = Request(sources=["clips"], overrides=keys | {"vocoder.precision": "tf32", "r": 2})
    assert later.differences(earlier, vocoder_has_begun=True) == ["--set r"]
    del later.overrides["r"]
    assert split_overrides(earlier.after(later).overrides) == (keys, {"precision": "tf32"})


@pytest.mark.parametrize(
    ("gpus", "keys", "expected"),
    [
        (0, {"batch_size": 16}, (2, {"batch_size": 8})),
        (0, {"batch_size": 5}, (1, {"batch_size": 5})),
        (0, {"batch_size": 16, "num_threads": 2}, (1, {"batch_size": 16})),
        (
            0,
            {"r": 5, "gradual_training": [[0, 5, 32], [100, 3, 16]]},
            (2, {"gradual_training": [[0, 5, 16], [200, 3, 8]]}),
        ),
        (4, {"batch_size": 16}, (4, {"batch_size": 16})),
        (4, {"batch_size": 16, "device": "cpu"}, (2, {"batch_size": 8})),
    ],
)
def test_cpu_ranks_share_a_batch_and_gpus_do_not(monkeypatch, gpus, keys, expected):
    monkeypatch.setattr(training, "usable_cores", lambda: 2)
    monkeypatch.setattr(training, "gpu_count", lambda: gpus)
    assert training.ranks_and_batches(parse_config(keys)) == expected


@pytest.mark.parametrize(("minutes", "for_vocoder"), [(10, 4.5), (25, 6), (120, 24)])
def test_the_vocoder_gets_six_minutes_within_its_shares(minutes, for_vocoder):
    acoustic = policy.acoustic_seconds(60 * minutes, speech_minutes=60, cores=2)
    assert minutes - acoustic / 60 == pytest.approx(for_vocoder)
