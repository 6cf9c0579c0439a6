"""Tacotron2 (Shen et al. 2018): encoder, attention decoder and postnet."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from TTS.config.schema import ModelConfig
from TTS.model.attention import Memory
from TTS.model.decoder import Decoder
from TTS.model.encoder import Encoder
from TTS.model.layers import ConvStack
from TTS.model.padding import Padding


class Prediction(NamedTuple):
    decoder: Tensor  # (B, T, M), zero on padding
    postnet: Tensor  # (B, T, M), zero on padding
    stop_logits: Tensor  # (B, S)
    alignment: Tensor  # (B, S, L)


class Tacotron2(nn.Module):
    def __init__(
        self, config: ModelConfig, *, num_symbols: int, num_mels: int, num_speakers: int = 1
    ) -> None:
        super().__init__()
        widths = config.widths
        self.config = config
        self.embedding = nn.Embedding(num_symbols, widths.embedding_dim)
        bound = (6 / (num_symbols + widths.embedding_dim)) ** 0.5
        nn.init.uniform_(self.embedding.weight, -bound, bound)
        self.encoder = Encoder(config)
        memory_dim = widths.encoder_dim
        self.speaker_embedding = None
        if config.use_speaker_embedding:
            added = config.speaker_mixing == "add"
            speaker_dim = memory_dim if added else widths.speaker_embedding_dim
            self.speaker_embedding = nn.Embedding(num_speakers, speaker_dim)
            nn.init.normal_(self.speaker_embedding.weight, std=0.3)
            memory_dim += 0 if added else speaker_dim
        self.decoder = Decoder(config, memory_dim, num_mels)
        self.postnet = None
        if widths.postnet_layers:
            channels = [num_mels, *[widths.postnet_dim] * (widths.postnet_layers - 1), num_mels]
            self.postnet = ConvStack(
                channels, torch.tanh, config.conv_dropout_rate, linear_output=True
            )

    def encode(
        self, tokens: Tensor, lengths: Tensor, speakers: Tensor | None, *, tuned: bool = False
    ) -> Memory:
        padding = Padding(lengths, tokens.shape[1], tokens.device)
        values = self.encoder(self.embedding(tokens), padding, tuned=tuned)
        if self.speaker_embedding is not None:
            voice = self.speaker_embedding(speakers)[:, None].expand(-1, padding.size, -1)
            added = self.config.speaker_mixing == "add"
            values = values + voice if added else torch.cat([values, voice], 2)
        return self.decoder.attention.remember(values, padding.mask)

    def refine(self, frames: Tensor, padding: Padding, *, tuned: bool = False) -> Tensor:
        if self.postnet is None:
            return frames
        return frames + self.postnet(frames, padding, tuned=tuned)

    def forward(
        self,
        tokens: Tensor,  # (B, L)
        token_lengths: Tensor,
        mels: Tensor,  # (B, T, M)
        frame_lengths: Tensor,
        r: int,
        speakers: Tensor | None = None,  # (B,)
        *,
        extra_steps: int = 0,
        tuned: bool = False,
    ) -> Prediction:
        """The teacher-forced pass, run `extra_steps` past the end of every clip."""
        memory = self.encode(tokens, token_lengths, speakers, tuned=tuned)
        padding = Padding(frame_lengths, mels.shape[1], mels.device)
        decoded = self.decoder(memory, mels, padding, r, extra_steps=extra_steps, tuned=tuned)
        frames = padding.zero(decoded.frames)
        refined = self.refine(frames, padding, tuned=tuned)
        return Prediction(frames, refined, decoded.stop_logits, decoded.alignment)
