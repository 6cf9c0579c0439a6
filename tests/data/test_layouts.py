"""Every layout is read by its name and found by `tts init`, and ids lead to the right audio."""

import json
import os
import shutil
from pathlib import Path

import pytest

from TTS.config.schema import DatasetConfig
from TTS.data.clips import Entry
from TTS.data.detect import detect_layout, unused_lists
from TTS.data.readers import READERS, read_dataset
from TTS.data.survey import survey_folder
from TTS.errors import ConfigError, DataError

TEXT = "Grüß dich: drei Mal, du."
RAW = "Grüß dich: 3 Mal, du."
ANYONE = "speaker0"

# name: (its text files, the audio, the speaker)
LAYOUTS = {
    "ljspeech": ({"metadata.csv": f"a|{RAW}|{TEXT}"}, "wavs/a.flac", ANYONE),
    "thorsten": ({"metadata.csv": f"a|{TEXT}"}, "wavs/a.wav", ANYONE),
    "custom_turkish": ({"metadata.csv": f"a|{TEXT}"}, "wavs/a.m4a", ANYONE),
    "ruslan": ({"metadata.csv": f"a|{TEXT}"}, "RUSLAN/a.wav", ANYONE),
    "piper": ({"metadata.csv": f"a|eva|{TEXT}"}, "wav/a.wav", "eva"),
    "coqui": (
        {"metadata_train.csv": f"audio_file|text|speaker_name|emotion\nx/a.wav|{TEXT}|eva|sad"},
        "x/a.wav",
        "eva",
    ),
    "cml_tts": (
        {"train.csv": f"wav_filename|wav_filesize|transcript|client_id\nx/a.wav|9|{TEXT}|41"},
        "x/a.wav",
        "41",
    ),
    "nvidia": ({"train.txt": f"DUMMY/a.wav|{TEXT}|3"}, "wavs/a.wav", "3"),
    "nemo": (
        {"manifest.json": f'{{"audio_filepath": "/old/x/a.wav", "text": "{TEXT}", "speaker": 2}}'},
        "x/a.wav",
        "2",
    ),
    "css10": ({"transcript.txt": f"book/a.wav|{RAW}|{TEXT}|5.88"}, "book/a.wav", ANYONE),
    "kss": (
        {"transcript.v.1.4.txt": f"1/1_0.wav|{RAW}|{TEXT}|{TEXT}|3.5|Greetings, three times over."},
        "kss/1/1_0.wav",
        ANYONE,
    ),
    "audiofolder": (
        {"train/metadata.jsonl": f'{{"text": "{TEXT}", "file_name": "x/a.ogg", "speaker_id": 4}}'},
        "train/x/a.ogg",
        "4",
    ),
    "tweb": ({"transcript.txt": f"x/a\t{TEXT}\t3.2"}, "x/a.wav", ANYONE),
    "mozilla": ({"metadata.txt": f"{TEXT}|a.wav"}, "wavs/a.wav", ANYONE),
    "mozilla_de": ({"metadata.txt": f"7_1.wav|{TEXT}"}, "BATCH_7_FINAL/7_1.wav", ANYONE),
    "brspeech": (
        {"metadata.csv": f"wav_filename|wav_filesize|transcript|speaker\nx/a.wav|9|{TEXT}|ana"},
        "x/a.wav",
        "ana",
    ),
    "mailabs": (
        {"by_book/male/karl/b/metadata.csv": f"a|{RAW}|{TEXT}"},
        "by_book/male/karl/b/wavs/a.wav",
        "karl",
    ),
    "common_voice": (
        {"train.tsv": f"client_id\tpath\tsentence_id\tsentence\tage\n9f\ta.mp3\t1\t{TEXT}\t"},
        "clips/a.wav",
        "MCV_9f",
    ),
    "libri_tts": ({"19/4/19_4.trans.tsv": f"19_4_0\t{RAW}\t{TEXT}"}, "19/4/19_4_0.wav", "LTTS_19"),
    "mls": ({"train/transcripts.txt": f"19_4_0\t{TEXT}"}, "train/audio/19/4/19_4_0.opus", "MLS_19"),
    "plain": ({"transcripts.txt": f"a {TEXT}"}, "audio/a.wav", ANYONE),
    "jsut": ({"basic/transcript_utf8.txt": f"BASIC_1:{TEXT}"}, "basic/wav/BASIC_1.wav", ANYONE),
    "jvs": ({"j1/x/transcripts_utf8.txt": f"V_1:{TEXT}"}, "j1/x/wav24kHz16bit/V_1.wav", "j1"),
    "librispeech": ({"19/4/19-4.trans.txt": f"19-4-0 {TEXT}"}, "19/4/19-4-0.flac", "19"),
    "festvox": ({"etc/txt.done.data": f'( a_1 "{TEXT}" )'}, "wav/a_1.wav", ANYONE),
    "nancy": ({"prompts.data": f'( a "{TEXT}" )'}, "wavn/a.wav", ANYONE),
    "kaldi": (
        {"text": f"u1 {TEXT}", "wav.scp": "u1 sound/my take.wav", "utt2spk": "u1 eva"},
        "sound/my take.wav",
        "eva",
    ),
    "sidecar": ({"eva/a.txt": TEXT.replace(" ", "\r\n")}, "eva/a.mp3", "eva"),
    "vctk": ({"txt/p1/p1_1.txt": f"{TEXT}\n"}, "wav48/p1/p1_1.wav", "VCTK_p1"),
    "vctk_old": ({"txt/p1/p1_1.txt": TEXT}, "wav48/p1/p1_1.wav", "VCTK_old_p1"),
}


def make(root, texts, audio):
    for name, content in (texts | dict.fromkeys(audio, "")).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode())


def clips(dataset, lists=None):
    """(audio, text, speaker) for each good row, and the message for each bad one."""
    rows, notes = read_dataset(dataset, 0, lists or dataset.meta_file_train, "de")
    notes.announce()
    return [
        (Path(os.path.relpath(row.audio, dataset.path)).as_posix(), row.text, row.speaker)
        if isinstance(row, Entry)
        else str(row)
        for row in rows
    ]


@pytest.fixture
def found(tmp_path):
    def run(texts, audio, **keys):
        make(tmp_path, texts, audio)
        return clips(detect_layout(tmp_path, "de", keys))

    return run


@pytest.mark.parametrize("name", READERS)
def test_every_layout_is_read_and_detected(tmp_path, name):
    texts, audio, speaker = LAYOUTS[name]
    make(tmp_path, texts, [audio])
    assert clips(DatasetConfig(name=name.upper(), path=str(tmp_path))) == [(audio, TEXT, speaker)]
    assert clips(detect_layout(tmp_path, None)) == [(audio, TEXT, speaker.replace("_old", ""))]


def test_a_romanised_column_of_css10_is_not_the_text(found):
    rows = {"transcript.txt": "b/a.wav|学校に行く。|gakko ni iku .|2.5"}
    assert found(rows, ["b/a.wav"]) == [("b/a.wav", "学校に行く。", ANYONE)]


def test_several_arctic_voices_are_several_speakers(found):
    texts = {f"{name}/etc/txt.done.data": '( a "Say \\"hi\\"." )' for name in ("bdl", "slt")}
    assert found(texts, ["bdl/wav/a.wav", "slt/wav/a.wav"]) == [
        ("bdl/wav/a.wav", 'Say "hi".', "bdl"),
        ("slt/wav/a.wav", 'Say "hi".', "slt"),
    ]


@pytest.mark.parametrize("folder", ["training", "valid", "Eval", "train-clean-100", "session 2"])
def test_a_split_or_a_sitting_is_no_speaker(found, folder):
    texts = {f"{home}/metadata.csv": "file_name,text\na.wav,Hi" for home in (folder, "train/eva")}
    rows = found(texts, [f"{folder}/a.wav", "train/eva/a.wav"])
    assert {speaker for _, _, speaker in rows} == {ANYONE, "eva"}


def test_sidecars_may_lie_in_their_own_folder_and_a_converted_clip_counts_once(found):
    rows = found({"txt/a.txt": "Hi"}, ["wav/a.wav", "wav/a.m4a"])
    assert rows == [("wav/a.wav", "Hi", ANYONE)]


def test_kaldi_commands_are_never_run_and_segments_are_refused(found, tmp_path):
    texts = {"data/train/text": "a Hi\nb Ho\nc Ha\nd He\ne Hu"}
    paths = "".join(f"{name} {name}.wav\n" for name in "ade")
    texts["data/train/wav.scp"] = f"b touch {tmp_path}/ran |\n{paths}"
    good, command, unlisted, *_ = found(texts, ["a.wav", "d.wav", "e.wav"])
    assert good == ("a.wav", "Hi", ANYONE) and not (tmp_path / "ran").exists()
    assert "wav.scp:1: this is a command" in command and "text:3: 'c' is not in" in unlisted
    with pytest.raises(DataError, match="segments cuts utterances"):
        found({"data/train/segments": "a a 0 1"}, [])


def test_json_rows_may_differ_in_their_keys_but_not_start_within_a_file(found):
    rows = [
        '{"audio_filepath": "a.wav", "text": "One", "offset": 0.0}',
        '{"audio_filepath": "b.wav", "text": "2", "normalized_text": "Two"}',
        '{"audio_filepath": "a.wav", "text": "Three", "offset": 4.5}',
    ]
    for content in ("\n".join(rows), f"[{', '.join(rows)}]"):
        one, two, late = found({"manifest.json": content}, ["a.wav", "b.wav"])
        assert (one[1], two[1]) == ("One", "Two") and ":3: the clip starts at an offset" in late


def test_one_json_object_may_map_ids_to_texts(found):
    rows = found({"texts.json": '{"a.wav": "One",\n"b": {"text": "Two"}}'}, ["a.wav", "b.wav"])
    assert rows == [("a.wav", "One", ANYONE), ("b.wav", "Two", ANYONE)]


def test_neither_a_readme_nor_a_sidecar_is_taken_for_a_list(found):
    rows = found({"a.txt": "a cat", "README.txt": "a is the best take"}, ["a.wav"])
    assert rows == [("a.wav", "a cat", ANYONE)]


@pytest.mark.parametrize("home", ["", "/old/disk/", "C:\\voices\\"])
def test_a_missing_clip_is_not_replaced_by_its_namesake(found, home):
    rows = "".join(f"{home}{name}|Hi\n" for name in ("anna/001", "anna/002", "ben/001"))
    *good, missing = found({"metadata.csv": rows}, ["anna/001.wav", "anna/002.wav", "wavs/001.wav"])
    assert [row[0] for row in good] == ["anna/001.wav", "anna/002.wav"]
    assert "metadata.csv:3: no audio" in missing


def test_two_ids_never_share_one_moved_file(tmp_path):
    make(tmp_path, {"metadata.csv": "anna/001|Hi\nben/001|Ho"}, ["wavs/001.wav"])
    assert all("could be 'anna/001' or" in row for row in clips(DatasetConfig(path=str(tmp_path))))


@pytest.mark.config_key("datasets.N.audio_folder")
def test_two_folders_of_the_same_clips_need_a_choice(found):
    with pytest.raises(DataError, match=r"could be .*clean.* or .*raw.*audio_folder"):
        found({"metadata.csv": "a|Hi"}, ["raw/a.wav", "clean/a.wav"])
    assert found({}, [], audio_folder="raw") == [("raw/a.wav", "Hi", ANYONE)]


def test_ids_as_windows_and_spreadsheets_leave_them(found):
    rows = found({"metadata.csv": "Take|Hi\nb|Ho\n7|Ha"}, ["take.WAV", "b.wav", "007.wav"])
    assert rows[0][0] == "take.WAV" and "leading zeros" in rows[2]


@pytest.mark.config_key("datasets.N.ignored_speakers")
def test_speakers_can_be_left_out(found, caplog):
    texts = {f"txt/{name}/{name}_1.txt": "Hi" for name in ("p1", "p2")}
    audio = ["wav48/p1/p1_1.wav", "wav48/p2/p2_1.wav"]
    assert found(texts, audio, ignored_speakers=("p1", "p9")) == [(audio[1], "Hi", "VCTK_p2")]
    assert "no clip is by p9" in caplog.text


def test_the_main_list_wins_even_with_a_missing_clip(tmp_path, caplog):
    texts = {"metadata.txt": "a|Hi\nb|Ho\ngone|Ha"}
    make(tmp_path, texts, ["wavs/a.wav", "wavs/b.wav", "wavs/c.wav"])
    assert unused_lists(detect_layout(tmp_path, None), tmp_path, None) == []
    make(tmp_path, dict.fromkeys(["dev.csv", "test.csv"], "a|Hi\nb|Ho\nc|Hu"), [])
    dataset = detect_layout(tmp_path, None)
    assert dataset == DatasetConfig(path=str(tmp_path))
    assert unused_lists(dataset, tmp_path, None) == ["dev.csv", "test.csv"]
    assert not caplog.records  # trying a layout says nothing


def test_a_prepared_datasets_own_record_is_no_unused_list(own_corpus, caplog):
    rows = (line.split("|") for line in (own_corpus / "metadata.csv").read_text().splitlines())
    lines = [json.dumps({"id": name, "text": text}) for name, text in rows]
    (own_corpus / "clips.jsonl").write_text("\n".join(lines))
    survey_folder(own_corpus, "en-us", {})
    assert "not used: clips.jsonl" in caplog.text  # anyone else's file of that name
    caplog.clear()
    (own_corpus / ".prepare").mkdir()
    survey_folder(own_corpus, "en-us", {})
    assert "clips.jsonl" not in caplog.text


def test_a_list_for_testing_is_no_cause_for_a_warning(own_corpus, caplog):
    shutil.copy(own_corpus / "metadata.csv", own_corpus / "test.csv")
    with caplog.at_level("INFO", "TTS"):
        survey_folder(own_corpus, "en-us", {})
    (note,) = (record for record in caplog.records if "test.csv" in record.getMessage())
    assert note.levelname == "INFO"


def test_detection_agrees_with_reading_the_whole_list(found):
    names = [f"Reader {index % 220}" for index in range(440)]  # none repeats in the first 200 rows
    rows = "".join(
        f"{index}|Good day to you, {index}.|{name}\n" for index, name in enumerate(names)
    )
    read = found({"metadata.csv": rows}, [f"{index}.wav" for index in range(440)])
    assert [speaker for _, _, speaker in read] == names


def test_a_first_clip_is_not_taken_for_a_header(found):
    rows = found({"metadata.csv": "intro|The first sentence"}, ["sound/intro.wav"])
    assert rows == [("sound/intro.wav", "The first sentence", ANYONE)]


def test_a_training_list_brings_its_held_out_twin(tmp_path):
    make(tmp_path, {f"{name}.csv": "a|Hi" for name in ("eval", "test", "train")}, ["wavs/a.wav"])
    dataset = detect_layout(tmp_path, None)
    assert (dataset.meta_file_train, dataset.meta_file_val) == ("train.csv", "eval.csv")


def test_a_key_that_the_layout_cannot_use_is_refused(tmp_path):
    with pytest.raises(ConfigError, match="has no columns"):
        clips(DatasetConfig(name="sidecar", path=str(tmp_path), columns=("audio", "text")))
