"""Leaving out the asides that span paragraphs. The voice leaves out those that lie within one."""

import logging

from TTS.documents.blocks import Document
from TTS.text.aside_blocks import reasoning_spans
from TTS.text.left_out import LeftOut

log = logging.getLogger(__name__)


def without_reasoning(text: str, name: str) -> str:
    """Its line breaks stay, so that later messages name the right lines."""
    left_out, pieces, done = LeftOut(), [], 0
    for start, end in reasoning_spans(text):
        left_out.add("reasoning", " ".join(text[start:end].split()))
        pieces += [text[done:start], "\n" * text.count("\n", start, end) or " "]
        done = end
    _report(left_out, name)
    return "".join([*pieces, text[done:]])


def leave_out_code(document: Document) -> None:
    """A listing keeps its place without its text, since a chapter may begin with it."""
    left_out = LeftOut()
    for index, block in enumerate(document.blocks):
        if block.kind == "code":
            left_out.add("code", " ".join(block.text.split()))
            document.blocks[index] = block._replace(text="")
    _report(left_out, document.name)


def _report(left_out: LeftOut, name: str) -> None:
    for warning in left_out.warnings():
        log.warning("%s: %s", name, warning)
