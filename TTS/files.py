"""Atomic writes, and decoding text files the way people save them."""

import errno
import json
import logging
import os
import re
import shutil
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from TTS.errors import DataError
from TTS.languages import codes_of

log = logging.getLogger(__name__)

MAX_TEXT_BYTES = 256 * 2**20
PARTIAL_SUFFIX = ".partial"

# Windows' codes for denied access, a sharing violation and a lock violation. It gives the first
# both for a file that is open elsewhere and for one that is read-only.
_HELD_FILE_ERRORS = (5, 32, 33)
_HELD_FILE_SECONDS, _SECONDS_BETWEEN_TRIES = 5.0, 0.05

_UNICODE_FORMS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")


class EncodingError(DataError):
    """A file's bytes are not text in any encoding that suits its language."""


def _once_released(change: Callable[[], object]) -> None:
    """Windows refuses to move or delete an open file, and a virus scanner opens each new one."""
    give_up = time.monotonic() + _HELD_FILE_SECONDS
    while True:
        try:
            change()
            return
        except OSError as error:
            may_be_held = getattr(error, "winerror", None) in _HELD_FILE_ERRORS
            if not may_be_held or time.monotonic() > give_up:
                raise
        time.sleep(_SECONDS_BETWEEN_TRIES)


def move(source: Path, target: Path) -> None:
    """Rename, over any file at `target`. It waits a few seconds for one that is held open."""
    _once_released(lambda: source.replace(target))


def delete(path: Path) -> None:
    """Delete a file if it is there. It waits a few seconds for one that is held open."""
    _once_released(lambda: path.unlink(missing_ok=True))


def is_disk_full(error: BaseException | None) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def remedy_for(error: BaseException | None) -> str:
    """What the user can do about a file that could not be read, written, moved or deleted."""
    if is_disk_full(error):
        return "Free some space."
    # `open` reports a held file with no Windows code.
    if os.name == "nt" and isinstance(error, PermissionError):
        return "Close any program that has it open, and check that it is not read-only."
    return "Check the path and its disk."


@contextmanager
def atomic_write(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Write under a temporary name, then rename: `path` is either as it was or complete.

    `durable` also survives a power cut. Caches turn it off, since they can be rebuilt.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}")
    try:
        with partial.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        move(partial, path)
    finally:
        with suppress(OSError):  # It must not hide why the write failed.
            delete(partial)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def nameless_file(folder: Path) -> IO[bytes]:
    """An unbuffered file, which the system removes however the process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    # On Windows, `tempfile` tries two billion names in a folder that refuses them all.
    trial = folder / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
    trial.touch()
    delete(trial)
    return tempfile.TemporaryFile(buffering=0, dir=folder)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8"))


def refuse_existing(*paths: Path, remedy: str = "Choose another name, or remove it first.") -> None:
    for path in paths:
        if path.exists():
            raise DataError(f"{path} already exists. {remedy}")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Fill a temporary folder, which becomes `path` once it is complete."""
    if not path.is_dir() or any(path.iterdir()):
        refuse_existing(path)
    home = path if path.is_dir() else path.parent  # an empty folder may be another disk
    partial = home / f".{uuid.uuid4().hex}{PARTIAL_SUFFIX}"
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.is_dir():
            for child in partial.iterdir():
                move(child, path / child.name)
        else:
            move(partial, path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def decode_text(
    raw: bytes, name: object, language: str | None = None, warn: Callable[[str], None] = log.warning
) -> str:
    """Decode Unicode, or the Windows code page of `language`. Lines end in line feeds."""
    import chardet

    page = codes_of(language or "").code_page
    # chardet takes DOS's end-of-file mark for binary data, and an accented letter at the very end
    # for half a UTF-8 character. In the bytes twice over, that letter is no longer at the end.
    sample = 2 * raw.replace(b"\x1a", b"\n")
    found = chardet.detect(
        sample,
        include_encodings=[*_UNICODE_FORMS, page],
        no_match_encoding=page,
        max_bytes=len(sample) + 1,  # by default it sees only the first 200 kB
        compat_names=False,
    )
    encoding = found["encoding"] or "utf-8"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise EncodingError(
            f"{name}:{line}: byte 0x{error.object[error.start]:02x} is not valid "
            f"{encoding.upper()}, and the file's encoding cannot be told. Save it as UTF-8."
        ) from None
    text = re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a")
    if encoding == page and (letter := _NOT_ASCII.search(text)):
        line = text.count("\n", 0, letter.start()) + 1
        excerpt = text[max(0, letter.start() - 15) : letter.start() + 15]
        warn(
            f"{name}:{line} is not UTF-8, so the file was read as {page}: {excerpt!r}. If that "
            "is wrong, save it as UTF-8."
        )
    return text


def read_text(
    path: Path,
    *,
    max_bytes: int = MAX_TEXT_BYTES,
    language: str | None = None,
    warn: Callable[[str], None] = log.warning,
) -> str:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            raw = b"" if too_large else file.read(max_bytes + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(raw) > max_bytes:
        raise DataError(f"{path} is over the limit of {max_bytes >> 20} MB. Is it the right file?")
    return decode_text(raw, path, language, warn)


def read_json(path: Path, *, max_bytes: int = MAX_TEXT_BYTES) -> dict[str, Any]:
    try:
        values = json.loads(read_text(path, max_bytes=max_bytes))
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON ({error}). Correct it.") from None
    if not isinstance(values, dict):
        raise DataError(f"{path} must hold one JSON object. Is it the right file?")
    return values


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The non-empty lines, trimmed, each with its number in the file."""
    stripped = (line.strip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(stripped, 1) if line]


@contextmanager
def claimed_folder(folder: Path, work_name: str, command: str) -> Iterator[None]:
    """Keep other writers out of a folder that is new, empty or marked by its `work_name` folder.

    If the block writes nothing, as when its input is refused, no trace is left.
    """
    from filelock import FileLock, Timeout  # The install that only speaks does without it.

    work, is_new = folder / work_name, not folder.exists()
    if not is_new and not work.is_dir() and (not folder.is_dir() or any(folder.iterdir())):
        raise DataError(
            f"{folder} exists, and `{command}` did not make it. Choose a new or empty folder."
        )
    work.mkdir(parents=True, exist_ok=True)
    lock_file = work / "lock"
    try:
        lock = FileLock(lock_file).acquire(timeout=2)  # a killed writer may still be leaving
    except Timeout:
        raise DataError(f"Another `{command}` is writing {folder}. Wait for it to end.") from None
    try:
        with lock:
            yield
    finally:
        if list(folder.iterdir()) == [work] and set(work.iterdir()) <= {lock_file}:
            lock_file.unlink(missing_ok=True)
            work.rmdir()
            if is_new:
                folder.rmdir()
