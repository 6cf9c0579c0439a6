"""A dataset that 339bc71 prepared keeps its clips and corrections. This test stays for good."""

import json
import shutil

import pytest
import soundfile
from preparation.test_prepare import RATE, SENTENCES, listed, reading
from recognizers import needs_recognizer
from release.released_code import run_with_release

import TTS


def clips(dataset):
    return {path.relative_to(dataset): path.read_bytes() for path in dataset.glob("*/*.wav")}


@pytest.mark.slow
def test_preparing_it_again_elsewhere_hears_nothing_and_changes_nothing(tmp_path, monkeypatch):
    needs_recognizer()
    (tmp_path / "raw").mkdir()
    soundfile.write(tmp_path / "raw/chapter.wav", reading(SENTENCES[:3])[0], RATE)
    (tmp_path / "book.txt").write_text(" ".join(SENTENCES[:3]))
    run_with_release("339bc71", tmp_path, "write_dataset.py")
    then = tmp_path / "dataset"
    assert list(listed(then).values()) == ["My own words.", SENTENCES[2]]

    now = shutil.copytree(then, tmp_path / "moved")
    monkeypatch.setattr(
        "TTS.preparation.listening.load_recognizer", lambda *_: pytest.fail("it listened again")
    )
    prepared = TTS.prepare(tmp_path / "raw", now, text_file=tmp_path / "book.txt")

    assert (prepared.clips, prepared.language) == (2, "en-us")
    assert listed(now) == listed(then) and clips(now) == clips(then)
    corrections = [json.loads((path / "corrections.json").read_text()) for path in (then, now)]
    assert corrections[0] == corrections[1]
