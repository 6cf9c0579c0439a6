"""Speak text with a trained voice."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from TTS.cli.flags import Parser, load_voice, manner
from TTS.errors import ConfigError, DataError, require_trainer
from TTS.files import MAX_TEXT_BYTES, decode_text, read_text, refuse_existing, write_text
from TTS.synthesis.options import LOUDNESS

if TYPE_CHECKING:
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)


class _Task(NamedTuple):
    """One text to speak, and the audio file that it becomes."""

    source: str  # where the text came from, for messages
    text: str
    audio: Path


def add_flags(parser: Parser) -> None:
    parser.flag("text", "the text or SSML to speak (default: standard input)", type=str)
    parser.flag(
        "text_file", "each non-empty line becomes a wav; - is standard input", metavar="FILE"
    )
    parser.flag(
        "out_path",
        "a .wav, .mp3, .flac, .ogg or .opus file; a folder for --text_file; "
        "- streams WAV to standard output",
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


def run(args: Namespace) -> None:
    options, is_streaming = manner(args), args.out_path == "-"
    asked = {".png": args.plot, ".json": args.timings, f".{args.subtitles}": args.subtitles}
    side_files = [suffix for suffix, is_asked in asked.items() if is_asked]
    if is_streaming and side_files:
        raise ConfigError(
            "Pictures, subtitles and timings go beside a file. Name it in --out_path."
        )
    if args.plot:
        require_trainer("--plot", ["matplotlib"])
    out = Path(args.out_path) if args.text_file else _audio_path(Path(args.out_path))
    piped = _piped_input(args)
    voice = load_voice(args)
    tasks = _tasks(args, piped, out, voice.spec.config.text.phoneme_language)
    texts = [task.text for task in tasks]
    if is_streaming:
        _stream(voice, texts, options)
        return
    if not args.overwrite:
        beside = (task.audio.with_suffix(suffix) for task in tasks for suffix in side_files)
        remedy = "Choose another --out_path, or pass --overwrite."
        refuse_existing(*(task.audio for task in tasks), *beside, remedy=remedy)
    sourced = [(task.source, task.text) for task in tasks]
    voice.require_speakable(sourced, options["ssml"], verbatim=args.verbatim)
    for task, speech in zip(tasks, voice.speak_each(texts, **options), strict=True):
        speech.save(task.audio)
        log.info("%s (%.1f s)", task.audio, len(speech.wave) / speech.sample_rate)
        for suffix in side_files:
            _write_side_file(speech, task.audio.with_suffix(suffix))
        if args.no_guards and not speech.stopped:
            log.warning("%s: the voice did not stop by itself, and was cut off.", task.source)


def _piped_input(args: Namespace) -> bytes | None:
    """Check the flags that give the text, and read standard input if it is to come from there."""
    if args.text and args.text_file:
        raise ConfigError("Give either --text or --text_file.")
    if args.text_file:
        return _standard_input() if args.text_file == "-" else None
    if args.text in (None, "-"):
        return _standard_input()
    _require_flag_text(args.text)
    return None


def _tasks(args: Namespace, piped: bytes | None, out: Path, language: str) -> list[_Task]:
    """The voice's language decides the code page of a text that is not Unicode."""
    if piped is not None:
        source, text = "standard input", decode_text(piped, "standard input", language)
    elif args.text_file:
        source, text = args.text_file, read_text(Path(args.text_file), language=language)
    else:
        source, text = "--text", args.text
    if not args.text_file:
        return [_Task(source, text, out)]
    from TTS.data.transcripts.sentence_file import parse_sentences

    lines = parse_sentences(text, source)
    digits = max(4, len(str(len(lines))))
    return [
        _Task(f"{source}:{number}", sentence, out / f"{index:0{digits}d}.wav")
        for index, (number, sentence) in enumerate(lines, 1)
    ]


def _audio_path(out: Path) -> Path:
    from TTS.synthesis.audio_files import FORMATS

    if out.is_dir() or not out.suffix:
        return out / "speech.wav"
    if out.suffix.lower().removeprefix(".") not in FORMATS:
        endings = ", ".join(f".{kind}" for kind in FORMATS)
        raise ConfigError(f"--out_path: {out} is to hold audio. End it in one of {endings}.")
    return out


def _require_flag_text(text: str) -> None:
    if not text.strip():
        raise ConfigError("--text is empty. Give some words, or leave it out to pipe them in.")
    try:
        text.encode()
    except UnicodeEncodeError as error:  # Python keeps an undecodable byte as a lone surrogate
        byte = ord(text[error.start]) & 0xFF
        raise DataError(
            f"--text: byte 0x{byte:02x} at character {error.start + 1} is not UTF-8. "
            "Set the terminal to UTF-8, or use --text_file."
        ) from None


def _standard_input() -> bytes:
    try:
        raw = b"" if sys.stdin.isatty() else sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
    except (OSError, AttributeError):  # it is closed
        raw = b""
    if len(raw) > MAX_TEXT_BYTES:
        raise DataError(
            f"Standard input is over the limit of {MAX_TEXT_BYTES >> 20} MB. Send it in parts."
        )
    if not raw.strip():
        raise ConfigError("Give --text or --text_file, or pipe text into standard input.")
    return raw


def _stream(voice: "Voice", texts: Iterable[str], options: dict[str, Any]) -> None:
    """Write one WAV of open length to standard output, a sentence at a time."""
    from TTS.audio.io import pcm16
    from TTS.synthesis.audio_files import wav_header

    options = options | {"loudness": options["loudness"] or LOUDNESS}
    header = wav_header(voice.sample_rate)
    for text in texts:
        for speech in voice.stream(text, **options):
            sys.stdout.buffer.write(header + pcm16(speech.wave).tobytes())
            sys.stdout.buffer.flush()
            header = b""


def _write_side_file(speech: "Speech", path: Path) -> None:
    if path.suffix == ".png":
        speech.plot(path)
    elif path.suffix == ".json":
        words = [word._asdict() for word in speech.words]
        write_text(path, json.dumps(words, indent=1, ensure_ascii=False))
    else:
        write_text(path, speech.subtitles(path.suffix.removeprefix(".")))
