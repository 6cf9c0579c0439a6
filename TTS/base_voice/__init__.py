"""The voice that comes with the package. `recipes/base_voice` makes it, and CARD.md describes it.

`voice.safetensors` is what training starts from. The ONNX graphs beside it are the same voice for
speaking, which then needs no torch.
"""

import logging
from functools import cache
from importlib.util import find_spec
from pathlib import Path

log = logging.getLogger(__name__)

NAME = "base"  # in place of a path, wherever a voice is asked for
NO_VOICE = "none"  # as a build's --finetune_path
WEIGHTS = Path(__file__).with_name("voice.safetensors")
GRAPHS = Path(__file__).with_name("onnx")


def is_the_word(path: str | Path | None, word: str) -> bool:
    """Whether `path` stands for `NAME` or `NO_VOICE`. A file or folder so named comes first."""
    if str(path) != word:
        return False
    if is_a_path := Path(word).exists():
        _say_that_it_is_a_path(Path(word).absolute())
    return not is_a_path


def located(path: Path) -> Path:
    return WEIGHTS if is_the_word(path, NAME) else path


def for_speaking(device: str) -> Path:
    """ONNX Runtime starts several times sooner than torch, but is only used on the CPU."""
    return GRAPHS if device in ("auto", "cpu") and find_spec("onnxruntime") else WEIGHTS


@cache
def _say_that_it_is_a_path(path: Path) -> None:
    log.warning("%r is taken to mean %s. For its usual meaning, run elsewhere.", path.name, path)
