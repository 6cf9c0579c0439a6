"""SubRip and WebVTT, in which the spoken text never turns into markup."""

import html
import unicodedata
from collections.abc import Iterable

from TTS.errors import ConfigError
from TTS.synthesis.cues import Caption, in_lines

# SubRip has no escapes. Players take <i>, {\an8} and \N for markup, so look-alikes stand in.
_SRT_LOOK_ALIKES = str.maketrans("<>{}\\", "‹›｛｝＼")


def format_subtitles(captions: Iterable[Caption], kind: str, first_number: int = 1) -> str:
    """A file, or with a later `first_number` the cues that follow in one."""
    if kind not in ("srt", "vtt"):
        raise ConfigError(f'Subtitles are "srt" or "vtt", not {kind!r}.')
    blocks = ["WEBVTT\n"] if kind == "vtt" else []
    if first_number > 1:
        blocks = [""]
    for number, (text, start, end) in enumerate(captions, first_number):
        times = f"{_clock(start, kind)} --> {_clock(end, kind)}"
        blocks.append(f"{number}\n{times}\n{_as_plain_text(text, kind)}\n")
    return "\n".join(blocks)


def _clock(time: float, kind: str) -> str:
    seconds, milliseconds = divmod(round(1000 * time), 1000)
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    mark = "," if kind == "srt" else "."
    return f"{hours:02d}:{minutes:02d}:{seconds:02d}{mark}{milliseconds:03d}"


def _as_plain_text(text: str, kind: str) -> str:
    without_controls = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    line = " ".join(without_controls.split())
    lines = "\n".join(in_lines(line) or [line])
    return html.escape(lines, quote=False) if kind == "vtt" else lines.translate(_SRT_LOOK_ALIKES)
