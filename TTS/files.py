"""Atomic writes, and decoding text files the way people save them."""

import codecs
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from TTS.errors import DataError

MAX_TEXT_BYTES = 256 * 2**20
PARTIAL_SUFFIX = ".partial"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    if durable and os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode("utf-8"))


def refuse_existing(*paths: Path, remedy: str = "Choose another name, or remove it first.") -> None:
    for path in paths:
        if path.exists():
            raise DataError(f"{path} already exists. {remedy}")


def decode_text(raw: bytes, name: object, *, fallback: str | None = None) -> str:
    """Decode UTF-8, or what a byte-order mark names, and make every line end in a line feed.

    Other bytes do not say which code page they are in, so they are refused unless the file's
    format defines one (`fallback`).
    """
    encoding = next((encoding for bom, encoding in _BOMS if raw.startswith(bom)), "utf-8")
    head = raw[:200]
    if encoding == "utf-8" and head.count(0) > len(head) // 4:  # UTF-16 without its mark
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        if fallback is None:
            line = raw.count(b"\n", 0, error.start) + 1
            raise DataError(
                f"{name}:{line}: byte 0x{error.object[error.start]:02x} is not valid "
                f"{encoding.upper()}; the file may be in a Windows code page such as cp1252. "
                "Save it as UTF-8."
            ) from None
        text = raw.decode(fallback)
    return re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a")


def read_text(path: Path, *, max_bytes: int = MAX_TEXT_BYTES, fallback: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            raw = b"" if too_large else file.read(max_bytes + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(raw) > max_bytes:
        raise DataError(f"{path} is over the limit of {max_bytes >> 20} MB. Is it the right file?")
    return decode_text(raw, path, fallback=fallback)


def numbered_lines(text: str) -> list[tuple[int, str]]:
    """The non-empty lines, trimmed, each with its number in the file."""
    stripped = (line.strip() for line in text.split("\n"))
    return [(number, line) for number, line in enumerate(stripped, 1) if line]


def read_sentences(path: Path) -> list[str]:
    """One sentence per non-empty line. Of `id|text` and `id|text|normalised`, the last text."""
    sentences = [
        next((cell.strip() for cell in reversed(line.split("|")[1:3]) if cell.strip()), line)
        if re.match(r"[\w./\\-]+\s*\|", line)
        else line
        for _, line in numbered_lines(read_text(path))
    ]
    if not sentences:
        raise DataError(f"{path} has no sentences. Write one per line.")
    return sentences
