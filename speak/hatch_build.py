"""Fills the wheel of the speaking install, which has no use for the weights that train."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_LEFT_OUT = (".pyc", ".safetensors")  # the base voice speaks through its ONNX graphs here


class PackageFiles(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        project = Path(self.root).parent
        for path in (project / "TTS").rglob("*"):
            if path.is_file() and path.suffix not in _LEFT_OUT:
                build_data["force_include"][str(path)] = path.relative_to(project).as_posix()
