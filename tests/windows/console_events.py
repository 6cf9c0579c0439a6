"""Gives a child process the events of a Windows console, with no keyboard or window.

`GenerateConsoleCtrlEvent` cannot close a console, and would reach the tests' own process too.
"""

import ctypes
from contextlib import suppress

import psutil

CTRL_C, CTRL_BREAK, CLOSE = 0, 1, 2
_PROCESS_ALL_ACCESS = 0x1FFFFF
_MOST_MILLISECONDS = 120_000
_WITH_OWN_CONSOLES = {"TTS.data.worker_main", "TTS.text.espeak_main"}


def send(process, event):
    """Do as Windows does to all on a console: run their handlers, and after CLOSE end them."""
    from ctypes.wintypes import HANDLE, LPVOID

    kernel = ctypes.WinDLL("kernel32", use_last_error=True)
    kernel.OpenProcess.restype = kernel.CreateRemoteThread.restype = HANDLE
    # kernel32.dll lies at the same address in every process.
    run_handlers = ctypes.cast(kernel.CtrlRoutine, LPVOID)
    for member in _sharing_the_console(process):
        target = HANDLE(kernel.OpenProcess(_PROCESS_ALL_ACCESS, False, member.pid))
        thread = kernel.CreateRemoteThread(target, None, None, run_handlers, LPVOID(event), 0, None)
        if event == CLOSE:
            kernel.WaitForSingleObject(HANDLE(thread), _MOST_MILLISECONDS)
            kernel.TerminateProcess(target, 1)
        kernel.CloseHandle(HANDLE(thread))
        kernel.CloseHandle(target)


def _sharing_the_console(process):
    """The youngest comes first."""
    first = psutil.Process(process.pid)
    members = []
    for member in [first, *first.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            words = member.cmdline()
            if words[0].endswith("python.exe") and _WITH_OWN_CONSOLES.isdisjoint(words):
                members.insert(0, member)
    return members
