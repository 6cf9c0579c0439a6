"""The judgement follows from the scores, and its next command is one that `tts` takes."""

import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from TTS import Evaluation
from TTS.cli.main import build_parser
from TTS.evaluation.judgement import BuildFacts, advice_on_the_data, judge

AN_HOUR = BuildFacts(60, False, False, "tts build clips --out_path voice --max_minutes 60")
CLEAN = {
    "cer": 0.012,
    "distill_mos": 4.46,
    "likeness": 0.9,
    "pitch_spread": 2.5,
    "speaking_rate": 12,
}


def judged(facts=AN_HOUR, recordings=CLEAN, sentence=None, attention_is_lost=False, **keys):
    scores = {"cer": 0.023, "distill_mos": 4.13, "stop_rate": 1, "skips": 0, "repeats": 0} | keys
    scores |= {
        "sentences": [{"text": "Hi."} | (sentence or {})],
        "floor": {"recordings": recordings},
    }
    evaluation = Evaluation.from_dict(scores)
    judgement = judge(evaluation, Path("voice"), facts, attention_is_lost=attention_is_lost)
    build_parser().parse_args(shlex.split(judgement.next_command)[1:])
    return judgement


@pytest.mark.parametrize(
    ("keys", "grade", "grounds"),
    [
        ({}, "good", "2.3%"),
        ({"cer": 0.58}, "failed", "58.0%"),
        ({"cer": 0.1}, "usable", "10.0%"),
        ({"cer": 0.16, "recordings": {"cer": 0.14}}, "good", "14.0% of the recordings'"),
        ({"cer": 0.9, "recordings": {"cer": 0.9}}, "failed", "90.0%"),
        ({"distill_mos": 1.85}, "usable", "1.9 out of 5"),
        ({"distill_mos": None}, "usable", "not measured"),
        ({"likeness": 0.88, "pitch_spread": 2.2, "speaking_rate": 13}, "good", "likeness is 0.88"),
        ({"likeness": 0.8}, "usable", "0.80, where the recordings have 0.90"),
        ({"likeness": 0.8, "recordings": {"likeness": 0.82}}, "good", "0.82"),
        ({"pitch_spread": 1.0}, "usable", "flat: its pitch moves 40%"),
        ({"speaking_rate": 18}, "usable", "fast: it speaks at 150%"),
        ({"stop_rate": 0.2}, "failed", "80% of its sentences do not stop"),
        ({"sentence": {"skips": 1}}, "usable", "skips or repeats in 1 sentence "),
        ({"cer": None}, "usable", "not measured"),
        ({"cer": None, "sentence": {"cer": 0.8}}, "failed", "cannot follow"),
        ({"cer": None, "attention_is_lost": True}, "failed", "babbles"),
    ],
)
def test_the_grade_follows_from_the_scores(keys, grade, grounds):
    judgement = judged(**keys)
    assert judgement.grade == grade and grounds in judgement.summary


def test_the_data_is_blamed_before_the_time():
    hurried = replace(AN_HOUR, short_of_time=True)
    (cause,) = judged(hurried, cer=0.1).held_back_by
    assert "too little time" in cause and not judged(hurried).held_back_by
    little = judged(replace(hurried, speech_minutes=3), cer=0.58)
    assert "too little speech: 3 minutes" in little.held_back_by[0]
    assert "Add recordings" in little.next_step
    noisy = judged(recordings={"distill_mos": 2.9}, distill_mos=2.7)
    assert "noisy" in noisy.held_back_by[0] and "quiet room" in noisy.next_step
    assert judged(None, cer=0.58).next_command.startswith("tts check")


def test_little_speech_is_warned_of_unless_there_is_a_base_voice():
    assert "1 minute of speech" in advice_on_the_data(1.2, fine_tuned=False)
    assert not advice_on_the_data(5, fine_tuned=True) and not advice_on_the_data(
        45, fine_tuned=False
    )
