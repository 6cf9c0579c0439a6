"""Flags that several commands share."""

import argparse
import json
from typing import TYPE_CHECKING, Any, NoReturn

from TTS.errors import ConfigError

if TYPE_CHECKING:
    from TTS.synthesis.voice import Voice


class Parser(argparse.ArgumentParser):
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

    def voice(self) -> None:
        """What `load_voice` and `manner` read."""
        self.flag(
            "model_path", "a checkpoint, a run folder for its newest, or an export", required=True
        )
        self.flag("config_path", "the config of a Mozilla TTS checkpoint")
        self.flag("vocoder_path", "a HiFi-GAN generator or an ONNX vocoder (default: Griffin-Lim)")
        self.flag("vocoder_config_path", "its config (default: config.json beside it)")
        self.flag("lexicon", "lines of `word = respelling` or `word = /phonemes/`", metavar="FILE")
        self.flag("style", 'with use_gst: a recording, or weights of tokens as {"0": 0.3}')
        self.flag("pause", "seconds between sentences", type=float, default=0.3, metavar="SECONDS")
        self.flag(
            "no_guards", "no splitting, window or retry: the model as it is", action="store_true"
        )
        self.flag("speaker", "the speaker's name, for a voice that has several")
        self.flag("seed", "decides prenet dropout, where it stays on", type=int, default=0)
        self.device()
        self.overrides()

    def device(self) -> None:
        self.flag("device", "where to compute", choices=("auto", "cpu", "cuda"), default="auto")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def _text(value: str) -> str:
    if not value:
        raise argparse.ArgumentTypeError("must not be empty")
    return value


def load_voice(args: argparse.Namespace) -> "Voice":
    from TTS.config.load import parse_overrides
    from TTS.synthesis.voice import Voice

    names = ("config_path", "vocoder_path", "vocoder_config_path", "lexicon", "device")
    given = {name: getattr(args, name) for name in names}
    return Voice.load(args.model_path, overrides=parse_overrides(args.set), **given)


def manner(args: argparse.Namespace) -> dict[str, Any]:
    """The keyword arguments of `Voice.speak`."""
    style = args.style
    if style and style.lstrip().startswith("{"):
        try:
            style = json.loads(style)
        except ValueError:
            raise ConfigError("""--style: write weights as JSON, such as '{"0": 0.3}'.""") from None
    given = {name: getattr(args, name) for name in ("speaker", "seed", "pause")}
    return given | {"style": style, "guards": not args.no_guards}
