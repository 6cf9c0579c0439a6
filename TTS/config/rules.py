"""Checks that involve more than one key."""

from collections.abc import Iterator
from itertools import pairwise

from TTS.config.root import RootConfig
from TTS.config.schema import AUDIO_PRESETS, Config, LossConfig, ModelConfig


def conflicts(config: RootConfig) -> Iterator[tuple[str, str]]:
    """Yields (key, what is wrong and the remedy)."""
    yield from _shared_conflicts(config)
    if isinstance(config, Config):
        yield from _tacotron_conflicts(config)
    yield from config.conflicts()


def _shared_conflicts(config: RootConfig) -> Iterator[tuple[str, str]]:
    audio, data, optimizer = config.audio, config.data, config.optimizer
    if audio.win_length > audio.fft_size:
        yield "audio.win_length", f"is over fft_size ({audio.fft_size}). Lower it."
    if audio.hop_length >= audio.win_length:
        yield "audio.hop_length", f"must be under win_length ({audio.win_length}). Lower it."
    for key, value in AUDIO_PRESETS.get(audio.preset or "", {}).items():
        if getattr(audio, key) != value:
            yield f"audio.{key}", f"must be {value} in this preset. Remove one of the two keys."
    nyquist = audio.sample_rate / 2
    if (audio.mel_fmax or 0) > nyquist:
        yield "audio.mel_fmax", f"is over half the sample rate ({nyquist:g}). Lower it."
    if audio.mel_fmin >= (audio.mel_fmax or nyquist):
        yield "audio.mel_fmin", "must be under mel_fmax. Lower it."
    if audio.band_norm and audio.stats_path:
        yield "audio.band_norm", "and stats_path both give statistics. Set one to null."
    if (audio.band_norm or audio.stats_path) and not audio.signal_norm:
        yield "audio.signal_norm", "must be true to use band_norm or stats_path."

    for index, dataset in enumerate(data.datasets):
        named = [name for name in dataset.columns or () if name != "ignore"]
        complete = {"audio", "text"} <= set(named) and len(set(named)) == len(named)
        if dataset.columns is not None and not complete:
            yield f"datasets.{index}.columns", 'needs "audio" and "text"; only "ignore" may repeat.'
    if data.min_seq_len > data.max_seq_len:
        yield "min_seq_len", f"is over max_seq_len ({data.max_seq_len}). Lower it."
    if data.min_audio_seconds > data.max_audio_seconds:
        yield "min_audio_seconds", "is over max_audio_seconds. Lower it."

    if points := optimizer.lr_schedule:
        if optimizer.noam_schedule:
            yield "lr_schedule", "and noam_schedule both set the rate. Turn one off."
        if any(a[0] >= b[0] for a, b in pairwise(points)) or min(min(p) for p in points) < 0:
            yield "lr_schedule", "needs rising steps, and no negative number."


def _tacotron_conflicts(config: Config) -> Iterator[tuple[str, str]]:
    model = config.model
    if model.widths.encoder_dim % 2:
        yield "encoder_dim", "must be even: each direction of the LSTM takes half."
    if model.widths.location_kernel % 2 == 0:
        yield "location_kernel", "must be odd."
    if model.speaker_mixing == "add" and model.speaker_embedding_dim not in (
        None,
        model.widths.encoder_dim,
    ):
        yield "speaker_embedding_dim", 'must be null or encoder_dim with speaker_mixing "add".'

    yield from _voice_conflicts(config)

    if table := config.text.characters:
        marks = [mark for mark in (table.pad, table.eos, table.bos) if mark]
        if len(set(marks)) < len(marks):
            yield "characters", "needs different symbols as pad, eos and bos."
        if config.text.add_marks and len(marks) < 3:
            yield "enable_eos_bos_chars", "needs a pad, an eos and a bos in characters."
    if rows := config.training.gradual_training:
        if rows[0][0] != 0 or any(a[0] >= b[0] for a, b in pairwise(rows)):
            yield "gradual_training", "must start at 0, and each start must be above the last."
        for row in rows:
            if not 1 <= row[1] <= model.r or row[2] < 1:
                yield (
                    "gradual_training",
                    f"row {list(row)} needs an r from 1 to the config's r ({model.r}) and a "
                    "batch of at least 1.",
                )
    if model.use_listener and config.training.device == "mps":
        yield "use_listener", "needs CTC, which torch may lack on an Apple GPU. Set it to false."
    if config.loss.seq_len_norm and not config.loss.loss_masking:
        yield "seq_len_norm", "needs loss_masking. Turn that on, or this off."
    evaluation = config.evaluation
    if evaluation.best_metric == "cer" and not evaluation.eval_cer:
        yield "best_metric", '"cer" needs eval_cer. Set that to true.'
    if evaluation.eval_cer and not evaluation.run_eval:
        yield "eval_cer", "needs run_eval. Set that to true."


def _voice_conflicts(config: Config) -> Iterator[tuple[str, str]]:
    model, gst = config.model, config.model.gst
    if model.use_speaker_embedding and model.use_external_speaker_embedding_file:
        if not model.external_speaker_embedding_file:
            yield "use_external_speaker_embedding_file", "needs external_speaker_embedding_file."
        if model.speaker_mixing == "add":
            yield "speaker_mixing", 'must be "concat" for vectors from a file.'
    if model.use_gst and gst.gst_embedding_dim % gst.gst_num_heads:
        yield "gst.gst_embedding_dim", "must be a multiple of gst_num_heads."
    if model.use_gst and gst.gst_style_input and config.evaluation.style_wav_for_test:
        yield "style_wav_for_test", "and gst.gst_style_input both give a style. Set one to null."


def _parts_that_are_off(config: Config) -> Iterator[tuple[str, str]]:
    """Yields keys that have no effect in this config, with the setting that they would need."""
    model = config.model
    if not model.use_speaker_embedding:
        yield "use_external_speaker_embedding_file speaker_embedding_dim", "use_speaker_embedding"
    if not model.use_external_speaker_embedding_file:
        yield "external_speaker_embedding_file", "use_external_speaker_embedding_file"
    if not model.use_gst:
        yield "gst", "use_gst"
    if not model.double_decoder_consistency:
        yield "ddc_r", "double_decoder_consistency"
    if model.attention_type != "graves":
        yield "attention_heads", 'attention_type "graves"'


def idle_keys(config: Config) -> Iterator[str]:
    """Options that are set but belong to something that is off."""
    model, unset = config.model, ModelConfig()
    for keys, needed in _parts_that_are_off(config):
        changed = (key for key in keys.split() if getattr(model, key) != getattr(unset, key))
        yield from (f"{key} (needs {needed})" for key in changed)
    if config.evaluation.style_wav_for_test and not model.use_gst:
        yield "style_wav_for_test (needs use_gst)"
    original = model.attention_type == "original"
    for key in ("windowing", "use_forward_attn"):
        if getattr(model, key) and not original:
            yield f'{key} (needs attention_type "original")'
    for key in ("transition_agent", "forward_attn_mask"):
        if getattr(model, key) and not (original and model.use_forward_attn):
            yield f"{key} (needs use_forward_attn)"
    if model.prenet_dropout_at_inference and not model.prenet_dropout:
        yield "prenet_dropout_at_inference (needs prenet_dropout)"
    weighs_a_listener = config.loss.decoder_listener_alpha != LossConfig.decoder_listener_alpha
    if weighs_a_listener and not model.use_listener:
        yield "decoder_listener_alpha (needs use_listener)"
