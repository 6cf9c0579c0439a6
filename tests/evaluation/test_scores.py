"""The judges of naturalness, and what `tts evaluate` speaks and compares it with."""

import json
import shutil
import sys

import numpy as np
import pytest
from conftest import write_config

from TTS import Evaluation, Voice, evaluate, train
from TTS.audio.io import read_audio
from TTS.errors import DataError, SetupError
from TTS.evaluation.naturalness import Judges, join_clips, whole_windows
from TTS.evaluation.prompts import Prompt, file_prompts, spread
from TTS.evaluation.scores import Scoring, evaluate_voice
from TTS.evaluation.summary import summary_lines


@pytest.fixture(scope="module")
def duet(tmp_path_factory, corpus):
    """A run with two speakers, whose held-out list has their clips by turns."""
    folder = tmp_path_factory.mktemp("duet")
    data = shutil.copytree(corpus, folder / "data")
    lines = (data / "metadata.csv").read_text("utf-8").splitlines()
    rows = ["|".join([*line.split("|")[:2], "ab"[i % 2] * 3]) for i, line in enumerate(lines)]
    (data / "val.csv").write_text("\n".join(["id|text|speaker", *rows[:3]]))
    (data / "metadata.csv").write_text("\n".join(["id|text|speaker", *rows[3:]]))
    datasets = [{"path": data, "meta_file_val": "val.csv"}]
    config = write_config(folder, data, datasets=datasets, use_speaker_embedding=True, epochs=1)
    return train(config).path, data


def test_clips_are_levelled_joined_and_cut_into_whole_windows():
    tone = np.sin(np.arange(16000) / 5)
    speech = join_clips([0.01 * tone, 3 * tone], 16000)
    np.testing.assert_allclose(speech, np.tile(np.r_[0.7 * tone, np.zeros(1600)], 2), atol=1e-4)
    assert len(join_clips([np.zeros(48000)], 48000)) == 17600
    assert whole_windows(np.arange(7), 3).tolist() == [[0, 1, 2], [3, 4, 5]]
    assert whole_windows(np.arange(2), 3).tolist() == [[0, 1, 0]]
    with pytest.raises(DataError, match="NaN"):
        join_clips([np.full(9, np.nan)], 16000)


@pytest.mark.slow
def test_both_judges_hear_added_noise_and_print_nothing(corpus, capfd):
    recordings = [read_audio(path) for path in sorted(corpus.glob("wavs/*"))[:5]]
    clean, rate = [each.wave for each in recordings], recordings[0].sample_rate
    noisy = [wave + 0.1 * np.random.default_rng(0).standard_normal(len(wave)) for wave in clean]
    judges = Judges()
    for of_clean, of_noisy in zip(
        judges.score(clean, rate), judges.score(noisy, rate), strict=True
    ):
        assert 1 <= of_noisy < of_clean - 0.5 <= 4.5
    assert capfd.readouterr().out == ""


def test_a_limit_keeps_the_order_and_each_speakers_share():
    prompts = [Prompt(str(index), "", "ab"[index % 2]) for index in range(8)]
    assert [prompt.text for prompt in spread(prompts, 4)] == ["0", "1", "4", "5"]


def test_rows_with_ids_bring_their_recordings_from_the_dataset(duet, tmp_path, caplog):
    run, data = duet
    config = Voice.load(run).spec.config
    name = min(data.glob("wavs/*")).stem
    (tmp_path / "rows.csv").write_text(f"{name}|One thing.\nabsent_1|Another.")
    first, second = file_prompts(tmp_path / "rows.csv", config)
    assert (first.text, first.recording.stem, second.recording) == ("One thing.", name, None)
    assert "only 1 of 2 rows" in caplog.text
    (tmp_path / "plain.txt").write_text("Well, yes.\nNo, never.")
    assert not any(prompt.recording for prompt in file_prompts(tmp_path / "plain.txt", config))


@pytest.mark.slow
def test_each_clip_is_spoken_by_its_own_speaker(duet, cli, tmp_path):
    run, data = duet

    def speakers(*flags):
        output = cli("evaluate", "--model_path", run, "--no_recognizer", "--json", *flags).out
        return [sentence["speaker"] for sentence in json.loads(output)["sentences"]]

    assert speakers() == ["aaa", "bbb", "aaa"]
    assert speakers("--speaker", "bbb", "--max_sentences", 2) == ["bbb", "bbb"]
    heading, *rows = (data / "val.csv").read_text().splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([heading, rows[1], rows[0]]))
    assert speakers("--text_file", tmp_path / "rows.csv") == ["bbb", "aaa"]


@pytest.mark.slow
def test_the_voice_is_scored_beside_the_recordings_and_each_vocoder(trained, corpus, tmp_path):
    voice = Voice.load(trained.path)
    hop, noise = voice.spec.config.audio.hop_length, np.random.default_rng(0)
    voice.vocoder = lambda log_mel: noise.uniform(-1, 1, len(log_mel) * hop).astype(np.float32)
    rows = (corpus / "metadata.csv").read_text("utf-8").splitlines()[:4]
    (tmp_path / "rows.csv").write_text("\n".join(rows))
    options = {"naturalness": True, "recognizer": str(tmp_path), "skip_unavailable": True}
    scores = json.loads(
        json.dumps(evaluate_voice(voice, tmp_path / "rows.csv", Scoring(**options)))
    )

    floor = scores["floor"]
    assert floor["clips"] == 4  # the list's own, where 3 are held out
    for judge in ("distill_mos", "dnsmos"):
        assert floor["recordings"][judge] > max(scores[judge], floor["vocoder"][judge]) + 0.5
        assert floor["griffin_lim"][judge] != floor["recordings"][judge]
    assert "cer" not in scores and "Cannot load the recogniser" in scores["not_scored"][0]
    assert "Nobody has listened" in "".join(summary_lines(scores))


@pytest.mark.slow
def test_each_speaker_is_compared_with_their_own_recordings(duet, cli):
    run, _ = duet
    flags = ["--model_path", run, "--no_recognizer", "--likeness"]
    scores = Evaluation.from_dict(json.loads(cli("evaluate", *flags, "--json").out))
    first, second = scores.speakers["aaa"], scores.speakers["bbb"]
    assert scores.likeness == pytest.approx((2 * first.likeness + second.likeness) / 3)
    assert scores.likeness < scores.recordings.likeness - 0.1 and not scores.not_scored
    assert first.recordings.speaking_rate != second.recordings.speaking_rate
    assert "Speaker bbb" in "".join(summary_lines(scores.as_json))


def test_without_the_speaker_encoder_a_build_still_has_pitch_and_rate(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "resemblyzer", None)
    with pytest.raises(SetupError, match="pip install --no-deps resemblyzer"):
        evaluate(trained, likeness=True, intelligibility=False)
    scoring = Scoring(intelligibility=False, likeness=True, skip_unavailable=True)
    scores = evaluate_voice(trained.voice(), None, scoring, max_sentences=1)
    assert scores["floor"]["recordings"].keys() == {"pitch_spread", "speaking_rate"}
    assert "likeness" not in scores and "resemblyzer" in scores["not_scored"][0]


def test_missing_judges_name_their_extra(trained, monkeypatch):
    monkeypatch.setitem(sys.modules, "speechmos", None)
    with pytest.raises(SetupError, match=r"\[naturalness\]"):
        evaluate(trained, naturalness=True, intelligibility=False)


def test_an_export_needs_sentences_and_has_no_floor(trained, cli, tmp_path):
    cli("export", "--model_path", trained.path, "--out_path", export := tmp_path / "v.safetensors")
    assert "--text_file" in cli("evaluate", "--model_path", export, status=2).err
    (tmp_path / "t.txt").write_text("Hello.")
    flags = ["--model_path", export, "--text_file", tmp_path / "t.txt"]
    assert "--floor needs recordings" in cli("evaluate", *flags, "--floor", status=2).err
    printed = cli("evaluate", *flags, "--likeness", "--no_recognizer").out
    assert "They need 6 recordings of a speaker, and the voice has 0" in printed
    assert "1 or more" in cli("evaluate", *flags, "--max_sentences", 0, status=2).err
