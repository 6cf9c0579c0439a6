"""Keys of Mozilla TTS configs that have another name here, or no effect."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

NO_EFFECT = {
    "memory_size": "Tacotron 1 only",
    "num_val_loader_workers": "evaluation shares the training workers",
    "distributed.url": "each launch finds its own rendezvous",
    "compute_input_seq_cache": "phonemes are always computed first",
    "restore_path": "use --restore_path",
    "github_branch": "a record only",
    "use_noise_augment": "Tacotron2 never read it",
    "apex_amp_level": "Tacotron2 never read it",
}

RENAMED = ("audio.num_freq", "audio.frame_length_ms", "audio.frame_shift_ms", "mixed_precision")


@dataclass
class Translation:
    """What the user must be told about a translated config."""

    problems: list[tuple[str, str]] = field(default_factory=list)  # (key, message)
    idle: list[str] = field(default_factory=list)  # keys without effect, each with the reason
    notes: list[str] = field(default_factory=list)


def translate(values: dict[str, Any]) -> Translation:
    """Rewrite old keys in place."""
    told = Translation()
    for dotted, reason in NO_EFFECT.items():
        block, _, key = dotted.rpartition(".")
        owner = values.get(block) if block else values
        if isinstance(owner, dict) and key in owner:
            del owner[key]
            told.idle.append(f"{dotted} ({reason})")
    model = values.get("model")
    if isinstance(model, str) and model.lower() == "tacotron2":
        values["model"] = "Tacotron2"
    elif model is not None:
        refusal = f'{values.pop("model")!r} is not supported. Use "Tacotron2".'
        told.problems.append(("model", refusal))
    mixed = values.pop("mixed_precision", False)
    if not isinstance(mixed, bool):
        refusal = 'must be true or false. For bf16, set "precision".'
        told.problems.append(("mixed_precision", refusal))
    elif mixed:
        values.setdefault("precision", "fp16")
    if values.get("text_cleaner") == "german_phoneme_cleaners":
        values["text_cleaner"] = "multilingual_cleaners"
        values.setdefault("phoneme_language", "de")
        told.notes.append(
            "german_phoneme_cleaners was an add-on to Mozilla TTS. multilingual_cleaners stands in "
            "for it, and may write out a few numbers and abbreviations differently."
        )
    if isinstance(audio := values.get("audio"), dict):
        _translate_bins(audio, told)
        _translate_milliseconds(audio, told)
    return told


def has_stale_bins(audio: dict[str, Any]) -> bool:
    """Whether `num_freq` is left over from an older config. Its trainer read only `fft_size`."""
    bins = audio.get("num_freq")
    return type(bins) is int and audio.get("fft_size") not in (None, 2 * bins - 2)


def _translate_bins(audio: dict[str, Any], told: Translation) -> None:
    if "num_freq" not in audio:
        return
    is_stale, bins = has_stale_bins(audio), audio.pop("num_freq")
    if is_stale:
        told.notes.append(
            f"audio.num_freq disagrees with fft_size ({audio['fft_size']}), which is used."
        )
    elif type(bins) is int:
        audio["fft_size"] = 2 * bins - 2
        audio.setdefault("stft_pad_mode", "constant")  # a 2020 config: its STFT padded with zeros
    else:
        told.problems.append(("audio.num_freq", "must be a whole number: fft_size / 2 + 1."))


def _translate_milliseconds(audio: dict[str, Any], told: Translation) -> None:
    length, shift = audio.pop("frame_length_ms", None), audio.pop("frame_shift_ms", None)
    if length is None and shift is None:
        return
    if audio.get("hop_length") is not None:
        told.idle.append("audio.frame_length_ms and frame_shift_ms (hop_length is set)")
        return
    with suppress(TypeError, ValueError, ArithmeticError):
        hop = int(shift * audio.get("sample_rate", 22050) / 1000)
        if (hops := length / shift).is_integer():
            audio.update(hop_length=hop, win_length=hop * int(hops))
            return
    told.problems.append(("audio.frame_length_ms", "must be a whole multiple of frame_shift_ms."))
