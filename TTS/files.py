"""Atomic writes, and decoding text files the way people save them."""

import codecs
import json
import logging
import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from TTS.errors import DataError

log = logging.getLogger(__name__)

MAX_TEXT_BYTES = 256 * 2**20
PARTIAL_SUFFIX = ".partial"

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_WRITTEN_IN_CP1252 = "af ca da de en es eu fi fr ga gd id is it ms nb nl pt sv sw".split()
# Bytes that speak against it: UTF-8, letters of another alphabet, or signs inside words.
_NOT_CP1252 = re.compile(
    rb"[\xc2\xc3][\x80-\xbf]|\xe2\x80|[\xc0-\xff]{4}|[\x00\x81\x8d\x8f\x90\x9d]"
    rb"|[a-z][\x82-\x84\x86-\x8b\x98\x99\x9b\xa1-\xac\xaf\xb1-\xb3\xb5\xb6\xb8-\xbf][a-z]"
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
                child.rename(path / child.name)
        else:
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _is_cp1252(raw: bytes, language: str | None) -> bool:
    """A file does not say its code page, so this holds only if nothing speaks against it."""
    western = language is None or language.split("-")[0] in _WRITTEN_IN_CP1252
    return western and not _NOT_CP1252.search(raw)


def decode_text(raw: bytes, name: object, language: str | None = None) -> str:
    """Decode UTF-8, what a byte-order mark names, or cp1252, with line feeds to end lines."""
    encoding = next((encoding for bom, encoding in _BOMS if raw.startswith(bom)), "utf-8")
    head = raw[:200]
    if encoding == "utf-8" and head.count(0) > len(head) // 4:  # UTF-16 without its mark
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = raw.decode(encoding)
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        if encoding != "utf-8" or not _is_cp1252(raw, language):
            raise DataError(
                f"{name}:{line}: byte 0x{error.object[error.start]:02x} is not valid "
                f"{encoding.upper()}, and the file's encoding cannot be told. Save it as UTF-8."
            ) from None
        text = raw.decode("cp1252")
        log.warning(
            "%s:%d is not UTF-8, so the file was read as cp1252: %r. If that is wrong, save it "
            "as UTF-8.",
            *(name, line, text[max(0, error.start - 15) : error.start + 15]),
        )
    return re.sub(r"\r+\n|\r", "\n", text).replace("\ufeff", "").rstrip("\x1a")


def read_text(path: Path, *, max_bytes: int = MAX_TEXT_BYTES, language: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > max_bytes
            raw = b"" if too_large else file.read(max_bytes + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if too_large or len(raw) > max_bytes:
        raise DataError(f"{path} is over the limit of {max_bytes >> 20} MB. Is it the right file?")
    return decode_text(raw, path, language)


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
