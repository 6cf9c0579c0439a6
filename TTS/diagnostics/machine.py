"""What a bug report needs to say of the machine and the install. It holds no user names.

This must work where torch is absent or broken, and where espeak-ng is.
"""

import platform
from importlib import metadata
from importlib.util import find_spec
from typing import Any

from TTS.errors import SetupError
from TTS.system import nvidia
from TTS.system.processor import processor_name
from TTS.text import espeak

_PACKAGES = "torch triton numpy scipy librosa soundfile phonemizer av onnxruntime transformers"


def describe_install() -> dict[str, Any]:
    driver = nvidia.driver() or nvidia.Driver()
    versions = {name: package_version(name) for name in _PACKAGES.split()}
    return {
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "system_release": platform.release(),
        "processor": processor_name(),
        "packages": {name: version for name, version in versions.items() if version},
        "espeak_ng": _espeak_version(),
        "driver": driver.version or driver.problem,
        "cards": list(driver.cards),
    }


def install_lines(install: dict[str, Any]) -> list[str]:
    packages = ", ".join(f"{name} {version}" for name, version in install["packages"].items())
    cards = f" ({', '.join(install['cards'])})" if install["cards"] else ""
    return [
        f"Python: {install['python']}",
        f"System: {install['system']} {install['system_release']}",
        f"Processor: {install['processor']}",
        f"Packages: {packages}",
        f"espeak-ng: {install['espeak_ng'] or 'not found'}",
        f"NVIDIA driver: {install['driver'] or 'not found'}{cards}",
        f"Device: {_default_device()}",
    ]


def package_version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _espeak_version() -> str | None:
    try:
        _, bundled_data = espeak.locate()
    except SetupError:
        return None
    return f"{espeak.version()} ({'bundled' if bundled_data else 'system'})"


def _default_device() -> str:
    """The device that "auto" takes. If that is not the NVIDIA card, why not."""
    if not find_spec("torch"):
        return "cpu (torch is not installed)"
    try:
        import torch

        from TTS.system.device import choose_device, why_cuda_is_unusable

        device = choose_device("auto")
    except (ImportError, OSError, SetupError) as error:
        return f"none works. {error}"
    if device.type == "cuda":
        return f"cuda ({torch.cuda.get_device_name(device)}, CUDA {torch.version.cuda})"
    reason = why_cuda_is_unusable()
    return f"cpu. {reason}" if reason else "cpu"
