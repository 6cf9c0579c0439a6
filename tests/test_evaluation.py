import json

import numpy as np
import pytest
from helpers import finish, rows, start, stored

from TTS import train
from TTS.audio.io import read_audio
from TTS.errors import SetupError
from TTS.evaluation.error_rates import error_rates
from TTS.evaluation.recognizer import Recognizer
from TTS.evaluation.verdict import FreeRunning
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.decode import Decoding


def path(*stretches):
    return np.eye(30)[[token for stretch in stretches for token in stretch]]


def recognizer(*arguments):
    try:
        return Recognizer(*arguments)
    except SetupError as error:
        pytest.skip(str(error))


def test_error_rates_compare_spoken_words():
    assert error_rates(["Mr. Smith's 2 dogs!"], ["MISTER SMITH'S TWO DOGS"], "en") == (0, 0)
    assert error_rates(["a cat", "città"], ["a cut", ""], "it") == (0.6, pytest.approx(2 / 3))


def test_skips_and_repeats():
    alignments = path(range(30)), path(range(8), range(20, 30)), path(range(20), range(8, 30))
    scores = map(score_alignment, alignments)
    assert [(score.skips, score.repeats) for score in scores] == [(0, 0), (1, 0), (0, 1)]


@pytest.mark.parametrize(
    ("alignment", "ending", "verdict"),
    [
        (path(range(30)), "stopnet", "speaking"),
        (path(range(30)), "limit", "aligning"),
        (path(range(22)), "stopnet", "aligning"),
        (path([3] * 30), "stopnet", "not aligned yet"),
        (0.1 * path(range(30)) + 0.03, "stopnet", "not aligned yet"),
    ],
)
def test_verdicts(alignment, ending, verdict):
    assert (
        FreeRunning.measure([Decoding(np.zeros((60, 8)), alignment, ending)], [60]).verdict
        == verdict
    )


def test_the_recognisers_understand_the_teacher(tmp_path):
    judges = recognizer("en"), recognizer("en", "openai/whisper-tiny")
    text = "The children walked home before it began to rain."
    (tmp_path / "t.csv").write_text(f"a|{text}\nb|{'Far too much for the time given. ' * 9}")
    flags = ["--text_file", tmp_path / "t.csv", "--out_path", tmp_path / "c", "--minutes", 0.08]
    finish(start("recipes/teacher_voice/prepare.py", *flags))
    (row,) = (tmp_path / "c/metadata.csv").read_text().splitlines()
    wave, rate, _ = read_audio(tmp_path / "c/wavs" / f"{row.split('|')[0]}.wav")
    for judge in judges:
        assert error_rates([text], [judge(wave, rate)], "en").cer < 0.1


def test_evaluate_finds_an_untrained_voice_above_its_floor(trained, cli, tmp_path):
    recognizer("en")
    (tmp_path / "t.csv").write_text("LJ1|Good morning.\nGood night")
    flags = ["--model_path", trained.path, "--text_file", tmp_path / "t.csv", "--floor"]
    result = json.loads(cli("evaluate", *flags, "--json").out)
    assert [sentence["text"] for sentence in result["sentences"]] == ["Good morning.", "Good night"]
    assert result["floor"]["recordings"]["cer"] < 0.6 < result["cer"]
    assert "Worst sentences" in cli("evaluate", *flags[:-1]).out
    assert "recogniser" in cli("evaluate", *flags, "--recognizer", tmp_path, status=2).err


def test_cer_can_choose_the_best_model(config):
    recognizer("en")
    run = train(config(eval_cer=True, best_metric="cer", epochs=2))
    best = stored(run.path)["training"]["position"]["best_score"]
    assert best == min(row["cer"] for row in rows(run.path, "eval"))
    with pytest.raises(SetupError, match="Cannot load the recogniser"):
        train(config(eval_cer=True, recognizer=run.path))
