"""Commands that are printed for the user to paste, in the quotes that their shell takes."""

import re
import shlex
import sys

_PLAIN_ON_WINDOWS = re.compile(r"[\w+=:./\\-]+")
_BACKSLASHES_BEFORE_A_QUOTE = re.compile(r'\\+(?="|\Z)')


def command_line(*words: object) -> str:
    quote = _quoted_for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _quoted_for_windows(word: str) -> str:
    """Double quotes, doubled inside a word, are the one form that cmd.exe and PowerShell share.

    `subprocess.list2cmdline` quotes for neither: it leaves `&` and brackets bare. No shared form
    keeps cmd.exe from expanding `%NAME%`, or PowerShell from expanding `$name`.
    """
    if _PLAIN_ON_WINDOWS.fullmatch(word):
        return word
    escaped = _BACKSLASHES_BEFORE_A_QUOTE.sub(r"\g<0>\g<0>", word).replace('"', '""')
    return f'"{escaped}"'
