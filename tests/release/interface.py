"""Describes the API, commands, config keys and routes of whichever TTS package is on the path.

Each COMMIT.json here is this script's output with that release on the path. It never changes.
"""

import argparse
import inspect
import json
import sys
from dataclasses import fields
from pathlib import Path
from typing import Literal, get_args, get_origin

import TTS
from TTS.cli.main import build_parser
from TTS.config.load import BLOCKS
from TTS.config.schema import Config
from TTS.config.vocoder_schema import VocoderRunConfig

# What a release's docs name, with the members that they describe. All else is private.
DOCUMENTED = {
    "Run": "path checkpoints metrics voice",
    "Speech": (
        "wave sample_rate text stopped warnings words alignment wav_bytes save plot subtitles"
    ),
    "TTSError": "",
    "Voice": "load speakers speak speak_each stream",
    "train": "",
}
CALLED_BY_USERS = ("Run", "train")  # A `Voice` comes from `load`, and a `Speech` from a voice.


def parameters(member):
    """Each as `name` or `name=default`, with `*` before those given only by keyword."""
    if not callable(member):
        return []
    described = []
    for parameter in inspect.signature(member).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in described:
            described.append("*")
        described.append(str(parameter.replace(annotation=parameter.empty)))
    return described


def python_names():
    described = {}
    for name, members in DOCUMENTED.items():
        found = getattr(TTS, name)
        described[f"TTS.{name}"] = parameters(found) if name in CALLED_BY_USERS else []
        present = [*dir(found), *getattr(found, "__dataclass_fields__", ())]
        for member in members.split():
            if member in present:
                described[f"TTS.{name}.{member}"] = parameters(getattr(found, member, None))
    return described


def flags():
    """By command and spelling, such as `train --config-path`."""
    actions = build_parser()._actions
    (commands,) = (each for each in actions if isinstance(each, argparse._SubParsersAction))
    return {
        f"{command} {spelling}": {
            "default": action.default,
            "required": action.required,
            "takes_value": action.nargs != 0,
            "choices": list(action.choices or ()),
        }
        for command, parser in commands.choices.items()
        for action in parser._actions
        for spelling in action.option_strings or [action.dest]
        if action.dest != "help"
    }


def config_keys(config):
    described = {}

    def add(prefix, section):
        for option in fields(section):
            if not prefix and option.name in BLOCKS:
                add(f"{option.name}.", BLOCKS[option.name])
                continue
            kinds = (option.type, *get_args(option.type))
            choices = [c for kind in kinds if get_origin(kind) is Literal for c in get_args(kind)]
            described[prefix + option.name] = {"default": option.default, "choices": choices}

    for section in fields(config):
        is_block = section.name in ("audio", "vocoder")
        add(f"{section.name}." if is_block else "", getattr(config, section.name))
    return json.loads(json.dumps(described))  # tuples become lists, as in the stored file


def routes(openapi):
    """The fields of each route, such as `GET /api/tts`, from a server's /openapi.json."""
    described = {}
    for path, methods in openapi["paths"].items():
        for method, route in methods.items():
            names = {parameter["name"] for parameter in route.get("parameters", [])}
            for body in route.get("requestBody", {}).get("content", {}).values():
                names |= body["schema"].get("properties", {}).keys()
            described[f"{method.upper()} {path}"] = sorted(names)
    return described


if __name__ == "__main__":  # Its argument is a file with the /openapi.json of `tts serve`.
    parts = {
        "python": python_names(),
        "flags": flags(),
        "config": config_keys(Config()),
        "vocoder config": config_keys(VocoderRunConfig()),
        "routes": routes(json.loads(Path(sys.argv[1]).read_bytes())),
    }
    blocks = []
    for part, entries in parts.items():
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
        blocks.append(f'"{part}": {{\n' + ",\n".join(lines) + "\n}")
    print("{\n" + ",\n".join(blocks) + "\n}")
