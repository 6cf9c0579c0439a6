"""Starting a module of this very package in another Python."""

from pathlib import Path

_PACKAGE_PARENT = Path(__file__).parents[2]
# The current folder stands in `sys.path` as an empty string. It goes before anything is imported.
_RUN_MODULE = (
    "import sys; sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]; "
    "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)


def module_arguments(module: str) -> list[str]:
    """What to give Python in place of `-m module`.

    With `-m`, the current folder comes first, and it may hold another `TTS`, such as a clone of
    Mozilla's. Python 3.10 has no switch against that.
    """
    return ["-c", _RUN_MODULE, str(_PACKAGE_PARENT), module]
