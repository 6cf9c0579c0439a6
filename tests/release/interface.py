"""Describes the API, commands and config keys of whichever TTS package is on the path.

interface.json is this script's output with the release on the path. It never changes.
"""

import argparse
import inspect
import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Literal, get_args, get_origin

from TTS.cli.main import build_parser
from TTS.config.load import BLOCKS
from TTS.config.schema import Config

PUBLIC_API = ["TTS.Run", "TTS.Speech", "TTS.TTSError", "TTS.Voice", "TTS.train"]


def parameters(member):
    """Each as `name` or `name=default`, with `*` before those given only by keyword."""
    if not callable(member) or (inspect.isclass(member) and issubclass(member, Exception)):
        return []
    described = []
    for parameter in inspect.signature(member).parameters.values():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in described:
            described.append("*")
        described.append(str(parameter.replace(annotation=parameter.empty)))
    return described


def public_members(kind):
    names = [*vars(kind), *(field.name for field in fields(kind))] if is_dataclass(kind) else []
    return [name for name in names or vars(kind) if not name.startswith("_")]


def python_names():
    described = {}
    for path in PUBLIC_API:
        module, _, name = path.rpartition(".")
        found = getattr(import_module(module), name)
        described[path] = parameters(found)
        for member in public_members(found) if inspect.isclass(found) else []:
            described[f"{path}.{member}"] = parameters(getattr(found, member, None))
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


def config_keys():
    described = {}

    def add(prefix, section):
        for option in fields(section):
            if not prefix and option.name in BLOCKS:
                add(f"{option.name}.", BLOCKS[option.name])
                continue
            kinds = (option.type, *get_args(option.type))
            choices = [c for kind in kinds if get_origin(kind) is Literal for c in get_args(kind)]
            described[prefix + option.name] = {"default": option.default, "choices": choices}

    for section in fields(Config):
        add("audio." if section.name == "audio" else "", getattr(Config(), section.name))
    return json.loads(json.dumps(described))  # tuples become lists, as in the stored file


if __name__ == "__main__":
    parts = {"python": python_names(), "flags": flags(), "config": config_keys()}
    blocks = []
    for part, entries in parts.items():
        lines = (f"  {json.dumps(name)}: {json.dumps(value)}" for name, value in entries.items())
        blocks.append(f'"{part}": {{\n' + ",\n".join(lines) + "\n}")
    print("{\n" + ",\n".join(blocks) + "\n}")
