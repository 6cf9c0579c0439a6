import io
import json
import shutil
import sys

import numpy as np
import pytest
import soundfile
import torch
from helpers import stored
from hypothesis import given
from hypothesis import strategies as st

from TTS import TTSError, Voice, train
from TTS.cli.main import main
from TTS.synthesis.alignment import durations
from TTS.synthesis.decode import Decoding
from TTS.synthesis.guard import Guard, step_limit

LONG = "This goes on, and on and on, for much longer than anything that the model has heard before"


def test_a_checkpoint_alone_speaks(trained, cli, tmp_path):
    model = shutil.copy(trained.checkpoints[-1], tmp_path / "alone.pth.tar")
    command = [
        "synthesize",
        "--model_path",
        model,
        "--text",
        "$5 <b>",
        "--out_path",
        tmp_path / "a.wav",
    ]
    cli(*command, "--plot")
    assert soundfile.info(tmp_path / "a.wav").samplerate == 22050
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "--overwrite" in cli(*command, status=2).err
    cli(*command, "--overwrite")


def test_a_text_file_gives_wavs_in_order(trained, cli, tmp_path):
    lines = tmp_path / "lines.txt"
    command = [
        "synthesize",
        "--model-path",
        trained.path,
        "--text-file",
        lines,
        "--out-path",
        tmp_path / "o",
    ]
    lines.write_text("One\n\n...\n")
    assert "lines.txt:3" in cli(*command, status=2).err
    lines.write_text("One\r\n\r\n../two\r\n", encoding="utf-16")
    cli(*command)
    assert sorted(path.name for path in (tmp_path / "o").iterdir()) == ["0001.wav", "0002.wav"]


def test_the_voice_has_the_averaged_weights_and_the_current_r(trained):
    voice = trained.voice()
    assert voice.r == 3
    averaged = stored(trained.path)["averaged_model"]["embedding.weight"]
    assert torch.equal(voice.engine.model.embedding.weight, averaged)


def test_text_is_tidied_and_split_and_the_limit_follows_it(trained):
    voice = Voice.load(trained.path, overrides={"stop_threshold": 0.999999})
    hello, spaced, long = voice.speak_each(["Hello", "Hello. ", LONG])
    np.testing.assert_allclose(hello.mel, spaced.mel, atol=1e-5)
    assert len(long.pieces) == 3 and not long.stopped
    steps, tokens = voice.speak("Hello", guards=False).alignment.shape
    assert steps == step_limit(tokens, voice.spec.frames_per_token / 3) < len(long.alignment) / 2
    eager = Voice.load(trained.path, overrides={"stop_threshold": 1e-6})
    assert len(eager.speak(LONG[:30], guards=False).alignment) == 2
    assert eager.speak(LONG[:30]).alignment.argmax(1).max() > 20


def test_speech_depends_on_the_seed_and_not_on_the_batch(trained):
    voice = Voice.load(trained.path, overrides={"prenet_dropout_at_inference": True})
    state = torch.get_rng_state()
    alone, (among, _) = voice.speak("Hello", seed=1), voice.speak_each(["Hello", LONG], seed=1)
    np.testing.assert_allclose(alone.mel, among.mel, atol=1e-4)
    assert not np.allclose(alone.mel[:6], voice.speak("Hello", seed=2).mel[:6], atol=1e-4)
    assert torch.equal(state, torch.get_rng_state())


def test_unknown_symbols_are_reported(trained, caplog):
    Voice.load(trained.path, overrides={"phoneme_language": "fr-fr"}).speak("bon")
    assert "no symbol for \u0303" in caplog.text


def test_speakers(config, corpus, own_corpus):
    datasets = [{"path": corpus, "speaker": "low"}, {"path": own_corpus, "speaker": "high"}]
    voice = train(config(datasets=datasets, use_speaker_embedding=True), max_steps=1).voice()
    low, high = (voice.speak("Hi", speaker=name).mel[:5] for name in ("low", "high"))
    assert not np.allclose(low, high)
    with pytest.raises(TTSError, match="high, low"):
        voice.speak("Hi")


@pytest.mark.parametrize("wish", [min, max])
def test_a_guard_walks_any_attention_through_the_whole_text(wish):
    guard, peaks, ending = Guard(30, 1.0, has_stopnet=True, active=True), [0], None
    while ending is None:
        peaks.append(wish(range(*guard.window)))
        ending = guard.update(peaks[-1], says_stop=True)
    assert ending == "stopnet" and peaks[-1] >= 25
    assert max(np.diff(np.maximum.accumulate(peaks))) <= 6


@pytest.mark.parametrize(("dropout", "expected"), [(True, [0, 0, 1, 1, 2]), (False, [0, 0, 1, 1])])
def test_a_failed_sentence_is_tried_again_while_that_can_differ_and_then_reported(
    trained, monkeypatch, caplog, dropout, expected
):
    voice = Voice.load(trained.path, overrides={"prenet_dropout_at_inference": dropout})
    attempts = []

    def decode(sequences, *_, attempt=0, **__):
        attempts.extend([attempt] * len(sequences))
        endings = ["stopnet" if attempt and len(s) < 8 else "limit" for s in sequences]
        return [
            Decoding(np.zeros((3 * len(s), 20), np.float32), np.eye(len(s)), ending)
            for s, ending in zip(sequences, endings, strict=True)
        ]

    monkeypatch.setattr(voice, "decode", decode)
    speech = voice.speak("Hi. Good morning.")
    assert attempts == expected
    assert speech.warnings == ("On 'Good morning.' the voice did not stop by itself.",)
    assert [piece.decoding.stopped for piece in speech.pieces] == [True, False]
    assert "'Good morning.' the voice did not stop" in caplog.text and "'Hi.'" not in caplog.text


@given(st.lists(st.integers(1, 5), min_size=1, max_size=9), st.integers(1, 4))
def test_durations_recover_a_path_and_always_sum_to_the_frames(steps, r):
    alignment = np.eye(len(steps)).repeat(steps, 0)
    assert durations(alignment, r, r * sum(steps)).tolist() == [r * n for n in steps]
    assert durations(alignment[:1], r, r).sum() == r


def test_words_map_to_their_own_tokens(trained):
    tokenizer = Voice.load(trained.path, lexicon={"xyz": "/zɪp/", "SQL": "sequel"}).tokenizer
    ((line,),) = tokenizer.sentences("Out of the 21, Xyz SQL")
    spoken = {w: "".join(line.symbols[a:b]) for w, a, b in tokenizer.word_tokens(line)}
    assert list(spoken) == ["Out", "of", "the", "21,", "Xyz", "SQL"]
    assert [spoken[w] for w in ("21,", "Xyz", "SQL")] == ["twˈɛnti wˌʌn", "zɪp", "sˈiːkwəl"]
    ((shouted,),), ((calm,),) = tokenizer.sentences("TELL US IT"), tokenizer.sentences("tell us it")
    assert shouted.tokens == calm.tokens


def test_streaming_gives_the_same_sentences_with_their_pauses(trained):
    voice = trained.voice()
    whole, parts = voice.speak("Hi. You.", pause=1), list(voice.stream("Hi. You.", pause=1))
    assert [part.text for part in parts] == ["Hi.", "You."]
    np.testing.assert_allclose(np.concatenate([p.mel for p in parts]), whole.mel, atol=1e-4)
    first, second = whole.words
    assert 0 <= first.start < first.end <= whole.pieces[0].end
    assert second.start >= len(parts[0].wave) / 22050 - 0.001 >= first.end + 0.99


def test_standard_input_subtitles_timings_and_a_lexicon(trained, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"Hi & bye.\n\nYou.")))
    (lexicon := tmp_path / "lexicon.txt").write_text("# mine\nhi = high\n")
    command = ["synthesize", "--model_path", trained.path, "--out_path", tmp_path / "a.wav"]
    cli(*command, "--subtitles", "vtt", "--timings", "--lexicon", lexicon)
    assert (tmp_path / "a.vtt").read_text().startswith("WEBVTT\n\n1\n00:00:00.100 --> ")
    assert "\nHi &amp; bye." in (tmp_path / "a.vtt").read_text()
    words = json.loads((tmp_path / "a.json").read_text())
    assert [word["text"] for word in words] == ["Hi", "&", "bye.", "You."]
    lexicon.write_text("hi = high\nlow\n")
    assert (
        "lexicon.txt:2"
        in cli(*command, "--text=a", "--overwrite", "--lexicon", lexicon, status=2).err
    )


def test_speech_streams_to_a_pipe(trained, capsysbinary):
    assert (
        main(["synthesize", f"--model_path={trained.path}", "--text=Hi. You.", "--out_path=-"]) == 0
    )
    wave, rate = soundfile.read(io.BytesIO(capsysbinary.readouterr().out))
    assert (len(wave), rate) == (
        sum(len(s.wave) for s in trained.voice().stream("Hi. You.")),
        22050,
    )


@pytest.mark.config_key("use_external_speaker_embedding_file", "external_speaker_embedding_file")
def test_styles_and_speaker_vectors_from_a_file(config, corpus, tmp_path):
    wavs, file = sorted(corpus.glob("wavs/*")), tmp_path / "vectors.json"
    file.write_text(json.dumps({w.name: {"embedding": [i, 1, 0]} for i, w in enumerate(wavs)}))
    keys = {"use_speaker_embedding": True, "use_external_speaker_embedding_file": True}
    keys |= {
        "external_speaker_embedding_file": file,
        "use_gst": True,
        "style_wav_for_test": wavs[0],
    }
    path = config(gst={"gst_embedding_dim": 8, "gst_use_speaker_embedding": True}, **keys)
    run = train(path, max_steps=2)
    assert stored(run.path)["model"]["speaker_embedding.weight"].tolist() == [[6.5, 1, 0]]
    voice = run.voice()
    mels = [
        voice.speak("Hi", style=s).mel[:5].tobytes() for s in (None, wavs[0], wavs[1], {"0": 2})
    ]
    assert len(set(mels)) == 4
    with pytest.raises(TTSError, match="tokens 0 to 9"):
        voice.speak("Hi", style={"10": 1})
    file.write_text(json.dumps({wavs[0].name: {"embedding": [1]}}))
    with pytest.raises(TTSError, match=r"(?s)no vector.*metadata.csv:"):
        train(path)
