"""Reading pickles through an allow-list. Whatever else they name is refused, and never imported."""

import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import torch

from TTS.errors import CheckpointError


class Inert:
    """Stands for an object of which nothing is needed."""

    def __init__(self, *_: Any, **__: Any) -> None: ...

    def __setstate__(self, _: Any) -> None: ...

    def __setitem__(self, *_: Any) -> None: ...


class _Array:
    """Stands for a numpy array, and builds it only from numbers or plain values."""

    def __init__(self, *_: Any) -> None:
        self.value: Any = None

    def __setstate__(self, state: Any) -> None:
        _, shape, kind, _, data = state
        self.value = data if kind.code.startswith("O") else _numbers(kind, data).reshape(shape)


class _Kind:
    """Stands for a numpy dtype."""

    def __init__(self, code: str, *_: Any) -> None:
        self.code, self.order = code, "="

    def __setstate__(self, state: Any) -> None:
        self.order = state[1]


def _numbers(kind: _Kind, data: bytes) -> np.ndarray:
    if not re.fullmatch(r"[<>=|][fiub]\d", kind.order + kind.code):
        raise ValueError(f"an array of {kind.code!r}")
    return np.frombuffer(data, kind.order + kind.code)


def _scalar(kind: _Kind, data: bytes) -> Any:
    return _numbers(kind, data).item()


def _latin1(text: str, _encoding: str) -> bytes:
    return text.encode("latin1")


_NUMPY: dict[str, Any] = {"numpy.dtype": _Kind, "numpy.ndarray": Inert, "_codecs.encode": _latin1}
for _core in ("core", "_core"):
    _NUMPY |= {
        f"numpy.{_core}.multiarray._reconstruct": _Array,
        f"numpy.{_core}.multiarray.scalar": _scalar,
    }

_TRAINERS = ("TTS", "mozilla_voice_tts")
_INERT = (
    *(f"{package}.utils.radam.RAdam" for package in _TRAINERS),
    "torch.optim.radam.RAdam",
    "torch.optim.adam.Adam",
)


def _refusal(path: Path, name: str) -> CheckpointError:
    return CheckpointError(
        f"{path} holds a pickled object ({name}), which is never loaded because it could run "
        "code. Save the file again without it."
    )


class _StatisticsReader(pickle.Unpickler):
    path: Path

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _NUMPY:
            raise _refusal(self.path, f"{module}.{name}")
        return _NUMPY[f"{module}.{name}"]


def load_npy_dict(path: Path) -> dict[str, Any]:
    """The dictionary that `numpy.save` pickled, with its arrays of numbers."""
    try:
        with path.open("rb") as file:
            short = np.lib.format.read_magic(file) == (1, 0)
            file.seek(int.from_bytes(file.read(2 if short else 4), "little"), 1)
            reader = _StatisticsReader(file)
            reader.path = path
            (stored,) = reader.load().value
        return {key: v.value if isinstance(v, _Array) else v for key, v in stored.items()}
    except CheckpointError:
        raise
    except Exception as error:  # a damaged pickle raises nearly anything
        raise CheckpointError(
            f"{path} cannot be read ({error}). Make it with `tts stats`."
        ) from None


def _plain_dict(*_: Any) -> dict[Any, Any]:
    return {}


def _stand_in(name: str, function: Any) -> Any:
    """torch's restricted loader knows what it may call by module and name."""
    module, _, short = name.rpartition(".")
    if isinstance(function, type):
        return type(short, (function,), {"__module__": module})

    def call(*arguments: Any) -> Any:
        return function(*arguments)

    call.__module__, call.__name__, call.__qualname__ = module, short, short
    return call


def load_torch_file(path: Path) -> Any:
    """Through torch's `weights_only` loader, with stand-ins for what trainers stored."""
    allowed: dict[str, Any] = dict.fromkeys(_INERT, Inert) | {
        "collections.defaultdict": _plain_dict
    }
    allowed |= {name: Inert for name in _NUMPY if name.startswith("numpy")}
    stand_ins = [_stand_in(name, function) for name, function in allowed.items()]
    try:
        with torch.serialization.safe_globals([*stand_ins, dict]):
            return torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        raise _refusal(path, culprit[1] if culprit else "of an unknown kind") from None
    except Exception:
        raise CheckpointError(f"{path} is damaged or is no checkpoint. Use another.") from None
