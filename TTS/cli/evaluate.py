"""Measure how well a speech recogniser understands a voice."""

import json
import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from TTS.cli.flags import Parser, load_voice, manner
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.errors import ConfigError

log = logging.getLogger(__name__)


def add_flags(parser: Parser) -> None:
    parser.voice()
    parser.flag("text_file", "sentences or id|text rows (default: the run's held-out clips)")
    parser.flag("recognizer", "a CTC or Whisper model's name or folder", metavar="NAME")
    parser.flag("floor", "also score the held-out recordings and their copies", action="store_true")
    parser.flag("json", "print the result as JSON", action="store_true")


def run(args: Namespace) -> None:
    texts = read_sentences(Path(args.text_file)) if args.text_file else None
    from TTS.evaluation.recognizer import Recognizer

    voice = load_voice(args)
    config, clips = voice.spec.config, []
    if args.floor or texts is None:
        from TTS.data.corpus import read_corpus

        clips = [clip.entry for clip in read_corpus(config).eval] if config.data.datasets else []
        if not clips:
            raise ConfigError("This run has no held-out clips. Give --text_file, without --floor.")
    texts = texts or [clip.text for clip in clips]
    voice.require_speakable([(args.text_file or "held-out clips", text) for text in texts])
    language = config.text.phoneme_language
    recognizer = Recognizer(language, args.recognizer or config.evaluation.recognizer)
    from TTS.evaluation.intelligibility import score_recordings, score_voice

    result = score_voice(voice, texts, recognizer, **manner(args))
    if args.floor:
        files, transcripts = [clip.audio for clip in clips], [clip.text for clip in clips]
        result["floor"] = score_recordings(files, transcripts, config.audio, language, recognizer)
    if args.json:
        print(json.dumps(result, indent=1))
    else:
        log.info("\n".join(_summary(result)))


def _summary(result: dict[str, Any]) -> list[str]:
    def rates(scores: dict[str, Any]) -> str:
        return f"CER {scores['cer']:.1%}, WER {scores['wer']:.1%}"

    sentences = result["sentences"]
    lines = [
        f"{len(sentences)} sentences, heard by {result['recognizer']}: {rates(result)}",
        f"Stopped by themselves: {result['stop_rate']:.0%}. "
        f"With a skip: {result['skips']}. With a repeat: {result['repeats']}.",
    ]
    if floor := result.get("floor"):
        lines.append(
            f"Floor, on {floor['clips']} held-out recordings: {rates(floor['recordings'])}"
        )
        lines.append(f"Their Griffin-Lim copies: {rates(floor['griffin_lim'])}")
    lines.append("Worst sentences:")
    for sentence in sorted(sentences, key=lambda s: -s["cer"])[:5]:
        lines += [
            f"  {sentence['cer']:4.0%}  {sentence['text']}",
            f"  heard {sentence['heard'].lower()}",
        ]
    return lines
