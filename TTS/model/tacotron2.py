"""Tacotron2 (Shen et al. 2018): encoder, attention decoder and postnet."""

import copy
from dataclasses import replace
from typing import NamedTuple

import torch
from torch import Tensor, nn

from TTS.config.schema import ModelConfig
from TTS.model.auxiliary_ctc import AuxiliaryCtc
from TTS.model.decoder import Decoded, Decoder
from TTS.model.encoder import Encoder
from TTS.model.layers import ConvStack
from TTS.model.padding import Padding
from TTS.model.style import StyleTokens
from TTS.model.tuned.chunks import DIRECT, Runner

TRAINING_ONLY = ("decoder_backward.", "coarse_decoder.", "listener.")


class Prediction(NamedTuple):
    """What one teacher-forced pass gives to the losses."""

    decoder: Tensor  # (B, T, M), zero on padding
    postnet: Tensor  # (B, T, M), zero on padding
    stop_logits: Tensor  # (B, S)
    alignment: Tensor  # (B, S, L)
    backward: Tensor | None = None  # the backward decoder's frames, in forward order
    coarse: Decoded | None = None


class Tacotron2(nn.Module):
    """The whole network. Training calls `forward`; synthesis calls the parts one by one."""

    def __init__(
        self,
        config: ModelConfig,
        *,
        num_symbols: int,
        num_mels: int,
        num_speakers: int = 0,
        given_speaker_dim: int = 0,  # the size of speaker vectors that come from a file
    ) -> None:
        super().__init__()
        widths = config.widths
        self.config = config
        self.embedding = nn.Embedding(num_symbols, widths.embedding_dim)
        bound = (6 / (num_symbols + widths.embedding_dim)) ** 0.5
        nn.init.uniform_(self.embedding.weight, -bound, bound)
        self.encoder = Encoder(config)
        memory_dim, speaker_dim = widths.encoder_dim, 0
        self.speaker_embedding = None
        if config.use_speaker_embedding and num_speakers:
            added = config.speaker_mixing == "add"
            speaker_dim = memory_dim if added else given_speaker_dim or widths.speaker_embedding_dim
            # With vectors from a file, it holds each speaker's mean, for synthesis.
            self.speaker_embedding = nn.Embedding(num_speakers, speaker_dim)
            nn.init.normal_(self.speaker_embedding.weight, std=0.3)
            self.speaker_embedding.requires_grad_(not given_speaker_dim)
            memory_dim += 0 if added else speaker_dim
        self.style = StyleTokens(config.gst, num_mels, speaker_dim) if config.use_gst else None
        memory_dim += config.gst.gst_embedding_dim if config.use_gst else 0
        self.decoder = Decoder(config, memory_dim, num_mels)
        self.postnet = None
        if widths.postnet_layers:
            channels = [num_mels, *[widths.postnet_dim] * (widths.postnet_layers - 1), num_mels]
            self.postnet = ConvStack(
                channels, torch.tanh, config.conv_dropout_rate, linear_output=True
            )
        self.decoder_backward = self.coarse_decoder = None
        if config.bidirectional_decoder:
            self.decoder_backward = Decoder(replace(config, stopnet=False), memory_dim, num_mels)
        if config.double_decoder_consistency:
            coarse = replace(config, stopnet=False, r=config.ddc_r)
            self.coarse_decoder = Decoder(coarse, memory_dim, num_mels)
        self.listener = AuxiliaryCtc(num_mels, num_symbols) if config.use_listener else None

    def clone(self) -> "Tacotron2":
        """A deep copy, such as the one that holds the average of the weights."""
        twin = copy.deepcopy(self)
        for module in twin.modules():
            if isinstance(module, nn.RNNBase):
                module.flatten_parameters()  # a copy's weights no longer lie together for cuDNN
        return twin

    def speaker_vectors(self, speakers: Tensor | None) -> Tensor | None:
        """From ids (B,), or from vectors (B, D), which stay as they are."""
        if self.speaker_embedding is None or speakers is None:
            return None
        return speakers if speakers.ndim == 2 else self.speaker_embedding(speakers)

    def condition(self, values: Tensor, speaker: Tensor | None, style: Tensor | None) -> Tensor:
        """Join each item's speaker and style, (B, D), to all its tokens."""
        if speaker is not None and self.config.speaker_mixing == "add":
            values, speaker = values + speaker[:, None], None
        joined = [
            x[:, None].expand(-1, values.shape[1], -1) for x in (style, speaker) if x is not None
        ]
        return torch.cat([values, *joined], 2) if joined else values

    def refine(
        self, frames: Tensor, padding: Padding, *, tuned: bool = False, runner: Runner = DIRECT
    ) -> Tensor:
        """The decoder's frames (B, T, M) with the postnet's correction."""
        if self.postnet is None:
            return frames
        return frames + self.postnet(frames, padding, tuned=tuned, runner=runner)

    def forward(
        self,
        tokens: Tensor,  # (B, L)
        token_lengths: Tensor,
        mels: Tensor,  # (B, T, M)
        frame_lengths: Tensor,
        r: int,
        speakers: Tensor | None = None,
        *,
        extra_steps: int = 0,
        tuned: bool = False,
        runner: Runner = DIRECT,
    ) -> Prediction:
        """The teacher-forced pass, run `extra_steps` past the end of every clip.

        `tuned` and `runner` come from a `ComputePath`, and change only the speed and the rounding.
        """
        text = Padding(token_lengths, tokens.shape[1], tokens.device)
        time = Padding(frame_lengths, mels.shape[1], mels.device)
        speaker = self.speaker_vectors(speakers)
        style = None if self.style is None else self.style(mels, frame_lengths, speaker)
        encoded = self.encoder(self.embedding(tokens), text, tuned=tuned, runner=runner)
        values = self.condition(encoded, speaker, style)

        def run(
            decoder: Decoder, values: Tensor, targets: Tensor, r: int, extra: int = 0
        ) -> Decoded:
            memory = decoder.attention.remember(values, text.mask)
            decoded = decoder(
                memory, targets, time, r, extra_steps=extra, tuned=tuned, runner=runner
            )
            return decoded._replace(frames=time.zero(decoded.frames))

        main, backward, coarse = run(self.decoder, values, mels, r, extra_steps), None, None
        if self.decoder_backward is not None:
            backward = time.reverse(
                run(self.decoder_backward, values, time.reverse(mels), r).frames
            )
        if self.coarse_decoder is not None:
            coarse = run(self.coarse_decoder, values.detach(), mels, self.config.ddc_r)
        refined = self.refine(main.frames, time, tuned=tuned, runner=runner)
        return Prediction(main.frames, refined, main.stop_logits, main.alignment, backward, coarse)
