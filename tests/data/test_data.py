import json
import shutil

import numpy as np
import pytest
import scipy.signal
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from TTS.config.load import load_config, parse_config
from TTS.data.cache import Mel
from TTS.data.clips import Entry
from TTS.data.corpus import Clip, Corpus, read_corpus
from TTS.data.doubts import doubts, grouped
from TTS.data.review import describe
from TTS.data.sampler import training_steps


@pytest.mark.config_key("max_bad_fraction")
def test_check_lists_every_problem_and_training_refuses_too_many(own_corpus, config, cli):
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    first, second, third = (own_corpus / "wavs" / f"{line[:16]}.wav" for line in lines[:3])
    first.write_bytes(b"")
    soundfile.write(second, np.zeros(9000), 22050)
    soundfile.write(third, np.tile(soundfile.read(third)[0][:, None], 2), 16000)
    lines[3] = lines[3][:17] + "..."
    (own_corpus / "metadata.csv").write_text("\n".join([*lines, lines[5]]))
    path = config(own_corpus, max_bad_fraction=0.5)
    printed = cli("check", "--config-path", path, "--json")
    result = json.loads(printed.out)
    assert [problem["line"] for problem in result["problems"]] == [1, 2, 4, 15]
    assert len(result["clips"]) == 11
    assert set(result["clips"][0]) == {"audio", "text", "phonemes", "seconds", "speaker"}
    assert "Upsampled 1 clip " in printed.err and "Mixed 1 clip " in printed.err
    assert "4 of 15" in cli("train", "--config_path", config(own_corpus), status=2).err


def test_check_names_the_marks_and_sounds_that_the_transcripts_lack(own_corpus, config, cli):
    names = [line[:16] for line in (own_corpus / "metadata.csv").read_text().splitlines()]
    texts = ["Is it Tom?", "Who is it?", *["Go on, Tom."] * 12]
    (own_corpus / "metadata.csv").write_text("\n".join(map("{}|{}".format, names, texts)))
    command = ["check", "--config_path", config(own_corpus, run_eval=False)]
    coverage = json.loads(cli(*command, "--json").out)["coverage"]
    assert (coverage["rare_marks"], coverage["yes_no_questions"]) == ({"?": 2, "!": 0}, 1)
    lines = {line.split()[0]: line for line in cli(*command).out.splitlines() if line}
    assert lines["Marks"].endswith("too few to learn: ? (2) ! (0)")
    assert "z (2)" in lines["Sounds"] and "ʒ (0)" in lines["Sounds"]
    assert " m (" not in lines["Sounds"] and "1. They will rise by a rule" in lines["Yes/no"]
    assert "by a rule" not in cli(*command, "--set", "question_tune=model").out


def test_doubtful_clips_are_reported_and_kept(own_corpus, config, cli, tmp_path):
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    first, second, third = (own_corpus / "wavs" / f"{line[:16]}.wav" for line in lines[:3])
    soundfile.write(first, (soundfile.read(first)[0] * 9).clip(-1, 1), 22050)
    shutil.copy(second, third)
    lines[3] += " And a great deal more that nobody ever said into the microphone."
    lines[4] += " \ue000"
    (own_corpus / "metadata.csv").write_text("\n".join(lines), "utf-8")
    command = ["check", "--config_path", config(own_corpus, run_eval=False)]
    result = json.loads(cli(*command, "--json").out)
    found = {problem["line"]: problem["message"] for problem in result["problems"]}
    causes = {1: "clipped", 3: "duplicate", 4: "speaking rate", 5: "would be lost"}
    assert found.keys() == causes.keys() and all(causes[n] in found[n] for n in causes)
    assert len(result["clips"]) == 14
    printed = cli(*command, "--plot", tmp_path / "lengths.png").out
    assert all(part in printed for part in ("hours", "22050 Hz (14)", "characters", "##"))
    assert (tmp_path / "lengths.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_ranks_the_clip_that_fits_it_worst_first(trained, own_corpus, config, cli):
    wav = own_corpus / "wavs" / f"{(own_corpus / 'metadata.csv').read_text()[:16]}.wav"
    soundfile.write(wav, np.random.default_rng(0).uniform(-0.9, 0.9, 9000), 22050)
    flags = ["--config_path", config(own_corpus), "--model_path", trained.path]
    ranking = json.loads(cli("check", *flags, "--json").out)["ranking"]
    assert len(ranking) == 14 and max(ranking, key=lambda row: row["loss"])["line"] == 1
    assert ranking[0]["line"] == 1 and ":1: suspicion" in cli("check", *flags).out


def test_init_writes_a_config_that_trains(own_corpus, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for wav in own_corpus.glob("wavs/*"):
        soundfile.write(wav, soundfile.read(wav)[0], 16000)
    assert "14 clips" in cli("init", own_corpus, "--language", "de").out
    written = load_config("data.json")
    assert (written.audio.sample_rate, written.text.phoneme_language) == (16000, "de")
    assert "already exists" in cli("init", own_corpus, status=2).err
    assert "no transcripts" in cli("init", own_corpus / "wavs", status=2).err
    cli("train", "--config_path", "data.json", "--max_steps", 1, "--set=test_delay_epochs=9")
    assert list(tmp_path.glob("runs/data-*/checkpoint_1.pth.tar"))


@pytest.mark.parametrize("limit", [{"max_seq_len": 2}, {"max_audio_seconds": 0.2}])
def test_a_limit_that_leaves_nothing_is_named(config, cli, tmp_path, limit):
    assert (
        f"{next(iter(limit))} left out 14"
        in cli("train", "--config_path", config(**limit), status=2).err
    )
    assert not (tmp_path / "runs").exists()


def test_the_split_is_never_empty_and_never_overlaps(config, own_corpus):
    small = read_corpus(load_config(config(eval_split_size=None)))
    assert (len(small.train), len(small.eval)) == (13, 1)
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    (own_corpus / "val.csv").write_text("\n".join(lines[:2]))
    datasets = [{"path": own_corpus, "meta_file_val": "val.csv"}]
    listed = read_corpus(load_config(config(datasets=datasets, train_portion=0.5)))
    assert [clip.entry.line for clip in listed.train] == [3, 4, 5, 6, 7, 8]


@pytest.mark.config_key("train_portion")
def test_a_portion_takes_a_share_of_each_dataset_and_speaker(config, corpus, own_corpus):
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    named = [f"{line}|{'Al' if index < 8 else 'Bo'}" for index, line in enumerate(lines)]
    (own_corpus / "metadata.csv").write_text("\n".join(named))
    path = config(datasets=[{"path": corpus}, {"path": own_corpus}], run_eval=False)
    clips = read_corpus(load_config(path, {"train_portion": 0.5})).train
    assert [clip.entry.speaker for clip in clips] == ["speaker0"] * 7 + ["Al"] * 4 + ["Bo"] * 3


def test_a_list_in_two_encodings_loses_only_its_garbled_row(config, own_corpus):
    lines = (own_corpus / "metadata.csv").read_bytes().splitlines()
    lines[0] += " The café.".encode()
    lines[1] += " The café.".encode("cp1252")
    (own_corpus / "metadata.csv").write_bytes(b"\n".join(lines))
    (problem,) = read_corpus(load_config(config(own_corpus))).bad
    assert problem.line == 1 and "wrong encoding" in problem.message


def test_an_echo_and_a_misspelt_speaker_are_noticed(config, own_corpus, caplog):
    def warnings():
        caplog.clear()
        describe(read_corpus(loaded := load_config(config(own_corpus))), loaded)
        return caplog.text

    assert "echo" not in warnings()
    room = np.random.default_rng(0).normal(size=66150) * np.geomspace(1, 1e-4, 66150)
    for wav in own_corpus.glob("wavs/*"):
        wave = scipy.signal.fftconvolve(soundfile.read(wav)[0], room)
        soundfile.write(wav, 0.8 * wave / np.abs(wave).max(), 22050)
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    named = [f"{line}|{'Al' if index else 'al'}" for index, line in enumerate(lines)]
    (own_corpus / "metadata.csv").write_text("\n".join(named))
    assert "of Al have a strong echo" in warnings() and "count as two speakers" in caplog.text


def corpus_of(*rows):
    """From (text, seconds), with no files."""
    clips = [
        Clip(Entry("a.wav", text, "Al", "list", line), text, Mel(str(line), frames, 22050, 1, 0.0))
        for line, (text, seconds) in enumerate(rows, 1)
        for frames in [int(seconds * 22050 / 256)]
    ]
    return Corpus(None, clips)


def test_cries_and_an_echo_are_no_odd_pace_but_a_wrong_transcript_is():
    usual = [("so " * count, 1.4 + 0.12 * count) for count in range(5, 40)]
    rows = [("Au.", 1.9), ("No!", 2.6), ("Yes, I did.", 7.0), ("so " * 35, 1.5), *usual]
    long, short = doubts(corpus_of(*rows), parse_config({}))
    assert (long.line, short.line) == (3, 4) and "'Yes, I did.'" in long.message


def test_check_notices_another_language():
    dutch = "Dat is het wrak van een heel groot vliegtuig, denk ik zelf."
    english = "That is the wreck of a very large aeroplane, I would think."
    rows = [(f"{english} {'Oh. ' * count}", 4) for count in range(5)]
    (stray,) = doubts(corpus_of(*rows, (dutch, 4)), parse_config({}), thorough=True)
    assert stray.line == 6 and "looks like nl" in stray.message
    (whole,) = doubts(corpus_of(*[(dutch, 4)] * 100), parse_config({}))
    assert "look like nl, but are read as en-us" in whole.message


def test_training_warns_of_a_wrong_language_as_check_does(config, own_corpus, cli):
    lines = (own_corpus / "metadata.csv").read_text().splitlines()
    english = "That is the wreck of a very large aeroplane, I would think."
    (own_corpus / "metadata.csv").write_text("\n".join(f"{line[:17]}{english}" for line in lines))
    flags = ["--config_path", config(own_corpus, phoneme_language="it", run_eval=False)]
    warning = "the transcripts look like en-us, but are read as it. Correct phoneme_language."
    assert warning in cli("train", *flags, "--max_steps", 1).err
    assert warning in "".join(cli("check", *flags))


def test_a_doubt_that_many_clips_share_is_shown_once():
    found = doubts(corpus_of(*[("学校に行く。", 1)] * 9), parse_config({"phoneme_language": "ja"}))
    (line,) = grouped(found)
    assert len(found) == 9 and "kanji" in line and "8 more clips" in line


@pytest.mark.parametrize(
    "keys", [{"audio": {"stats_path": "gone.json"}}, {"test_sentences_file": "gone.txt"}]
)
def test_check_refuses_a_file_that_training_would(config, cli, keys):
    path = config(use_phonemes=False, text_cleaner="basic_cleaners", **keys)
    assert "gone." in cli("check", "--config_path", path, status=2).err


def test_caches_follow_content_and_settings(config, own_corpus, tmp_path):
    def clips(**keys):
        path = config(own_corpus, cache_path=tmp_path / "cache", run_eval=False, **keys)
        corpus = read_corpus(load_config(path))
        return [(c.transcription, corpus.cache.read(c.mel.key).tobytes()) for c in corpus.train]

    def stamps():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("cache/**/*.[fj]*")}

    original, written = clips(), stamps()
    assert clips() == original and stamps() == written
    assert clips(phoneme_language="it")[0][0] != original[0][0]
    assert clips(audio={"trim_db": 10})[0][1] != original[0][1]
    for path in written:  # as after a power cut
        path.write_bytes(path.read_bytes()[:-7])
    assert clips() == original
    names = [line[:16] for line in (own_corpus / "metadata.csv").read_text().splitlines()]
    shutil.copy2(own_corpus / f"wavs/{names[1]}.wav", own_corpus / f"wavs/{names[0]}.wav")
    assert clips()[0] == (original[0][0], original[1][1])


@given(st.integers(1, 90), st.integers(1, 9), st.integers(1, 4), st.integers(0, 3))
def test_every_clip_is_used_once_by_one_rank(clips, batch_size, ranks, group_size):
    frames = np.random.default_rng(clips).integers(50, 900, clips)
    steps = training_steps(
        frames, seed=1, epoch=2, batch_size=batch_size, ranks=ranks, group_size=group_size
    )
    assert sorted(np.concatenate([shard for step in steps for shard in step])) == list(range(clips))
    for step in steps:
        sizes = [len(shard) for shard in step]
        assert len(sizes) == ranks and max(sizes) <= min(batch_size, min(sizes) + 1)


def test_batches_have_like_lengths_in_a_changing_order():
    frames = np.random.default_rng(0).integers(86, 860, 5000)

    def epoch(number, **keys):
        steps = training_steps(frames, seed=1, epoch=number, batch_size=16, ranks=2, **keys)
        return [frames[np.concatenate(step)] for step in steps]

    def padding(batches):
        return 1 - frames.sum() / sum(len(batch) * batch.max() for batch in batches)

    longest = [[batch.max() for batch in epoch(number)] for number in (0, 0, 1)]
    assert longest[0] == longest[1] != longest[2] != sorted(longest[2])
    assert padding(epoch(0)) < 0.05 < padding(epoch(0, group_size=16))
