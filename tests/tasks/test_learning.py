"""A tiny model must learn to read: the one test that data, model, losses and updates all agree."""

import numpy as np
import pytest
import soundfile
from helpers import rows

from TTS import train

LETTERS, RATE, HOP = "abcdefgh", 8000, 256


def write_tone_corpus(folder, clips):
    """A language in which each letter is a tone, held for a time that only the sound reveals."""
    random, lines = np.random.default_rng(0), []
    (folder / "wavs").mkdir(parents=True)
    for clip in range(clips):
        letters = np.cumsum(random.integers(1, len(LETTERS), 14)) % len(LETTERS)  # none twice
        pitch = np.repeat(300 + 400 * letters, HOP * random.integers(2, 5, len(letters)))
        wave = 0.3 * np.sin(2 * np.pi * np.cumsum(pitch) / RATE)
        soundfile.write(folder / f"wavs/{clip}.wav", wave, RATE)
        lines.append(f"{clip}|{''.join(LETTERS[index] for index in letters)}\n")
    (folder / "metadata.csv").write_text("".join(lines))
    return folder


@pytest.mark.slow
def test_a_tiny_model_trains_until_its_attention_aligns(config, tmp_path):
    audio = {"sample_rate": RATE, "hop_length": HOP, "fft_size": 512, "win_length": 512}
    audio |= {"mel_fmax": 4000, "do_trim_silence": False, "band_norm": "mean_std"}
    keys = {"use_phonemes": False, "text_cleaner": "basic_cleaners", "attention_norm": "softmax"}
    keys |= {"r": 3, "gradual_training": None, "batch_size": 16, "postnet_layers": 0}
    keys |= {"optimizer": "muon", "lr": 0.015, "lr_decay_share": 0.3, "frame_loss": "l1"}
    keys |= {"conv_dropout_rate": 0, "rnn_dropout_rate": 0, "separate_stopnet": False}
    keys |= {"ga_sigma": 0.2, "stopnet_loss_alpha": 0.1, "compute_path": "tuned"}
    keys |= {"epochs": 16, "eval_every_epochs": 2, "eval_split_size": 8, "verdict_sentences": 8}
    corpus = write_tone_corpus(tmp_path / "tones", clips=200)
    run = train(config(corpus, audio=audio, best_metric="speech", **keys))
    first, *_, last = rows(run.path, "eval")
    assert first["verdict"] != "speaking"
    assert last["verdict"] == "speaking", last
    # Guided attention alone could draw a diagonal. This shows that the tones are the right ones.
    assert last["speech_distance"] < 0.8 * first["speech_distance"]
