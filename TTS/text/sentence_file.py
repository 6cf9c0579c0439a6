"""The released import path of `read_sentences`, which users' copies of a recipe rely on."""

from TTS.data.transcripts.sentence_file import parse_sentences, read_sentences

__all__ = ["parse_sentences", "read_sentences"]
