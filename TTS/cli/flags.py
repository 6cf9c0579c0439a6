"""Flags that several commands share."""

import argparse
import json
from typing import TYPE_CHECKING, Any, NoReturn

from TTS.errors import ConfigError
from TTS.synthesis.options import LOUDNESS, LOUDNESSES, PAUSE, PITCHES, SPEEDS, SpeakOptions, Style

if TYPE_CHECKING:
    from TTS.synthesis.voice import Voice

# These flags are named as in `SpeakOptions`.
DELIVERY = ("speaker", "speed", "pitch", "loudness", "pause", "seed", "verbatim")


class Parser(argparse.ArgumentParser):
    """The parser of every command, with the groups of flags that several of them add."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **options)

    def flag(self, name: str, help: str, **options: Any) -> None:
        """`--a_b`, also spelt `--a-b`. An empty string means unset."""
        if "action" not in options:
            options.setdefault("type", _text if options.get("required") else lambda v: v or None)
            options.setdefault(
                "metavar", None if "choices" in options else name.split("_")[-1].upper()
            )
        spellings = dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}"))
        self.add_argument(*spellings, help=help, **options)

    def overrides(self) -> None:
        self.flag(
            "set",
            "change a config key; VALUE is JSON or a bare string",
            action="append",
            default=[],
            metavar="KEY=VALUE",
        )

    def voice(self, *, required: bool = True) -> None:
        """Add the flags that `load_voice` and `manner` read."""
        base = ", or base" if required else " (default: the base voice)"
        help = f"a checkpoint, a run folder for its newest, an export{base}"
        self.flag("model_path", help, required=required, type=_text)
        self.loading()
        self.delivery()
        self.flag("style", 'with use_gst: a recording, or weights of tokens as {"0": 0.3}')
        self.flag(
            "no_guards", "no splitting, window or retry: the model as it is", action="store_true"
        )
        self.flag("ssml", "the text is SSML, even without <speak> around it", action="store_true")

    def loading(self) -> None:
        """Add the flags that `load_voice` reads, but for the model's path."""
        self.flag("config_path", "the config of a Mozilla TTS checkpoint")
        self.flag(
            "vocoder_path",
            "another vocoder's file, or griffin_lim (default: the voice's own, if it has one)",
        )
        self.flag("vocoder_config_path", "its config (default: config.json beside it)")
        self.flag("lexicon", "lines of `word = respelling` or `word = /phonemes/`", metavar="FILE")
        self.device()
        self.overrides()

    def delivery(self) -> None:
        """Add a flag for each name in `DELIVERY`."""
        self.flag("speaker", "the speaker's name, for a voice that has several")
        self.flag("speed", f"from {SPEEDS}", type=float, default=1.0, metavar="FACTOR")
        self.flag("pitch", f"from {PITCHES}", type=float, default=0.0, metavar="SEMITONES")
        self.flag(
            "loudness",
            f"from {LOUDNESSES} (default: {LOUDNESS}, but the file of a --text or --text_file "
            "has its peak at full scale)",
            type=float,
            metavar="LUFS",
        )
        self.flag(
            "pause", "seconds between sentences", type=float, default=PAUSE, metavar="SECONDS"
        )
        self.flag("seed", "decides prenet dropout, where it stays on", type=int, default=0)
        self.verbatim()

    def verbatim(self) -> None:
        self.flag(
            "verbatim",
            "also speak a chat answer's reasoning, code, formulas, emoji and citation marks",
            action="store_true",
        )

    def device(self) -> None:
        choices = ("auto", "cpu", "cuda", "mps")
        self.flag("device", "where to compute", choices=choices, default="auto")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def _text(value: str) -> str:
    if not value:
        raise argparse.ArgumentTypeError("must not be empty")
    return value


def load_voice(args: argparse.Namespace, path: str | None = None) -> "Voice":
    """Open the voice at `path`, or at --model_path, or else the base voice, as the flags ask."""
    from TTS.config.load import parse_overrides
    from TTS.synthesis.voice import Voice

    names = ("config_path", "vocoder_path", "vocoder_config_path", "lexicon", "device")
    given = {name: getattr(args, name) for name in names}
    return Voice.load(path or args.model_path, overrides=parse_overrides(args.set), **given)


def manner(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `Voice.speak`, checked before any voice is loaded."""
    options = {name: getattr(args, name) for name in DELIVERY}
    options |= {"style": parse_style(args.style), "guards": not args.no_guards}
    options |= {"ssml": args.ssml or None}
    SpeakOptions(**options)
    return options


def parse_style(value: str | None) -> Style:
    """A --style value is weights of tokens as JSON, or else the path of a recording."""
    if not value or not value.lstrip().startswith("{"):
        return value
    try:
        return json.loads(value)
    except ValueError:
        raise ConfigError("""--style: write weights as JSON, such as '{"0": 0.3}'.""") from None
