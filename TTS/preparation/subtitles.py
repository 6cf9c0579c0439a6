"""The spoken lines of SRT and WebVTT, and who says them."""

import html
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import regex

_TIME = regex.compile(r"\s*(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)\s*-->")
_TAG = regex.compile(r"</?(?:[biucv]|font|lang|ruby|rt|\d+:\d+)\b[^<>]*>|\{\\[^{}]*\}")
_VOICE_TAG = regex.compile(r"<v(?:\.\S+)?\s+([^<>]+)>")
_NEW_TURN = regex.compile(r"^(?:[-–]|>>)\s*(?!\d)")
_LABEL = regex.compile(r"^(?:\[([^\[\]]{1,40})\]|(\p{Lu}[\p{Lu}\d_ .]{1,40})):(?:\s|$)")
_NAME = regex.compile(r"^(\p{Lu}[\w.'’-]*(?: [\p{Lu}\d][\w.'’-]*){0,3}):\s")
_TURNS_OF_A_NAME = 3  # with fewer, "Note: " or "Remember: " is likelier to have been said
_SOUNDS = regex.compile(r"\[[^\[\]]*\]|^\([^()]*\)$|\([\p{Lu} ]+\)|[♪♫]")


class Cue(NamedTuple):
    seconds: float
    text: str
    speaker: str | None  # a label holds until the next one


def read_cues(text: str) -> list[Cue]:
    """Rolling captions show a line twice, and it counts once."""
    lines = list(_timed_lines(text))
    names = Counter(name[1] for _, line in lines if (name := _NAME.match(_shown(line))))
    cues: list[Cue] = []
    speaker = None
    for seconds, line in lines:
        shown = _shown(line)
        if voice := _VOICE_TAG.search(line):
            speaker = html.unescape(voice[1]).strip()
        elif label := _LABEL.match(shown):
            speaker, shown = (label[1] or label[2]).strip(), shown[label.end() :]
        elif (name := _NAME.match(shown)) and names[name[1]] >= _TURNS_OF_A_NAME:
            speaker, shown = name[1], shown[name.end() :]
        spoken = " ".join(_SOUNDS.sub(" ", shown).split())
        if spoken and not (cues and (cues[-1].text, cues[-1].speaker) == (spoken, speaker)):
            cues.append(Cue(seconds, spoken, speaker))
    return cues


def _shown(line: str) -> str:
    return _NEW_TURN.sub("", html.unescape(_TAG.sub("", line)).strip())


def _timed_lines(text: str) -> Iterator[tuple[float, str]]:
    seconds, lines = None, text.split("\n")
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if time := _TIME.match(line):
            hours, minutes, rest = int(time[1] or 0), int(time[2]), time[3].replace(",", ".")
            seconds = 3600 * hours + 60 * minutes + float(rest)
        elif not line:
            seconds = None
        elif seconds is not None and not (line.strip().isdecimal() and _TIME.match(following)):
            yield seconds, line
