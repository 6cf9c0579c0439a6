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

import TTS
from TTS import Voice
from TTS.building import scoring
from TTS.building.ledger import read_ledger
from TTS.building.request import Request
from TTS.building.settings import split_overrides
from TTS.config.load import load_config
from TTS.config.syntax import read_document
from TTS.data.corpus import read_corpus
from TTS.demo.corpus import make_corpus
from TTS.demo.espeak_voice import EspeakVoice
from TTS.training.loop import Loop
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
FAILED, STOPPED = 3, 130  # A tiny voice babbles.
AT_ONCE = ("--max_minutes", 0.001)  # each model makes one step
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


def use_one_rank(monkeypatch):
    """Training then stays in this process, where it need not speak any test sentence."""
    monkeypatch.setattr("TTS.tasks.samples.ENGLISH_SENTENCES", ())
    monkeypatch.setattr("TTS.plan.machine.usable_cores", lambda: 1)
    monkeypatch.setattr(scoring, "sentences_to_score", lambda _: 2)
    monkeypatch.setattr("TTS.report.page.draw", lambda *_: None)


@pytest.fixture
def one_rank(monkeypatch):
    use_one_rank(monkeypatch)


@pytest.fixture(scope="module")
def built(tmp_path_factory, corpus):
    with pytest.MonkeyPatch.context() as monkeypatch:
        use_one_rank(monkeypatch)
        folder = tmp_path_factory.mktemp("built") / "voice"
        return TTS.build(corpus, folder, max_minutes=0.001, language="en-us", overrides=TINY)


@pytest.fixture
def voice(built, tmp_path, one_rank):
    """A finished build that has been moved."""
    return shutil.copytree(built.path, tmp_path / "moved voice")


def held_out_texts(folder):
    return [clip.entry.text for clip in read_corpus(load_config(folder / "config.json")).eval]


def train_on(cli, source, voice):
    """Go on with no limit but one more epoch, which a ledger's own keys would refuse."""
    ledger = read_ledger(voice)
    ledger.request.overrides.update({"epochs": 1, "vocoder.epochs": 1})
    ledger.save(voice)
    return cli("build", source, "--out_path", voice, status=FAILED)


@slow
def test_a_babbling_voice_is_called_failed_with_its_cause_and_a_command(built, corpus, voice, cli):
    judgement = built.judgement()
    assert judgement.grade == "failed" and "too little speech" in judgement.held_back_by[0]
    assert len(built.scores().sentences) == 2 and built.scores().cer is None
    assert not isinstance(built.voice().vocoder, GriffinLim)
    printed = cli(*command(corpus, voice, *AT_ONCE), status=FAILED).out
    assert judgement.summary in printed and "The plan" not in printed
    assert printed.splitlines()[-1].startswith("  tts build") and voice.name in printed
    page = (voice / "report.html").read_text("utf-8")
    assert page.index(judgement.summary) < page.index("<h2>")


@slow
def test_recordings_are_known_wherever_they_lie_and_others_are_refused(
    corpus, own_corpus, voice, cli, tmp_path
):
    other = tmp_path / "other"
    make_corpus(["Quite other words.", "And some more.", "A third one."], other, EspeakVoice(), 5)
    before = contents(voice)
    assert "other recordings" in cli("build", other, "--out_path", voice, status=2).err
    error = cli(*command(own_corpus, voice), "--set=seed=8", "--set=print_step=1", status=2).err
    assert "another --set seed." in error and f"go on with: tts build {own_corpus}" in error
    assert "another --language" in cli(*command(corpus, voice), "--language=de", status=2).err
    assert contents(voice) == before
    printed = train_on(cli, own_corpus, voice)
    assert len(rows(voice)) > 1 and len(rows(voice / "vocoder")) > 1
    assert "no exact resume" not in (voice / "train.log").read_text("utf-8")
    assert "EPOCH" not in printed.out and "EPOCH" in (voice / "train.log").read_text("utf-8")
    for run in (voice, voice / "vocoder"):
        assert read_document(run / "config.json").values["datasets"][0]["path"] == str(own_corpus)


@slow
@pytest.mark.config_key("held_out_clips")
@pytest.mark.parametrize("has_checksums", [True, False])
def test_added_clips_are_taken_in_and_the_same_ones_stay_held_out(
    own_corpus, voice, cli, has_checksums
):
    held_out = held_out_texts(voice)
    if not has_checksums:
        ledger = read_ledger(voice)
        ledger.config["held_out_clips"], ledger.clips_fingerprint = [], None
        ledger.save(voice)
    speak = EspeakVoice()
    with (own_corpus / "metadata.csv").open("a") as file:
        for index, text in enumerate(["A new clip.", "One more of them.", "The very last."]):
            soundfile.write(own_corpus / f"wavs/new{index}.wav", speak(text), speak.sample_rate)
            file.write(f"new{index}|{text}\n")
    warning = cli(*command(own_corpus, voice, *AT_ONCE), status=FAILED).err
    assert "17 clips, which the voice has not learned" in warning and "Run: tts build" in warning
    assert "taken in" in train_on(cli, own_corpus, voice).out
    assert "15 clips to train on and 2 held out" in (voice / "train.log").read_text("utf-8")
    assert held_out_texts(voice) == held_out


@slow
@pytest.mark.parametrize("damage", [None, "", "[]", '{"format_version": 1, "seconds": "many"}'])
def test_a_lost_ledger_is_rebuilt_from_the_folder(built, corpus, voice, cli, damage):
    ledger_file = voice / ".build/ledger.json"
    ledger_file.unlink() if damage is None else ledger_file.write_text(damage)
    printed = cli(*command(corpus, voice, *AT_ONCE), status=FAILED)
    assert "rebuilt from the folder" in printed.err and len(rows(voice)) == 1
    rebuilt, first = read_ledger(voice), read_ledger(built.path)
    assert rebuilt.is_finished and rebuilt.speech_minutes == first.speech_minutes
    for key in ("held_out_clips", "epochs", "batch_size"):
        assert rebuilt.config[key] == first.config[key]


@slow
@pytest.mark.parametrize("pattern", ["vocoder", "*.pth.tar", "scores.json"])
def test_what_is_deleted_is_made_again(corpus, voice, cli, pattern):
    for path in voice.glob(pattern):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "made again" in cli(*command(corpus, voice, *AT_ONCE), status=FAILED).err
    assert any(voice.glob(pattern)) and not isinstance(Voice.load(voice).vocoder, GriffinLim)


@slow
def test_a_stop_while_scoring_is_told_by_the_status(corpus, voice, cli, monkeypatch):
    (voice / "scores.json").unlink()
    monkeypatch.setattr(scoring, "score_voice", lambda *_: signal.raise_signal(signal.SIGTERM))
    error = cli(*command(corpus, voice, *AT_ONCE), status=STOPPED).err
    assert "Go on with: tts build" in error and not read_ledger(voice).is_finished


@slow
@pytest.mark.parametrize("sentences", [2, 12])
def test_an_error_rate_is_given_only_for_enough_text(
    built, corpus, voice, cli, monkeypatch, sentences
):
    (voice / "scores.json").unlink()
    heard = built.scores().as_json | {"cer": 0.9, "wer": 1.0, "not_scored": []}
    monkeypatch.setattr(scoring, "score_voice", lambda *_: heard)
    monkeypatch.setattr(scoring, "sentences_to_score", lambda _: sentences)
    monkeypatch.setattr(scoring, "HELD_OUT_CLIPS", 0)
    printed = cli(*command(corpus, voice, *AT_ONCE), status=FAILED).out
    assert ("90.0%" in printed) == (sentences == 12) == ("a figure needs" not in printed)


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
    printed, warnings = cli(*arguments, status=FAILED)
    assert "will mostly babble" in warnings and printed.index("The plan") < printed.index("Stage 2")
    assert printed.count("when it had stopped improving") == 2
    assert "11 clips to train on and 2 held out" in printed
    assert "Stage 3 of 4: training the vocoder" in printed and "no limit" in printed
    assert "Not scored: the error rates. Cannot load the recogniser" in printed
    scores = json.loads((voice / "scores.json").read_text())
    assert len(scores["sentences"]) == 2 and 1 <= scores["floor"]["vocoder"]["distill_mos"] <= 5
    assert scores["likeness"] < scores["floor"]["recordings"]["likeness"]
    assert not isinstance(Voice.load(voice).vocoder, GriffinLim)
    assert soundfile.info(voice / "sample.wav").frames
    page = (voice / "report.html").read_text("utf-8")
    assert "Predicted Distill-MOS" in page and 'id="vocoder"' in page
    vocoder = read_document(voice / "vocoder/config.json").values
    assert load_config(voice / "config.json").training.seed == vocoder["seed"] == 7
    assert (vocoder["vocoder"]["size"], vocoder["batch_size"]) == ("tiny", 2)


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
        printed, error = cli(*arguments, status=STOPPED)
    assert "Continuing the build" in printed and "saved and stopped. Go on with: tts" in error
    assert read_ledger(voice).spent > spent and not read_ledger(voice).endings
    minutes, seconds = re.search(r"acoustic model \(0:(\d+):(\d+) left", printed).groups()
    assert 60 * int(minutes) + int(seconds) <= round(3600 - spent)

    steps = len(rows(voice))
    printed = cli(*arguments, "--max_minutes", spent / 60, status=FAILED).out
    assert "over the limit" in printed and "The time was up" in printed
    assert [row["step"] for row in rows(voice)] == list(range(1, steps + 2))
    assert len(rows(voice / "vocoder")) == 1 and (voice / "report.html").exists()


@slow
def test_a_higher_limit_trains_both_models_on(corpus, voice, cli, monkeypatch):
    arguments = [*command(corpus, voice), "--max_minutes"]
    assert "too little to go on" in cli(*arguments, 0.002, status=FAILED).err
    monkeypatch.setattr(Loop, "_must_stop", property(lambda loop: loop.state.step >= 2))
    cli(*arguments, 600, status=FAILED)
    assert len(rows(voice)) == len(rows(voice / "vocoder")) == 2
    assert read_ledger(voice).is_finished and read_ledger(voice).max_minutes == 600


@slow
def test_the_advised_limit_fits_the_plan_at_the_pace_so_far(corpus, voice, cli, monkeypatch):
    monkeypatch.setattr("TTS.building.stages._STEPS_FOR_A_PACE", 1)
    monkeypatch.setattr("TTS.building.stages.Training.planned_steps", 100)
    ledger = read_ledger(voice)
    ledger.reopen("acoustic")
    ledger.seconds["acoustic"] = 1200  # for two steps, so that a hundred take 1,000 minutes
    ledger.save(voice)
    cli(*command(corpus, voice, *AT_ONCE), status=FAILED)
    advised = json.loads((voice / "scores.json").read_text())["build"]["command_to_go_on"]
    assert 1000 < int(re.search(r"--max_minutes (\d+)", advised)[1]) < 1500


@slow
def test_both_models_start_from_a_base_voice(built, corpus, one_rank, cli, tmp_path):
    cli(*command(corpus, tmp_path / "new", "--finetune_path", built.path, *AT_ONCE), status=FAILED)
    for run in (tmp_path / "new", tmp_path / "new/vocoder"):
        assert "Fine-tuning the weights of" in (run / "train.log").read_text("utf-8")


@slow
def test_a_build_whose_ranks_cannot_connect_goes_on_with_one(corpus, cli, tmp_path, monkeypatch):
    use_one_rank(monkeypatch)
    monkeypatch.setattr("TTS.plan.machine.usable_cores", lambda: 2)
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "absent0")
    printed = cli(*command(corpus, voice := tmp_path / "voice", *AT_ONCE), status=FAILED)
    assert "cannot connect" in printed.err and printed.err.count("goes on with one rank") == 1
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
    flags, voice = ["--text_file", book, *AT_ONCE], tmp_path / "voice"
    soundfile.write(unnamed := tmp_path / "unnamed.flac", wave[: len(wave) // 2], speak.sample_rate)
    (voice / ".build").mkdir(parents=True)  # as a build leaves it that is killed after preparing
    TTS.prepare(unnamed, voice / "dataset", text_file=book, language="en-us")
    cli(*command(recording, voice, *flags, eval_split_size=1), status=FAILED)
    assert load_config(voice / "config.json").data.datasets[0].path == str(voice / "dataset")
    assert (voice / "dataset/metadata.csv").read_text().count(sentences[1]) == 1
    assert "unnamed" not in (voice / "dataset/clips.jsonl").read_text()

    voice, recording = voice.rename(tmp_path / "renamed"), recording.rename(tmp_path / "new.flac")
    before = contents(voice)
    assert "other recordings" in cli("build", unnamed, "--out_path", voice, *flags, status=2).err
    assert contents(voice) == before
    shutil.rmtree(voice / "vocoder")
    cli("build", recording, "--out_path", voice, *flags, status=FAILED)
    assert not isinstance(Voice.load(voice).vocoder, GriffinLim)


def test_one_clip_is_refused_with_a_remedy_that_works(own_corpus, cli, tmp_path):
    listing = own_corpus / "metadata.csv"
    listing.write_text(listing.read_text().splitlines()[0])
    error = cli(*command(own_corpus, tmp_path / "voice"), status=2).err
    assert "Add recordings" in error and "run_eval" not in error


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
    assert later.conflicts(earlier, "en-us", vocoder_has_begun=True) == ["--set r"]
    del later.overrides["r"]
    assert split_overrides(later.after(earlier).overrides) == (keys, {"precision": "tf32"})
