"""The blocks of an EPUB, with a chapter for each entry of its table of contents."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import epubx

from TTS.documents.blocks import Block, Document, with_chapters_at_headings
from TTS.documents.html import read_page
from TTS.errors import DataError
from TTS.files import decode_text
from TTS.languages import base_code

log = logging.getLogger(__name__)

MAX_FILES = 20_000
MAX_UNPACKED_BYTES = 2**30
MAX_PAGE_BYTES = 32 * 2**20  # for all the pages together, and for any one file that may be parsed

_MEDIA = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".mp3", ".mp4", ".m4a", ".ttf", ".otf")
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # the only ones that the standard allows
_ENCRYPTED_FLAG = 1
_ENCRYPTION, _RIGHTS = "META-INF/encryption.xml", ("META-INF/rights.xml", "rights.xml")
_ENCRYPTED_FILE = re.compile(r"""\bURI\s*=\s*["']([^"'<>]+)""")
_MARKUP_START = re.compile(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(?:<|$)")  # after any byte order mark
_CHUNK_BYTES = 2**20
_TITLE_WORDS = 8


def read_epub(path: Path, language: str) -> Document:
    try:
        sizes = _checked_sizes(path)
        with epubx.open_book(path) as book:
            _require_pages(book, sizes, path)
            _warn_of_another_language(book.metadata.language, language, path)
            return _document(book, path, language)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise DataError(f"{path} is damaged, or no EPUB ({error}). Get it again.") from None
    except (epubx.EpubError, ValueError, RecursionError) as error:
        raise DataError(f"{path} cannot be read as an EPUB ({error}). Export it again.") from None


def _checked_sizes(path: Path) -> dict[str, int]:
    """The size of each file in the archive, once it is known to be true and within the limits."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        sizes = {member.filename: member.file_size for member in members}
        if len(members) > MAX_FILES:
            raise DataError(f"{path} holds over {MAX_FILES:,} files, the limit. Split the book.")
        _require_within(sum(m.file_size for m in members), MAX_UNPACKED_BYTES, f"{path} unpacks")
        for name, size in sizes.items():
            if not name.lower().endswith(_MEDIA):
                _require_within(size, MAX_PAGE_BYTES, f"{path}: {name!r} unpacks")
        for member in members:
            if member.flag_bits & _ENCRYPTED_FLAG:
                raise DataError(f"{path} is locked with a password. Use a copy without one.")
            if member.compress_type not in _PACKINGS or not _has_its_stated_size(archive, member):
                raise zipfile.BadZipFile(f"{member.filename!r} is not packed as it should be")
    return sizes


def _has_its_stated_size(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bool:
    """When zipfile reads a file whole, it unpacks all there is before it heeds the stated size."""
    stated, found = member.file_size, 0
    member.file_size += 1
    with archive.open(member) as file:
        while chunk := file.read(_CHUNK_BYTES):
            found += len(chunk)
    return found == stated


def _require_within(size: int, limit: int, subject: str) -> None:
    if size > limit:
        raise DataError(
            f"{subject} to {size / 2**20:,.1f} MB, and the limit is {limit >> 20:,} MB. "
            "Split the book."
        )


def _require_pages(book: epubx.Book, sizes: dict[str, int], path: Path) -> None:
    pages_size = sum(sizes.get(page, 0) for page in book.spine)
    _require_within(pages_size, MAX_PAGE_BYTES, f"The pages of {path} unpack")
    if missing := [page for page in book.spine if page not in sizes]:
        raise DataError(f"{path} lacks its page {missing[0]!r}. Get it again.")
    if _has_drm(book):
        raise DataError(
            f"{path} is protected by DRM, so its text is encrypted. Use a copy without DRM."
        )


def _has_drm(book: epubx.Book) -> bool:
    """Books without DRM also list scrambled fonts, and may keep a file of rights.

    The library's own verdict refuses the latter, and parses whole pages in search of scans.
    """
    if book.has(_ENCRYPTION):
        listed = _ENCRYPTED_FILE.findall(book.member(_ENCRYPTION).decode(errors="replace"))
        if {unquote(name).lstrip("/") for name in listed}.intersection(book.spine):
            return True
    has_rights = book.has(_ENCRYPTION) or any(map(book.has, _RIGHTS))
    pages = (page for page in book.chapters if not _is_picture(page))
    return has_rights and not all(_MARKUP_START.match(book.member(page.href)) for page in pages)


def _is_picture(page: epubx.Chapter) -> bool:
    return (page.media_type or "").startswith("image/")


def _warn_of_another_language(stated: str | None, language: str, path: Path) -> None:
    """Only codes of two letters are compared, since a language may have several of three."""
    codes = {base_code((stated or "").replace("_", "-")), base_code(language)}
    if len(codes) > 1 and all(len(code) == 2 for code in codes):
        log.warning("%s gives its language as %r, and the voice speaks %s.", path, stated, language)


def _document(book: epubx.Book, path: Path, language: str) -> Document:
    authors = [person.name for person in book.metadata.creators if person.role == "aut"]
    document = Document(str(path), title=book.metadata.title or "", author=", ".join(authors))
    blocks = document.blocks
    starts: dict[tuple[str, str | None], int] = {}  # the first block of each page and anchor
    for chapter in book.chapters:
        href, name = chapter.href, f"{path}, {chapter.href}"
        if (href, None) in starts:
            continue
        starts[href, None] = len(blocks)
        if _is_picture(chapter):
            document.left_out["picture"] += 1
            continue
        page = read_page(decode_text(book.member(href), name, language), name, document.left_out)
        starts |= {(href, anchor): len(blocks) + index for anchor, index in page.anchors.items()}
        blocks += page.blocks
    page_starts = [start for (_, anchor), start in starts.items() if anchor is None]
    titles = _titles(book.toc, starts)
    if len(titles) < 2 and any(block.kind == "heading" for block in blocks):
        document.blocks = with_chapters_at_headings(blocks)
    else:
        _mark_chapters(blocks, titles or _first_words(blocks, page_starts))
    return document


def _titles(
    entries: Iterable[epubx.TocNode], starts: dict[tuple[str, str | None], int]
) -> dict[int, str]:
    """The title of each block that the contents point at.

    Where two entries meet, the later one holds, as the other has no words: it may be the cover.
    """
    titles = {}
    for entry in _flattened(entries):
        href = entry.href or ""
        start = starts.get((href, entry.anchor), starts.get((href, None)))
        # For a book with no contents, the library lists the names of its files.
        if start is None or entry.label in ("", PurePosixPath(href).name):
            continue
        # An entry whose anchor is missing must not take the place of its page's own.
        if (href, entry.anchor) in starts or start not in titles:
            titles[start] = entry.label
    return titles


def _flattened(entries: Iterable[epubx.TocNode]) -> Iterator[epubx.TocNode]:
    for entry in entries:
        yield entry
        yield from _flattened(entry.children)


def _first_words(blocks: list[Block], starts: list[int]) -> dict[int, str]:
    return {
        start: " ".join(blocks[start].text.split()[:_TITLE_WORDS])
        for start in starts
        if start < len(blocks)
    }


def _mark_chapters(blocks: list[Block], titles: dict[int, str]) -> None:
    for start, title in titles.items():
        if start < len(blocks):
            blocks[start] = blocks[start]._replace(chapter=title)
