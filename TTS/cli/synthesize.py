"""Speak text with a trained voice."""

import json
import logging
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from TTS.cli.flags import Parser, load_voice, manner
from TTS.data.transcripts.sentence_file import parse_sentences
from TTS.errors import ConfigError
from TTS.files import MAX_TEXT_BYTES, decode_text, read_text, refuse_existing, write_text

if TYPE_CHECKING:
    from TTS.synthesis.speech import Speech

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.flag("text", "the text to speak (default: standard input)")
    parser.flag(
        "text_file", "each non-empty line becomes a wav; - is standard input", metavar="FILE"
    )
    parser.flag(
        "out_path",
        "a .wav file; a folder for --text_file; - streams WAV to standard output",
        required=True,
    )
    parser.flag("plot", "also draw the alignment, as a .png beside the wav", action="store_true")
    parser.flag(
        "subtitles",
        "also write subtitles beside it",
        nargs="?",
        const="srt",
        choices=("srt", "vtt"),
    )
    parser.flag("timings", "also write each word's time, as a .json beside it", action="store_true")
    parser.flag("overwrite", "replace files that exist", action="store_true")
    parser.voice()


def _standard_input() -> str:
    try:
        raw = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_TEXT_BYTES)
    except (OSError, AttributeError):  # it is closed
        raw = b""
    if not raw.strip():
        raise ConfigError("Give --text or --text_file, or pipe text into standard input.")
    return decode_text(raw, "standard input")


def _tasks(args: Namespace) -> list[tuple[str, str, Path]]:
    """(where the text came from, the text, its wav)."""
    out, name = Path(args.out_path), args.text_file
    if args.text and name:
        raise ConfigError("Give either --text or --text_file.")
    if not name:
        is_folder = out.is_dir() or not out.suffix
        if not is_folder and out.suffix.lower() != ".wav":
            raise ConfigError(f"--out_path: {out} would hold WAV audio. End it in .wav.")
        where, text = (
            ("standard input", _standard_input())
            if args.text in (None, "-")
            else ("--text", args.text)
        )
        return [(where, text, out / "speech.wav" if is_folder else out)]
    lines = parse_sentences(_standard_input() if name == "-" else read_text(Path(name)), name)
    digits = max(4, len(str(len(lines))))
    return [
        (f"{name}:{number}", text, out / f"{index:0{digits}d}.wav")
        for index, (number, text) in enumerate(lines, 1)
    ]


def _write(speech: "Speech", path: Path) -> None:
    if path.suffix.lower() == ".wav":
        speech.save(path)
        log.info("%s (%.1f s)", path, len(speech.wave) / speech.sample_rate)
    elif path.suffix == ".png":
        speech.plot(path)
    elif path.suffix == ".json":
        write_text(
            path, json.dumps([w._asdict() for w in speech.words], indent=1, ensure_ascii=False)
        )
    else:
        write_text(path, speech.subtitles(path.suffix[1:]))


def run(args: Namespace) -> None:
    tasks, options, streaming = _tasks(args), manner(args), args.out_path == "-"
    asked = {".png": args.plot, ".json": args.timings, f".{args.subtitles}": args.subtitles}
    files = [[wav, *(wav.with_suffix(end) for end, on in asked.items() if on)] for *_, wav in tasks]
    if streaming and any(asked.values()):
        raise ConfigError(
            "Pictures, subtitles and timings go beside a file. Name it in --out_path."
        )
    if not (args.overwrite or streaming):
        everything = (path for paths in files for path in paths)
        refuse_existing(*everything, remedy="Choose another --out_path, or pass --overwrite.")
    voice, texts = load_voice(args), [text for _, text, _ in tasks]
    voice.require_speakable([(where, text) for where, text, _ in tasks])
    if streaming:
        from TTS.audio.io import stream_wav

        waves = (speech.wave for text in texts for speech in voice.stream(text, **options))
        stream_wav(sys.stdout.buffer, waves, voice.sample_rate)
        return
    for (where, *_), paths, speech in zip(
        tasks, files, voice.speak_each(texts, **options), strict=True
    ):
        for path in paths:
            _write(speech, path)
        if args.no_guards and not speech.stopped:
            log.warning("%s: the voice did not stop by itself, and was cut off.", where)
