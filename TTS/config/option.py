"""How a config key is declared: its default, its documentation and its bounds in one place."""

from dataclasses import field
from typing import Any, TypeVar

T = TypeVar("T")


def option(
    default: T, doc: str, *, path: bool = False, shapes_training: bool = True, **bounds: float
) -> T:
    """A dataclass field. `path` values are made absolute; `bounds` are ge, gt, le and lt.

    A key without `shapes_training` cannot change the weights, so a resume is exact whatever it is.
    """
    metadata: dict[str, Any] = {"doc": doc, "path": path, "bounds": bounds}
    return field(default=default, metadata=metadata | {"shapes_training": shapes_training})
