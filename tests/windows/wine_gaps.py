"""Makes Python do without what Wine 8 lacks. `setup` has every interpreter there import this."""

import _winapi
import ctypes
import errno
import os

del _winapi.CopyFile2  # Calling it would end the process. `shutil` has another way.

# In a new process group, such as a rank's, Windows ignores only Ctrl-C. Wine 8 ignores every event.
ctypes.WinDLL("kernel32").SetConsoleCtrlHandler(None, False)


def _refuse_symlink(*_arguments, **_options):
    """Wine 8 reports success and makes no link. Windows refuses an ordinary user."""
    raise OSError(errno.EINVAL, "A required privilege is not held by the client")


os.symlink = _refuse_symlink
