"""The baseline's half of speed.py and coqui_parity.py. It runs in coqui-tts's environment."""

import json
import math
import resource
import sys
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np
import torch

# The options of Mozilla's 2020 config, where Coqui's defaults differ.
OPTIONS: dict[str, Any] = {
    "r": 7,
    "use_phonemes": True,
    "phonemizer": "espeak",
    "phoneme_language": "en-us",
    "text_cleaner": "phoneme_cleaners",
    "ga_alpha": 10.0,
    "stopnet_pos_weight": 10.0,
    "grad_clip": 1.0,
    **{f"{part}_loss_alpha": 1.0 for part in ("decoder", "postnet")},
    **{
        f"{part}_{loss}_alpha": 0.0
        for part in ("decoder", "postnet")
        for loss in ("ssim", "diff_spec")
    },
}


def new_model(**keys: Any) -> Any:
    # Imported by name: it shares its package's name with ours, against which this file is checked.
    config = import_module("TTS.tts.configs.tacotron2_config").Tacotron2Config(**OPTIONS | keys)
    config.audio.mel_fmax, config.audio.trim_db = 8000.0, 60
    return import_module("TTS.tts.models.tacotron2").Tacotron2(config)


@cache
def trainer() -> tuple[Any, Callable[..., None]]:
    model = new_model()
    criterion, optimizer = model.get_criterion(), model.get_optimizer()

    def update(batch: dict[str, Any]) -> None:
        model.train().train_step(batch, criterion)[1]["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()

    return model, update


def step(r: int, batch: int, tokens: int, frames: int) -> Callable[[], object]:
    model, update = trainer()
    model.decoder.set_r(r)
    steps = math.ceil(frames / r)
    clips = dict.fromkeys(("speaker_ids", "d_vectors")) | {
        "text_input": torch.randint(129, (batch, tokens)),
        "text_lengths": torch.full((batch,), tokens),
        "mel_input": torch.randn(batch, steps * r, 80),
        "mel_lengths": torch.full((batch,), frames),
        "stop_targets": (torch.arange(steps) == steps - 1).float().repeat(batch, 1),
        "stop_target_lengths": torch.full((batch,), steps),
    }
    return lambda: update(clips)


def speak(r: int, tokens: int, frames: int) -> Callable[[], object]:
    model = trainer()[0].eval()
    model.decoder.set_r(r)
    model.decoder.stop_threshold, model.decoder.max_decoder_steps = 2, frames // r
    return lambda: model.inference(torch.randint(129, (1, tokens)))


def write(folder: str, texts: list[str], keys: dict[str, Any]) -> Callable[[], object]:
    """A checkpoint of random weights, with the ids and the free-running mels of `texts`."""
    model = new_model(**keys)
    for name, tensor in model.state_dict().items():
        if "running_" in name:
            tensor.uniform_(0.2, 0.8)
    model.eval().decoder.stop_threshold, model.decoder.max_decoder_steps = 2, 8
    results = {}
    for index, text in enumerate(texts):
        results[f"ids{index}"] = ids = model.tokenizer.text_to_ids(text)
        results[f"mel{index}"] = model.inference(torch.tensor([ids]))["model_outputs"][0].numpy()
    np.savez(f"{folder}/results.npz", **results)
    place = {"current_step": 7, "epoch": 1, "optimizer": [model.get_optimizer()]}
    return lambda: import_module("trainer.io").save_checkpoint(model.config, model, folder, **place)


def main() -> None:
    answers, sys.stdout = sys.stdout, sys.stderr
    tasks: dict[str, Any] = {"step": step, "speak": speak, "write": write}
    for line in sys.stdin:
        task, *arguments = json.loads(line)
        work, began = tasks[task](*arguments), time.perf_counter()
        work()
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        measured = {"seconds": time.perf_counter() - began, "peak_mb": peak}
        print(json.dumps(measured), file=answers, flush=True)


if __name__ == "__main__":
    main()
