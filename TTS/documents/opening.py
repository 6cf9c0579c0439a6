"""Opening a document with the reader that its name or its first bytes ask for."""

import logging
import re
from pathlib import Path

from TTS.documents.asides import leave_out_code, without_reasoning
from TTS.documents.blocks import Document, with_chapters_at_headings
from TTS.documents.epub import read_epub
from TTS.documents.html import read_page
from TTS.documents.markdown import read_markdown
from TTS.documents.plain_text import read_plain_text
from TTS.errors import DataError, counted
from TTS.files import decode_text

log = logging.getLogger(__name__)

MAX_DOCUMENT_BYTES = 16 * 2**20  # five times "War and Peace"

_MARKDOWN, _HTML = (".md", ".markdown", ".mdown", ".mkd"), (".html", ".htm", ".xhtml")
_OTHER_FORMATS = ".acsm .azw .azw3 .doc .docx .fb2 .kfx .mobi .odt .pages .pdf .rtf".split()
_ZIP_START, _OTHER_STARTS = b"PK\x03\x04", (b"%PDF-", b"{\\rtf")
_CONVERT = "Convert it to plain text, Markdown or EPUB."
_FENCE = re.compile(r"^ *(?:```|(?:\$\$|\\\[) *$)", re.MULTILINE)  # of code, or of a formula
# The last two part lines and paragraphs in Word's texts and in Unicode.
_ODD_LINE_ENDS = str.maketrans("\f\x85\v\u2028\u2029", "  \n\n\n")


def open_document(path: Path, language: str, *, verbatim: bool = False) -> Document:
    """The voice's language decides the code page of a text that is not Unicode."""
    suffix = path.suffix.lower()
    if path.is_dir():
        remedy = "Export the book as one EPUB file." if suffix == ".epub" else "Name one file."
        raise DataError(f"{path} is a folder. {remedy}")
    if suffix in _OTHER_FORMATS:
        raise DataError(f"{path}: {suffix} files cannot be read. {_CONVERT}")
    try:
        with path.open("rb") as file:
            raw = file.read(MAX_DOCUMENT_BYTES + 1)
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if suffix == ".epub" or (raw.startswith(_ZIP_START) and path.is_file()):
        document = _finished(read_epub(path, language), verbatim)
    else:
        document = parse_document(raw, str(path), language, verbatim=verbatim)
    document.title = document.title or path.stem
    return document


def parse_document(raw: bytes, name: str, language: str, *, verbatim: bool = False) -> Document:
    """Plain text, Markdown or HTML, from a file of this name."""
    if raw.startswith(_ZIP_START):
        raise DataError(f"{name} is an archive. If it is an EPUB, give --document its path.")
    if len(raw) > MAX_DOCUMENT_BYTES:
        raise DataError(f"{name} is over the limit of {MAX_DOCUMENT_BYTES >> 20} MB. Split it.")
    if raw.startswith(_OTHER_STARTS) or "\0" in (text := decode_text(raw, name, language)):
        raise DataError(f"{name} is not a text file. {_CONVERT}")
    text, suffix = text.translate(_ODD_LINE_ENDS), Path(name).suffix.lower()
    if not verbatim:
        text = without_reasoning(text, name)
    if suffix in _HTML:
        document = Document(name)
        document.blocks = with_chapters_at_headings(read_page(text, name, document.left_out).blocks)
    elif suffix in _MARKDOWN:
        document = read_markdown(text, name)
    elif _FENCE.search(text):
        log.info("%s has fenced code or formulas, so it is read as Markdown.", name)
        document = read_markdown(text, name)
    else:
        document = read_plain_text(text, name)
    return _finished(document, verbatim)


def _finished(document: Document, verbatim: bool) -> Document:
    """Say what is left out, and refuse a document of which nothing remains."""
    if not verbatim:
        leave_out_code(document)
    name = document.name
    left_out = ", ".join(counted(count, what) for what, count in document.left_out.items())
    if not any(block.text for block in document.blocks):
        holds = f", only {left_out}" if left_out else ""
        raise DataError(f"{name} has no text to speak{holds}. Is it the right file?")
    if left_out:
        log.info("%s: left out %s.", name, left_out)
    return document
