"""The optimiser, the ranks and the course of a run."""

from dataclasses import dataclass
from typing import Literal

from TTS.config.option import option


@dataclass(frozen=True, kw_only=True)
class OptimizerConfig:
    """Optimiser"""

    optimizer: Literal["radam", "adamw", "muon"] = option(
        "radam", "`muon` takes the matrices and leaves the rest to AdamW."
    )
    muon_precision: Literal["fp32", "auto"] = option(
        "fp32", "Of Muon's own products on a CPU; `auto` takes bf16 where the processor has it."
    )
    lr: float = option(1e-4, "Learning rate; with a schedule, its peak.", gt=0)
    wd: float = option(1e-6, "Decoupled weight decay.", ge=0)
    grad_clip: float = option(1.0, "Largest gradient norm; 0 is off.", ge=0)
    noam_schedule: bool = option(False, "Warm up, then decay as 1/sqrt(step).")
    warmup_steps: int = option(4000, "The step at which Noam peaks.", ge=1)
    lr_schedule: tuple[tuple[int, float], ...] | None = option(
        None, "Rows `[step, factor on lr]`, joined by straight lines: any warm-up and decay."
    )
    lr_decay_share: float = option(
        0.0,
        "Over this last share of the run, the rate falls in a straight line to nearly 0. The run's "
        "length is the first of `epochs`, `--max_steps` and `--max_minutes`; 0 is off.",
        ge=0,
        le=0.9,
    )
    ema_decay: float = option(
        0.0, "Speak with a running average of the weights, such as 0.995; 0 is off.", ge=0, lt=1
    )


@dataclass(frozen=True, kw_only=True)
class DistributedConfig:
    """Several ranks"""

    backend: Literal["nccl", "gloo"] = option("nccl", "For GPUs. CPU ranks always use gloo.")
    timeout_seconds: float = option(900.0, "A rank that is silent this long has hung.", gt=0)


@dataclass(frozen=True, kw_only=True)
class LoopConfig:
    """Training"""

    epochs: int = option(
        1000, "Epochs in the whole run, over all its launches.", ge=1, shapes_training=False
    )
    batch_size: int = option(32, "Clips per rank and step, unless a schedule is given.", ge=1)
    memory_limit_gb: float | None = option(
        None, "Memory that one rank may use (a GPU's, else the host's); null is all.", gt=0
    )
    precision: Literal["fp32", "tf32", "bf16", "fp16"] = option(
        "fp32", "Mixed precision, if not fp32."
    )
    max_bad_steps: int = option(10, "Stop after this many non-finite steps in a row.", ge=1)
    seed: int = option(54321, "Decides initial weights, dropout and data order.", ge=0, lt=2**32)
    device: Literal["auto", "cpu", "cuda", "mps"] = option(
        "auto", "`auto` takes an NVIDIA GPU if there is one; `mps` is Apple's."
    )
    num_threads: int | None = option(None, "CPU threads per rank; null shares the cores.", ge=1)
    distributed: DistributedConfig = option(
        DistributedConfig(), "Settings for several ranks.", shapes_training=False
    )


# The keys above serve every task. Tacotron2 adds these.
@dataclass(frozen=True, kw_only=True)
class TrainingConfig(LoopConfig):
    """Training"""

    gradual_training: tuple[tuple[int, int, int], ...] | None = option(
        None, "Rows `[start, r, batch]`, applied as an epoch starts; `start` counts steps x ranks."
    )
    grad_accumulation: int = option(1, "Split each batch into at least this many parts.", ge=1)
    reinit_layers: tuple[str, ...] = option(
        (), "Weights whose name has one of these start anew.", shapes_training=False
    )
    compute_path: Literal["auto", "triton", "graphs", "fused", "onednn", "tuned", "plain"] = option(
        "auto",
        "`auto` takes the fastest path that passes its check, and a name starts from that "
        "path; see [Devices](devices.md).",
    )
