"""Clips that are joined into long examples."""

import numpy as np
import pytest
import torch
from helpers import rows

from TTS import Voice, train
from TTS.audio.normalization import Normalizer
from TTS.config.load import load_config
from TTS.data.corpus import read_corpus
from TTS.data.joining import chains_of, with_joined_steps
from TTS.data.loader import Dataset, Loader
from TTS.text.symbols import SymbolTable


def test_a_chain_has_its_clips_sound_and_tokens_in_order(config):
    settings = load_config(config(joined_characters=100))
    corpus, table = read_corpus(settings), SymbolTable.default(settings.text)
    clips, chains = corpus.train, chains_of(corpus.train, settings)
    assert {index for chain in chains for index in chain} == set(range(len(clips)))
    assert all(80 < sum(len(clips[i].entry.text) + 1 for i in chain) < 120 for chain in chains)
    dataset = Dataset(clips, table, (), chains=chains)
    loader = Loader(0, corpus.cache, Normalizer(settings.audio, None), pin=False)
    apart, joined = loader.batches(dataset, [np.array(chains[0]), np.array([len(clips), 0])])
    loader.close()
    mels = [mel[:frames] for mel, frames in zip(apart.mels, apart.frame_lengths, strict=True)]
    torch.testing.assert_close(joined.mels[0], torch.cat(mels))
    assert joined.frame_lengths.tolist() == [sum(map(len, mels)), clips[0].mel.frames]
    symbols = "".join(table.symbols[token] for token in joined.tokens[0])
    assert symbols == " ".join(clips[index].transcription for index in chains[0])


def test_joined_steps_keep_their_share_in_short_epochs_and_need_no_more_frames():
    frames, plain = np.array([100] * 6 + [390, 400]), [[np.arange(3), np.arange(3, 6)]] * 7
    epochs = [with_joined_steps(plain, frames, 6, seed=0, epoch=n, batch_size=8) for n in range(20)]
    joined = [shards for steps in epochs for shards in steps if shards[0][0] >= 6]
    assert len(joined) == 7 and sum(map(len, epochs)) == 147
    assert {len(shard) for shards in joined for shard in shards} == {2}


@pytest.mark.config_key("joined_characters")
def test_a_voice_that_learned_from_joined_clips_speaks_a_long_sentence_whole(config, trained):
    keys = {"gradual_training": None, "batch_size": 1, "epochs": 2, "print_step": 1}
    run = train(config(joined_characters=150, run_eval=False, **keys))
    assert rows(run.path)[-1]["step"] == 2 * 14 + 1
    text = "They stopped on the top of the hill to look at the far horizon with a borrowed glass."
    ((_,),) = Voice.load(run.path).tokenizer.sentences(text)
    assert len(next(Voice.load(trained.path).tokenizer.sentences(text))) > 1
