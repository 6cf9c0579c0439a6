import shutil

import numpy as np
import pytest
import soundfile
import torch
from helpers import stored

from TTS import TTSError, Voice, train
from TTS.synthesis.decode import step_limit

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
    torch.testing.assert_close(voice.model.state_dict(), stored(trained.path)["averaged_model"])


def test_text_is_tidied_and_split_and_the_limit_follows_it(trained):
    voice = Voice.load(trained.path, overrides={"stop_threshold": 0.999999})
    hello, spaced, long = voice.speak_each(["Hello", "Hello. ", LONG])
    np.testing.assert_allclose(hello.mel, spaced.mel, atol=1e-5)
    assert len(long.pieces) == 3 and not long.stopped
    steps, tokens = hello.alignment.shape
    assert steps == step_limit(tokens, voice.spec.frames_per_token, 3) < len(long.alignment) / 3
    assert Voice.load(trained.path, overrides={"stop_threshold": 1e-6}).speak("Hello").stopped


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
