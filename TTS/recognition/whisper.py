"""Text and timed words from Whisper, and the language that it hears.

Timed words are decoded here, not by `generate`, so that one pass gives each token's probability
and the place in the audio that the decoder attended to when it chose the token.
"""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from TTS.audio.io import peak_normalized
from TTS.errors import ConfigError
from TTS.languages import whisper_code
from TTS.recognition.words import FRAMES_PER_SECOND, RATE, Excerpt, HeardWord, timed_words

_POSITIONS_PER_SECOND = 50  # of the encoder's output
_MAX_TOKENS = 440  # the decoder has 448 positions, of which the prompt takes four
_LOOP_TOKENS = 48  # a row has begun to loop when this many in a row hold only a few kinds
_LOOP_KINDS = 8
_INCOMPLETE = "\ufffd"  # what the first bytes of a character decode to
_WINDOW_SECONDS = 30
# Scripts that Whisper spells byte by byte need up to about 30 tokens for a second of speech.
_TOKENS_PER_SECOND = 40


class _Token(NamedTuple):
    id: int
    probability: float
    attention: np.ndarray  # over the encoder's positions


class WhisperRecognizer:
    """Any Whisper model in the format of `transformers`."""

    window_seconds = 28.0
    batch_size = 4  # a decoder step mostly waits for its weights, which the rows share

    def __init__(self, features: Any, tokenizer: Any, model: Any) -> None:
        self._features, self._tokenizer = features, tokenizer
        self._model, self._settings = model, model.generation_config
        self._end = self._tokenizer.eos_token_id
        # The codes of the languages that the model has, and their tokens. English models have none.
        tokens = getattr(self._settings, "lang_to_id", None) or {}
        self._languages = {token.strip("<|>"): index for token, index in tokens.items()}
        layers, heads = model.config.decoder_layers, model.config.decoder_attention_heads
        upper_half = [
            (layer, head) for layer in range(layers // 2, layers) for head in range(heads)
        ]
        # `transformers` is renaming this argument, and the output of the same name.
        has_new_name = "cache" in inspect.signature(model.forward).parameters
        self._cache_argument = "cache" if has_new_name else "past_key_values"
        self._timing_heads = getattr(self._settings, "alignment_heads", None) or upper_half

    @property
    def is_multilingual(self) -> bool:
        return bool(self._languages)

    def knows(self, language: str) -> bool:
        return whisper_code(language) in (self._languages or ["en"])

    @torch.inference_mode()
    def transcribe(self, wave: np.ndarray, language: str) -> str:
        """The text alone, of a wave of any length."""
        seconds = len(wave) / RATE
        is_long = seconds > _WINDOW_SECONDS
        whole = {"truncation": False, "padding": "longest"} if is_long else {}
        inputs = self._features(
            wave, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True, **whole
        ).to(self._model.device, self._model.dtype)
        task = {"language": whisper_code(language), "task": "transcribe"}
        ids = self._model.generate(
            **inputs,
            **(task if self.is_multilingual else {}),
            return_timestamps=is_long,
            # On unclear speech Whisper can repeat one word until it is stopped.
            max_new_tokens=min(int(_TOKENS_PER_SECOND * (seconds + 0.5)), _MAX_TOKENS),
        )
        return self._tokenizer.batch_decode(ids, skip_special_tokens=True)[0].strip()

    def _require_language(self, language: str) -> None:
        if not self.knows(language):
            raise ConfigError(
                f"{self._model.name_or_path} does not know the language {language!r}. Check "
                "--language, or name a CTC model for that language with --recognizer."
            )

    @torch.inference_mode()
    def language_probabilities(self, excerpts: Sequence[Excerpt]) -> dict[str, float]:
        """For each of Whisper's language codes, its mean probability over the excerpts."""
        start = [[self._settings.decoder_start_token_id]] * len(excerpts)
        logits = self._model(
            encoder_outputs=(self._encode(excerpts),),
            decoder_input_ids=torch.tensor(start, device=self._model.device),
            use_cache=False,
        ).logits[:, 0, list(self._languages.values())]
        means = logits.float().softmax(dim=-1).mean(dim=0)
        return dict(zip(self._languages, means.tolist(), strict=True))

    @torch.inference_mode()
    def hear(self, excerpts: Sequence[Excerpt], language: str) -> list[list[HeardWord]]:
        rows = self._decode(self._encode(excerpts), language)
        return [self._words(row, excerpt) for row, excerpt in zip(rows, excerpts, strict=True)]

    def _encode(self, excerpts: Sequence[Excerpt]) -> Tensor:
        """One excerpt at a time, which is as fast as a batch and needs less memory."""
        self._model.set_attn_implementation("sdpa")
        encoded = []
        for excerpt in excerpts:
            wave = peak_normalized(excerpt.wave)
            mel = self._features(wave, sampling_rate=RATE, return_tensors="pt").input_features
            mel = mel.to(self._model.device, self._model.dtype)
            encoded.append(self._model.get_encoder()(mel).last_hidden_state)
        return torch.cat(encoded)

    def _prompt(self, language: str) -> list[int]:
        self._require_language(language)
        prompt = [self._settings.decoder_start_token_id]
        if self.is_multilingual:
            prompt.append(self._languages[whisper_code(language)])
            prompt.append(self._settings.task_to_id["transcribe"])
        return [*prompt, self._settings.no_timestamps_token_id]

    def _decode(self, encoded: Tensor, language: str) -> list[list[_Token]]:
        self._model.set_attn_implementation("eager")  # only this one shows its weights
        rows: list[list[_Token]] = [[] for _ in encoded]
        unfinished = set(range(len(rows)))
        inputs = torch.tensor([self._prompt(language)] * len(rows), device=encoded.device)
        cache = None
        for step in range(_MAX_TOKENS):
            output = self._model(
                encoder_outputs=(encoded,),
                decoder_input_ids=inputs,
                use_cache=True,
                output_attentions=True,
                **{self._cache_argument: cache},
            )
            logits = output.logits[:, -1].float()
            logits[:, self._settings.suppress_tokens or []] = -torch.inf
            logits[:, self._end + 1 :] = -torch.inf  # the special tokens follow the text's
            if step == 0:
                logits[:, self._settings.begin_suppress_tokens or []] = -torch.inf
            probabilities, chosen = logits.softmax(dim=-1).max(dim=-1)
            heads = [output.cross_attentions[a][:, b, -1] for a, b in self._timing_heads]
            attention = torch.stack(heads).float().mean(dim=0).cpu().numpy()
            for row in sorted(unfinished):
                token = _Token(int(chosen[row]), float(probabilities[row]), attention[row])
                if token.id == self._end or _is_looping(rows[row]):
                    unfinished.remove(row)
                else:
                    rows[row].append(token)
            if not unfinished:
                break
            inputs, cache = chosen[:, None], getattr(output, self._cache_argument)
        return rows

    def _words(self, tokens: list[_Token], excerpt: Excerpt) -> list[HeardWord]:
        is_sound = excerpt.is_sound[:: FRAMES_PER_SECOND // _POSITIONS_PER_SECOND]
        pieces = self._pieces(tokens)
        spoken = [piece for piece in pieces if any(map(str.isalnum, piece.text))]
        if not spoken:
            return []
        attention = np.stack([piece.first.attention[: len(is_sound)] for piece in spoken])
        positions = iter(_peaks_in_order(attention * is_sound))
        characters, time = [], 0.0
        for piece in pieces:
            if any(map(str.isalnum, piece.text)):
                time = (next(positions) + 0.5) / _POSITIONS_PER_SECOND
            characters += [HeardWord(c, time, time, piece.first.probability) for c in piece.text]
        return timed_words([*characters, HeardWord(" ", time, time, 1.0)])

    def _pieces(self, tokens: list[_Token]) -> list["_Piece"]:
        pieces: list[_Piece] = []
        waiting: list[_Token] = []
        for token in tokens:
            waiting.append(token)
            text = self._tokenizer.decode([each.id for each in waiting])
            if not text.endswith(_INCOMPLETE):
                pieces.append(_Piece(text.replace(_INCOMPLETE, ""), waiting[0]))
                waiting = []
        return pieces


class _Piece(NamedTuple):
    """Whole characters, and the first of the tokens that hold their bytes."""

    text: str
    first: _Token


def _is_looping(tokens: list[_Token]) -> bool:
    recent = [token.id for token in tokens[-_LOOP_TOKENS:]]
    return len(recent) == _LOOP_TOKENS and len(set(recent)) <= _LOOP_KINDS


def _peaks_in_order(attention: np.ndarray) -> list[int]:
    """A position for each row, never before the last row's, with the most attention in all."""
    totals = attention.copy()
    for row in range(1, len(totals)):
        totals[row] += np.maximum.accumulate(totals[row - 1])
    positions = [totals.shape[1] - 1]
    for row_totals in totals[::-1]:
        positions.append(int(row_totals[: positions[-1] + 1].argmax()))
    return positions[:0:-1]
