"""Speak text with a trained voice, or with the base voice."""

import json
import logging
import sys
from argparse import Namespace
from collections.abc import Iterable
from importlib.util import find_spec
from itertools import chain, count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from TTS.cli.flags import Parser, load_voice, manner
from TTS.errors import ConfigError, DataError, SetupError, require_trainer
from TTS.files import MAX_TEXT_BYTES, decode_text, read_text, refuse_existing, write_text
from TTS.synthesis.options import LOUDNESS, SpeakOptions

if TYPE_CHECKING:
    from TTS.synthesis.speech import Speech
    from TTS.synthesis.voice import Voice

log = logging.getLogger(__name__)

_LONGEST_IN_MEMORY = 5000  # characters, or about five minutes; more is written as it is spoken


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
        "document",
        "a whole text, Markdown file or EPUB becomes one file; - is standard input",
        metavar="FILE",
    )
    parser.flag(
        "out_path",
        "a .wav, .mp3, .flac, .ogg or .opus file; for --document also .m4b, with chapters; "
        "a folder for --text_file; - streams WAV to standard output "
        "(default: a new speech.wav here)",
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
    parser.voice(required=False)


def run(args: Namespace) -> None:
    if args.out_path is None:
        args.out_path = _unused_name("" if args.text_file else ".wav")
    options, is_streaming = manner(args), args.out_path == "-"
    asked = {".png": args.plot, ".json": args.timings, f".{args.subtitles}": args.subtitles}
    side_files = [suffix for suffix, is_asked in asked.items() if is_asked]
    if is_streaming and side_files:
        raise ConfigError(
            "Pictures, subtitles and timings go beside a file. Name it in --out_path."
        )
    if args.document:
        _speak_document(args, SpeakOptions(**options), side_files)
        return
    if args.plot:
        require_trainer("--plot", ["matplotlib"])
    out = _folder_for_lines(args) if args.text_file else _audio_path(Path(args.out_path))
    piped = _piped_input(args)
    voice = load_voice(args)
    tasks = _tasks(args, piped, out, voice.spec.config.text.phoneme_language)
    texts = [task.text for task in tasks]
    if is_streaming:
        _stream(voice, tasks, options)
        return
    if not args.overwrite:
        beside = (task.audio.with_suffix(suffix) for task in tasks for suffix in side_files)
        _require_new(*(task.audio for task in tasks), *beside)
    sourced = [(task.source, task.text) for task in tasks]
    voice.require_speakable(sourced, options["ssml"], verbatim=args.verbatim)
    if not (args.text_file or args.plot or args.no_guards) and len(texts[0]) > _LONGEST_IN_MEMORY:
        from TTS.documents.run import Destination, speak_long_text

        files = Destination(out, [out.with_suffix(each) for each in side_files], args.overwrite)
        speak_long_text(voice, texts[0], tasks[0].source, SpeakOptions(**options), files)
        return
    for task, speech in zip(tasks, voice.speak_each(texts, **options), strict=True):
        speech.save(task.audio)
        log.info("%s (%.1f s)", task.audio, len(speech.wave) / speech.sample_rate)
        for suffix in side_files:
            _write_side_file(speech, task.audio.with_suffix(suffix))
        if args.no_guards and not speech.stopped:
            log.warning("%s: the voice did not stop by itself, and was cut off.", task.source)


def _unused_name(suffix: str) -> str:
    names = chain([f"speech{suffix}"], (f"speech-{number}{suffix}" for number in count(2)))
    return next(name for name in names if not Path(name).exists())


def _speak_document(args: Namespace, options: SpeakOptions, side_files: list[str]) -> None:
    from TTS.documents.opening import open_document, parse_document
    from TTS.documents.run import Destination, speak_document

    for flag in ("text", "text_file", "plot", "no_guards", "ssml"):
        if getattr(args, flag) not in (None, False):
            raise ConfigError(f"--{flag} does not go with --document. Leave one of them out.")
    source, destination = Path(args.document), None
    if args.out_path != "-":
        out = _audio_path(Path(args.out_path), is_document=True)
        beside = [out.with_suffix(suffix) for suffix in side_files]
        for path in (out, *beside):
            if path.exists() and source.exists() and path.samefile(source):
                raise ConfigError(f"{path} is the document itself. Choose another --out_path.")
        if not args.overwrite:
            _require_new(out, *beside)
        destination = Destination(out, beside, args.overwrite)
    piped = _standard_input() if args.document == "-" else None
    voice = load_voice(args)
    language = voice.spec.config.text.phoneme_language
    verbatim = options.verbatim or voice.tokenizer.takes_raw_text
    if piped is None:
        document = open_document(source, language, verbatim=verbatim)
    else:
        document = parse_document(piped, "standard input", language, verbatim=verbatim)
    speak_document(voice, document, options, destination)


def _require_new(*paths: Path) -> None:
    refuse_existing(*paths, remedy="Choose another --out_path, or pass --overwrite.")


def _folder_for_lines(args: Namespace) -> Path:
    from TTS.synthesis.audio_files import format_of

    out = Path(args.out_path)
    names_audio = out.suffix.lower() == f".{format_of(out)}" and not out.is_dir()
    if names_audio or args.text_file.lower().endswith(".epub"):
        raise ConfigError(
            "--text_file makes a folder, with a WAV for each line. To read a whole text or book "
            "into one file, give it to --document instead."
        )
    return out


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


def _audio_path(out: Path, *, is_document: bool = False) -> Path:
    from TTS.synthesis.audio_files import AUDIOBOOK_FORMATS, FORMATS

    if out.is_dir() or not out.suffix:
        return out / "speech.wav"
    kind = out.suffix.lower().removeprefix(".")
    if kind not in FORMATS and not (is_document and kind in AUDIOBOOK_FORMATS):
        endings = ", ".join(f".{each}" for each in FORMATS)
        raise ConfigError(
            f"--out_path: {out} is to hold audio. End it in one of {endings}, "
            "or with --document in .m4b or .m4a."
        )
    if kind in AUDIOBOOK_FORMATS and not find_spec("av"):
        raise SetupError(f".{kind} needs PyAV. Choose .mp3 or .opus, or run: pip install av")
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
        raise ConfigError(
            "Give --text, --text_file or --document, or pipe text into standard input."
        )
    return raw


def _stream(voice: "Voice", tasks: Iterable[_Task], options: dict[str, Any]) -> None:
    """Write one WAV of open length to standard output, a sentence at a time."""
    from TTS.audio.io import pcm16
    from TTS.synthesis.audio_files import wav_header
    from TTS.text.espeak import UnreadableText

    options = options | {"loudness": options["loudness"] or LOUDNESS}
    header = wav_header(voice.sample_rate)
    for task in tasks:
        try:
            for speech in voice.stream(task.text, **options):
                sys.stdout.buffer.write(header + pcm16(speech.wave).tobytes())
                sys.stdout.buffer.flush()
                header = b""
        except UnreadableText as error:
            raise UnreadableText(f"{task.source}: {error}") from None


def _write_side_file(speech: "Speech", path: Path) -> None:
    if path.suffix == ".png":
        speech.plot(path)
    elif path.suffix == ".json":
        words = [word._asdict() for word in speech.words]
        write_text(path, json.dumps(words, indent=1, ensure_ascii=False))
    else:
        write_text(path, speech.subtitles(path.suffix.removeprefix(".")))
