"""The studio's script, its checks of a take, and its server."""

import json

import numpy as np
import psutil
import pytest
import soundfile
from helpers import ROOT, SHARED, linux_only
from preparation.test_prepare import MARKUP, listed
from studio.studio_process import RATE, running_studio, take_of

from TTS.config.schema import TextConfig
from TTS.errors import DataError
from TTS.studio.checks import NO_SPEECH, faults_of_sound, verdict_on_the_room
from TTS.studio.script import english_script, script_from
from TTS.text.frontend import transcribe

SENTENCE = "Please open the window for me."


def test_the_first_minute_of_the_script_has_the_most_sounds_and_every_kind():
    def sounds(sentences):
        return set(transcribe(" ".join(sentences), TextConfig(phoneme_format="piper")).lower())

    script = english_script("en-us")
    written = (ROOT / "TTS/studio/english_script.txt").read_text().splitlines()
    assert sorted(script) == sorted(set(written)) and len(script) == 300
    assert (
        len(sounds(script) - sounds(script[:22])) <= 2 < len(sounds(script) - sounds(written[:22]))
    )
    assert {sentence[-1] for sentence in script[:7]} == set(".?!")
    reply = transcribe(script[6], TextConfig(phoneme_format="piper"))
    assert sum(sound.isalpha() and sound not in "ˈˌː" for sound in reply) <= 16
    tests = [ROOT / "TTS/building/english_sentences.txt", ROOT / "benchmarks/hard_sentences.txt"]
    for path in [*tests, *SHARED.glob("*/*.csv")]:
        lines = path.read_text("utf-8").splitlines()
        assert not {line.rpartition("|")[2] for line in lines} & set(script)


def test_easy_sentences_are_picked_from_a_text(tmp_path):
    easy = ["Wo ist der Bahnhof?", "Die Katze schläft auf dem Sofa.", "Das ist schön!"]
    hard = ["Im Jahr 1989 fiel die Mauer.", "Die EU (ein Bund) tagt.", "Sehr " + "lang " * 40 + "."]
    (path := tmp_path / "text.txt").write_bytes(" ".join(hard + easy * 2).encode("cp1252"))
    assert sorted(script_from(path, "de")) == sorted(easy)
    path.write_text(hard[0])
    with pytest.raises(DataError, match="has no sentence"):
        script_from(path, "de")


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda: take_of(SENTENCE, gain=8).clip(-1, 1), "clips"),
        (lambda: take_of(SENTENCE, gain=0.03, noise=1e-6), "very quiet"),
        (lambda: take_of(SENTENCE, noise=0.005), "The noise is only"),
        (lambda: take_of(SENTENCE)[RATE // 2 :], "The start"),
        (lambda: take_of(SENTENCE)[: -RATE // 2], "The end"),
        (lambda: take_of(SENTENCE, gain=0, noise=0.01), NO_SPEECH),
    ],
)
def test_each_fault_of_a_take_is_named_alone(spoil, fault):
    assert faults_of_sound(take_of(SENTENCE), RATE) == []
    (found,) = faults_of_sound(spoil(), RATE)
    assert fault in found


def test_the_room_is_judged():
    noise = np.random.default_rng(0).normal(0, 3e-4, 3 * RATE)
    hum = 0.01 * np.sin(2 * np.pi * 60 * np.arange(3 * RATE) / RATE)
    assert "is quiet" in verdict_on_the_room(noise, RATE)
    assert "60 Hz hum" in verdict_on_the_room(noise + hum, RATE)
    assert "no signal" in verdict_on_the_room(0 * noise, RATE)


def test_folders_and_languages_that_do_not_fit_are_refused(cli, tmp_path):
    (tmp_path / "mine.txt").write_text("Mine.")
    assert "did not make it" in cli("studio", tmp_path, "--port", 0, status=2).err
    german = ["studio", tmp_path / "new", "--port", 0, "--language", "de"]
    assert "--text_file" in cli(*german, status=2).err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    folder = tmp_path_factory.mktemp("studio") / "mine"
    with running_studio(folder) as studio:
        yield studio, folder


def test_takes_make_an_ordinary_dataset_and_none_is_deleted(served):
    (studio, folder), wave = served, take_of(SENTENCE)
    first, second, silent = (f"take-{10**12 + n}-0000000a" for n in range(3))
    for take_id, take in ((first, wave), (second, wave), (first, wave), (silent, 0 * wave)):
        assert studio.put_take(SENTENCE, take, take_id).status == 200
    assert listed(folder) == {second: SENTENCE}
    assert sorted(path.stem for path in folder.glob("dropped/*")) == [first, silent]
    assert np.abs(soundfile.read(folder / "wavs" / f"{second}.wav")[0] - wave).max() < 2**-22

    (folder / "metadata.csv").write_text(f'id,text\n{second},"By hand, you see."\n')
    studio.json("PUT", f"/api/clips/{first}", {"text": f"{MARKUP}\n|x", "kept": True})
    assert listed(folder) == {second: "By hand, you see.", first: f"{MARKUP} x"}
    assert studio.call("GET", f"/api/clips/{first}/audio").body[:4] == b"RIFF"


@linux_only
def test_a_full_disk_is_named_and_the_take_can_be_sent_again(served):
    (studio, folder), take_id = served, "take-2000000000000-0000000b"
    process = psutil.Process(studio.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (10_000, usual[1]))
    answer = studio.put_take("Another one.", take_of(SENTENCE), take_id)
    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    assert answer.status == 507 and "Free some space" in answer.text
    assert studio.put_take("Another one.", take_of(SENTENCE), take_id).status == 200
    assert listed(folder)[take_id] == "Another one."


def test_strangers_paths_and_large_requests_are_refused(served):
    (studio, folder), wave = served, take_of(SENTENCE)
    before = sorted(folder.rglob("*"))
    for headers in (
        {"Host": "studio.example"},
        {"Origin": "http://studio.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
    ):
        assert studio.call("DELETE", "/api/build", None, headers).status == 403
    assert studio.call("PUT", "/api/takes/a", None, {"Content-Length": str(10**9)}).status == 413
    assert studio.put_take(SENTENCE, wave, "..%5Cmine").status == 400
    assert studio.call("GET", "/api/clips/..%5Cmetadata/audio").status == 404
    assert "30 s" in studio.put_take(SENTENCE, np.zeros(31 * RATE)).text
    assert "no sound" in studio.put_take(SENTENCE, wave * np.nan).text
    assert "another folder" in studio.put_take(SENTENCE, wave, key="other").text
    assert "minutes" in studio.json("POST", "/api/build", {"minutes": 0}, status=400)
    assert "no voice yet" in studio.json("POST", "/api/speech", {"text": "Hi."}, status=400)
    assert sorted(folder.rglob("*")) == before
    assert json.loads((folder / ".studio/studio.json").read_text())["format_version"] == 1
