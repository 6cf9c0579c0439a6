"""Serve voices to Home Assistant, chat front ends, other programs and a web page."""

import logging
import os
import re
from argparse import Namespace
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from TTS import base_voice, console
from TTS.cli.flags import DELIVERY, Parser, load_voice, parse_style
from TTS.errors import ConfigError, SetupError, missing_extra
from TTS.synthesis.options import SpeakOptions, Style

if TYPE_CHECKING:
    from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)

_KEY_VARIABLE = "TTS_API_KEY"
_PACKAGES = ("fastapi", "python_multipart", "uvicorn", "wyoming")
_NAMED = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)


def add_flags(parser: Parser) -> None:
    parser.flag(
        "model_path",
        "checkpoints, run folders or exports; NAME=PATH chooses the name that clients see "
        "(default: the base voice)",
        type=str,
        nargs="+",
        action="extend",
        metavar="VOICE",
    )
    parser.flag("host", "to listen on (default: 127.0.0.1); 0.0.0.0 is the whole network")
    parser.flag("port", "of the page and the HTTP APIs (default: 5002)", type=int, default=5002)
    parser.flag("wyoming_port", "also speak Wyoming; Home Assistant expects 10200", type=int)
    parser.flag("wyoming_host", "the address for Wyoming (default: --host)")
    parser.flag(
        "zeroconf", "announce Wyoming, so that Home Assistant finds it", action="store_true"
    )
    parser.flag("api_key", f"HTTP clients must send this (default: ${_KEY_VARIABLE})", type=str)
    parser.flag(
        "allow_origin",
        "a site whose pages may call the server, such as http://localhost:8000",
        action="append",
        default=[],
        metavar="URL",
    )
    parser.flag("max_characters", "in one text (default: 4096)", type=int, default=4096)
    parser.flag("max_queue", "requests at once for a voice (default: 32)", type=int, default=32)
    parser.flag(
        "style",
        'with use_gst: a style that requests may name: a recording, or {"0": 0.3}',
        action="append",
        default=[],
        metavar="NAME=STYLE",
    )
    parser.delivery()
    parser.loading()


def run(args: Namespace) -> None:
    defaults = SpeakOptions(**{name: getattr(args, name) for name in DELIVERY})
    base = f"{base_voice.NAME}={base_voice.for_speaking(args.device)}"
    paths = _voice_paths(args.model_path or [base])
    styles, api_key = _styles(args.style), _api_key(args)
    if args.max_characters < 1 or args.max_queue < 1:
        raise ConfigError("--max_characters and --max_queue must be 1 or more.")
    if (args.wyoming_host or args.zeroconf) and args.wyoming_port is None:
        raise ConfigError("--wyoming_host and --zeroconf need --wyoming_port.")
    if not all(map(find_spec, _PACKAGES)):
        raise missing_extra("tts serve", "serve")
    if args.zeroconf and not find_spec("zeroconf"):
        raise SetupError("--zeroconf needs one more package. Run: pip install zeroconf")
    from TTS.server.access import Access
    from TTS.server.limits import Limits
    from TTS.server.run import Server, is_loopback, listen
    from TTS.server.service import SpeechService

    limits, host = Limits(args.max_characters, args.max_queue), args.host or "127.0.0.1"
    with ExitStack() as listeners:
        http, wyoming = listeners.enter_context(listen(host, args.port, limits, "--port")), None
        if args.wyoming_port is not None:
            if api_key and not is_loopback(http) and not args.wyoming_host:
                raise ConfigError(
                    "Wyoming has no keys, so it would let everyone past the API key. "
                    "Say where it is to listen all the same, with --wyoming_host."
                )
            address = args.wyoming_host or host, args.wyoming_port
            wyoming = listeners.enter_context(listen(*address, limits, "--wyoming_port"))
            if args.zeroconf and is_loopback(wyoming):
                raise ConfigError(
                    "--zeroconf would announce an address that only this computer can reach. "
                    "Add --wyoming_host 0.0.0.0."
                )
        if not (api_key or is_loopback(http)):
            log.warning("Anyone who can reach %s can use the voices. See --api_key.", host)
        voices = {name: load_voice(args, path) for name, path in paths.items()}
        _require_usable(voices, defaults.speaker, styles)
        for name, voice in voices.items():
            _warm_up(voice)
            log.info("Loaded the voice %s from %s.", name, paths[name])
        access = Access(api_key, is_loopback(http), tuple(args.allow_origin))
        service = SpeechService(voices, limits, defaults, styles)
        Server(service, access, http, wyoming, zeroconf=args.zeroconf).run()


def _voice_paths(values: list[str]) -> dict[str, str]:
    """Each voice's path, by its name. By default that is its folder's or file's name."""
    paths: dict[str, str] = {}
    for value in values:
        if not value:
            raise ConfigError("--model_path must not be empty.")
        if (named := _NAMED.fullmatch(value)) and not Path(value).exists():
            name, path = named.groups()
        else:
            place = Path(os.path.abspath(value))
            stem = place.name if place.is_dir() else place.stem.removesuffix(".pth")
            name, path = "-".join(stem.split()), value  # MaryTTS's list is split at spaces
        if name in paths:
            raise ConfigError(f"Two voices are called {name!r}. Name each, as in NAME={path}.")
        paths[name] = path
    return paths


def _styles(values: list[str]) -> dict[str, Style]:
    styles: dict[str, Style] = {}
    for value in values:
        named = _NAMED.fullmatch(value)
        if named is None or named[1] in styles:
            raise ConfigError(f"--style {value}: give each its own name, as in calm=calm.wav.")
        styles[named[1]] = parse_style(named[2])
    return styles


def _api_key(args: Namespace) -> str | None:
    """An empty key is refused: an unset shell variable must not leave the server open."""
    key = os.environ.get(_KEY_VARIABLE) if args.api_key is None else args.api_key
    if key is not None and not re.fullmatch(r"[!-~]+", key):
        raise ConfigError(
            f"The API key (--api_key or {_KEY_VARIABLE}) is empty, or has characters that a "
            "header cannot carry. Use ASCII letters, digits and signs, with no spaces."
        )
    return key


def _require_usable(
    voices: dict[str, "Voice"], speaker: str | None, styles: dict[str, Style]
) -> None:
    speakers = [name for voice in voices.values() for name in voice.speakers]
    if speaker is not None and speaker not in speakers:
        known = ", ".join(speakers) or "none"
        raise ConfigError(f"--speaker: no voice has {speaker!r}. Their speakers are: {known}.")
    styled = [voice for voice in voices.values() if voice.has_styles]
    if styles and not styled:
        raise ConfigError("--style: no voice was trained with use_gst. Leave it out.")
    for voice in styled:
        for style in styles.values():
            voice.style_vector(style)


def _warm_up(voice: "Voice") -> None:
    """Speak once, so that the first client does not wait for what loads on first use."""
    with console.level(logging.ERROR):
        list(voice.stream("Hello, 1.", speaker=next(iter(voice.speakers), None)))
