import json

import numpy as np
import pytest
from helpers import finish, rows, start, stored
from recognizers import SMALLEST_WHISPER, needs_recognizer

from TTS import Voice, train
from TTS.audio.io import read_audio
from TTS.errors import SetupError
from TTS.evaluation.error_rates import error_rates, spoken_form
from TTS.evaluation.verdict import FreeRunning
from TTS.recognition.recognizer import Recognizer
from TTS.synthesis.alignment import score_alignment
from TTS.synthesis.decode import Decoding


def path(*stretches):
    return np.eye(30)[[token for stretch in stretches for token in stretch]]


def test_error_rates_compare_spoken_words():
    assert error_rates(["Mr. Smith's 2 dogs!"], ["MISTER SMITH'S TWO DOGS"], "en") == (0, 0)
    assert error_rates(["a cat", "città"], ["a cut", ""], "it") == (0.6, pytest.approx(2 / 3))


def test_a_looping_transcript_counts_as_one_wrong_sentence():
    texts = ["go home", "we sing"]
    assert error_rates(texts, ["the " * 200, "we sing"], "en") == (0.5, 0.5)


def test_vowel_signs_count():
    assert spoken_form("मैं घर गया।", "hi") == "मैं घर गया"
    assert error_rates(["किताब"], ["कातिब"], "hi") == (0.4, 1)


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


@pytest.mark.slow
def test_the_recognisers_understand_the_teacher(tmp_path):
    needs_recognizer()
    needs_recognizer(SMALLEST_WHISPER)
    listeners = Recognizer("en"), Recognizer("en", SMALLEST_WHISPER)
    text = "The children walked home before it began to rain."
    (tmp_path / "t.csv").write_text(f"a|{text}\nb|{'Far too much for the time given. ' * 9}")
    flags = ["--text_file", tmp_path / "t.csv", "--out_path", tmp_path / "c", "--minutes", 0.08]
    finish(start("recipes/teacher_voice/prepare.py", *flags))
    (row,) = (tmp_path / "c/metadata.csv").read_text().splitlines()
    wave, rate = read_audio(tmp_path / "c/wavs" / f"{row.split('|')[0]}.wav")[:2]
    for listener in listeners:
        assert error_rates([text], [listener(wave, rate)], "en").cer < 0.1
        assert listener(wave[:100], rate) == ""
    # Whisper hears these in one window, and each clip must get its own words back.
    texts = ["Please close the door.", "", text, "Thank you very much."]
    waves = [Voice.load().speak(texts[0]).wave, wave[:100], wave, Voice.load().speak(texts[3]).wave]
    heard = listeners[1].transcribe_each(waves, rate)
    assert heard[1] == "" and error_rates(texts, heard, "en").cer < 0.1


@pytest.mark.slow
def test_a_recogniser_s_language_model_is_not_needed(tmp_path):
    import transformers

    letters = {"<pad>": 0, "<unk>": 1, "<s>": 2, "</s>": 3, "|": 4, "a": 5}
    (tmp_path / "vocab.json").write_text(json.dumps(letters))
    transformers.Wav2Vec2CTCTokenizer(str(tmp_path / "vocab.json")).save_pretrained(tmp_path)
    features = {
        "feature_extractor_type": "Wav2Vec2FeatureExtractor",
        "processor_class": "Wav2Vec2ProcessorWithLM",
    }
    (tmp_path / "preprocessor_config.json").write_text(json.dumps(features))
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "conv_dim": [8] * 7}
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(vocab_size=6, **sizes))
    model.lm_head.bias.data[letters["a"]] = 100
    model.save_pretrained(tmp_path)
    assert Recognizer("en", str(tmp_path))(np.sin(np.arange(8000, dtype=np.float32)), 16000) == "a"


def test_the_recogniser_is_given_the_wave_without_added_silence():
    needs_recognizer()
    listener, lengths = Recognizer("en"), []
    listener._decoder._model.register_forward_pre_hook(
        lambda _model, _args, inputs: lengths.append(inputs["input_values"].shape[1]),
        with_kwargs=True,
    )
    listener(np.sin(np.arange(8000, dtype=np.float32)), 16000)
    assert lengths == [8000]


@pytest.mark.slow
def test_a_language_that_whisper_lacks_is_refused_by_name():
    needs_recognizer(SMALLEST_WHISPER)
    assert Recognizer("cmn", SMALLEST_WHISPER).language == "zh"
    with pytest.raises(SetupError, match="does not know the language 'eo'"):
        Recognizer("eo", SMALLEST_WHISPER)


@pytest.mark.slow
def test_evaluate_finds_an_untrained_voice_above_its_floor(trained, cli, tmp_path):
    needs_recognizer()
    (tmp_path / "t.csv").write_text("LJ1|Good morning.\nGood night")
    flags = ["--model_path", trained.path, "--text_file", tmp_path / "t.csv", "--floor"]
    result = json.loads(cli("evaluate", *flags, "--json").out)
    assert [sentence["text"] for sentence in result["sentences"]] == ["Good morning.", "Good night"]
    assert result["floor"]["recordings"]["cer"] < 0.6 < result["cer"]
    assert "Worst sentences" in cli("evaluate", *flags[:-1]).out
    assert "recogniser" in cli("evaluate", *flags, "--recognizer", tmp_path, status=2).err


@pytest.mark.slow
@pytest.mark.config_key("eval_cer", "recognizer", "best_metric")
def test_cer_can_choose_the_best_model(config):
    needs_recognizer()
    run = train(config(eval_cer=True, best_metric="cer", epochs=2))
    best = stored(run.path)["training"]["position"]["best_score"]
    assert best == min(row["cer"] for row in rows(run.path, "eval"))
    with pytest.raises(SetupError, match="Cannot load the recogniser"):
        train(config(eval_cer=True, recognizer=run.path))
