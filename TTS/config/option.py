"""How a config key is declared: its default, its documentation and its bounds in one place."""

from dataclasses import field
from typing import Any, TypeVar

T = TypeVar("T")


def option(default: T, doc: str, *, path: bool = False, **bounds: float) -> T:
    """A dataclass field. `path` values are made absolute; `bounds` are ge, gt, le and lt."""
    metadata: dict[str, Any] = {"doc": doc, "path": path, "bounds": bounds}
    return field(default=default, metadata=metadata)
