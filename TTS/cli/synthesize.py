"""Speak text with a trained voice."""

import logging
from argparse import Namespace
from pathlib import Path

from TTS.cli.flags import Parser
from TTS.errors import ConfigError, DataError
from TTS.files import numbered_lines, read_text, refuse_existing

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.voice()
    parser.flag("text", "the text to speak")
    parser.flag("text_file", "a file: each non-empty line becomes a wav", metavar="FILE")
    parser.flag("out_path", "a .wav file for --text, a folder for --text_file", required=True)
    parser.flag("plot", "also draw each alignment, as a .png beside its wav", action="store_true")
    parser.flag("overwrite", "replace files that exist", action="store_true")
    parser.overrides()


def _tasks(args: Namespace) -> list[tuple[str, str, Path]]:
    """(where the text came from, the text, its wav)."""
    out = Path(args.out_path)
    if bool(args.text) == bool(args.text_file):
        raise ConfigError("Give either --text or --text_file.")
    if args.text:
        is_folder = out.is_dir() or not out.suffix
        if not is_folder and out.suffix.lower() != ".wav":
            raise ConfigError(f"--out_path: {out} would hold WAV audio. End it in .wav.")
        return [("--text", args.text, out / "speech.wav" if is_folder else out)]
    lines = numbered_lines(read_text(Path(args.text_file)))
    if not lines:
        raise DataError(f"{args.text_file} has no text. Write one sentence per line.")
    digits = max(4, len(str(len(lines))))
    return [
        (f"{args.text_file}:{number}", text, out / f"{index:0{digits}d}.wav")
        for index, (number, text) in enumerate(lines, 1)
    ]


def run(args: Namespace) -> None:
    tasks = _tasks(args)
    if not args.overwrite:
        wavs = [path for _, _, path in tasks]
        pictures = [path.with_suffix(".png") for path in wavs if args.plot]
        refuse_existing(*wavs, *pictures, remedy="Choose another --out_path, or pass --overwrite.")
    from TTS.config.load import parse_overrides
    from TTS.synthesis.voice import Voice

    voice = Voice.load(args.model_path, device=args.device, overrides=parse_overrides(args.set))
    voice.require_speakable([(where, text) for where, text, _ in tasks])
    spoken = voice.speak_each([text for _, text, _ in tasks], speaker=args.speaker, seed=args.seed)
    for (where, text, path), speech in zip(tasks, spoken, strict=True):
        speech.save(path)
        if args.plot:
            from TTS.synthesis.pictures import save_alignment

            save_alignment(path.with_suffix(".png"), speech.alignment, text, voice.step_seconds)
        if not speech.stopped:
            log.warning("%s: the voice did not stop by itself, and was cut off.", where)
        log.info("%s (%.1f s)", path, len(speech.wave) / speech.sample_rate)
