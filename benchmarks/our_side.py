"""Our half of speed.py: reads a task on each line, and answers with what it measured."""

import json
import resource
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from common import ROOT, WORK

from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec
from TTS.config.load import load_config, parse_config
from TTS.config.schema import Config
from TTS.data.loader import Batch
from TTS.distributed.group import Ranks
from TTS.exporting.onnx_folder import export_onnx
from TTS.model.tacotron2 import Tacotron2
from TTS.synthesis.decode import decode
from TTS.synthesis.engine import Engine
from TTS.synthesis.guard import Ending, Guard
from TTS.synthesis.onnx_engine import open_onnx
from TTS.synthesis.torch_engine import TorchEngine
from TTS.system import onednn
from TTS.system.tuning import default_threads, tuned_process
from TTS.tasks.tacotron.losses import Totals
from TTS.tasks.tacotron.step import Stepper
from TTS.text.symbols import SymbolTable

STANDARD = parse_config({})  # the defaults are the options of Mozilla's 2020 config


def new_model(config: Config) -> Tacotron2:
    return Tacotron2(config.model, num_symbols=129, num_mels=80)


@cache
def stepper(size: str, path: str, precision: str) -> Stepper:
    keys = {"compute_path": path, "precision": precision}
    small = load_config(ROOT / "TTS/config/recipes/small.json", keys)
    config = small if size == "small" else parse_config({}, keys)
    return Stepper(new_model(config), config, Ranks(), torch.device("cpu"))


def step(
    r: int,
    batch: int,
    tokens: int,
    frames: int,
    size: str = "standard",
    path: str = "auto",
    precision: str = "fp32",
    shortest_text: float = 1,
) -> Callable[[], object]:
    texts = torch.linspace(tokens, shortest_text * tokens, batch).round().long()
    lengths = [texts, torch.full((batch,), frames)]
    ids, mels = torch.randint(129, (batch, tokens)), torch.randn(batch, frames, 80)
    clips = Batch(ids, lengths[0], mels, lengths[1], ids[:, 0] * 0)
    trainer = stepper(size, path, precision)
    totals = Totals.of(lengths[1].numpy(), lengths[0].numpy(), r)
    return lambda: trainer.step(clips, r, totals, 1)


@cache
def engine(kind: str) -> Engine:
    model = new_model(STANDARD).eval()
    if kind == "torch":
        return TorchEngine.frozen(model)
    if not (folder := WORK / f"standard-{kind}").exists():
        spec = VoiceSpec(
            config=STANDARD,
            symbols=SymbolTable.default(STANDARD.text).symbols,
            speakers=(),
            statistics=None,
            espeak_version=None,
            longest_text=150,
            frames_per_token=6,
        )
        export_onnx(
            Checkpoint(spec=spec, model=model.state_dict(), step=0, epoch=0, r=2),
            folder,
            int8=kind == "int8",
        )
    return open_onnx(folder)[0]


def speak(batch: int, tokens: int, frames: int, kind: str = "torch") -> Callable[[], object]:
    class Fixed(Guard):
        def update(self, peak: int, says_stop: bool) -> Ending | None:
            super().update(peak, says_stop)
            return "limit" if self.steps == frames // 2 else None

    texts, chosen = torch.randint(129, (batch, tokens)).tolist(), engine(kind)
    guards = [Fixed(tokens, 3, has_stopnet=True, active=True) for _ in texts]
    return lambda: decode(
        chosen, chosen.start(texts, [0] * batch, None, 2), guards, STANDARD.model, [0]
    )


def product(library: str) -> Callable[[], object]:
    x, weight = torch.randn(4096, 2048), torch.randn(2048, 4096)
    if library == "onednn":
        return lambda: onednn.matmul(x, weight)
    output = x @ weight
    return lambda: torch.mm(x, weight, out=output)


def main() -> None:
    tasks: dict[str, Any] = {"step": step, "speak": speak, "product": product}
    with tuned_process(default_threads(1)):
        for line in sys.stdin:
            task = json.loads(line)
            work = tasks[task.pop("task")](**task)
            began, began_cpu = time.perf_counter(), time.process_time()
            work()
            measured = {
                "seconds": time.perf_counter() - began,
                "cpu_seconds": time.process_time() - began_cpu,
                "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
            }
            print(json.dumps(measured), flush=True)


if __name__ == "__main__":
    main()
