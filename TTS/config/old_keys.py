"""Keys of Mozilla TTS configs that have another name here, or no effect."""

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


def translate(values: dict[str, Any]) -> tuple[list[tuple[str, str]], list[str]]:
    """Rewrite old keys in place. Returns the problems, as (key, message), and the idle keys."""
    problems: list[tuple[str, str]] = []
    idle = []
    for dotted, reason in NO_EFFECT.items():
        block, _, key = dotted.rpartition(".")
        owner = values.get(block) if block else values
        if isinstance(owner, dict) and key in owner:
            del owner[key]
            idle.append(f"{dotted} ({reason})")
    model = values.get("model")
    if isinstance(model, str) and model.lower() == "tacotron2":
        values["model"] = "Tacotron2"
    elif model is not None:
        problems.append(("model", f'{values.pop("model")!r} is not supported. Use "Tacotron2".'))
    mixed = values.pop("mixed_precision", False)
    if not isinstance(mixed, bool):
        problems.append(("mixed_precision", 'must be true or false. For bf16, set "precision".'))
    elif mixed:
        values.setdefault("precision", "fp16")
    if isinstance(audio := values.get("audio"), dict):
        _translate_audio(audio, problems, idle)
        if "num_freq" in audio:  # a 2020 config: its STFT padded with zeros
            del audio["num_freq"]
            audio.setdefault("stft_pad_mode", "constant")
    return problems, idle


def _translate_audio(
    audio: dict[str, Any], problems: list[tuple[str, str]], idle: list[str]
) -> None:
    if "num_freq" in audio:
        bins = audio["num_freq"]
        if type(bins) is not int or audio.setdefault("fft_size", 2 * bins - 2) != 2 * bins - 2:
            problems.append(("audio.num_freq", "must be fft_size / 2 + 1. Set only one of them."))
    length, shift = audio.pop("frame_length_ms", None), audio.pop("frame_shift_ms", None)
    if length is None and shift is None:
        return
    if audio.get("hop_length") is not None:
        idle.append("audio.frame_length_ms and frame_shift_ms (hop_length is set)")
        return
    try:
        hop = int(shift * audio.get("sample_rate", 22050) / 1000)
        ratio = length / shift
    except (TypeError, ValueError, ArithmeticError):
        ratio = 0.5
    if not ratio.is_integer():
        problems.append(("audio.frame_length_ms", "must be a whole multiple of frame_shift_ms."))
    else:
        audio.update(hop_length=hop, win_length=hop * int(ratio))
