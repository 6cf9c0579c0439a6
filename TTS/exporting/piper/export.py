"""Writing NAME.onnx and NAME.onnx.json, and NAME.tokens.txt for sherpa-onnx."""

import json
import logging
from pathlib import Path
from typing import Any

import onnx
import torch

from TTS.checkpoint.format import Checkpoint
from TTS.checkpoint.spec import VoiceSpec
from TTS.exporting.piper.alphabet import FIRST_ID, Alphabet, alphabet_of, uses_espeak
from TTS.exporting.piper.decoding import DecoderLoops
from TTS.exporting.piper.pieces import Pieces
from TTS.exporting.piper.sound import Sound
from TTS.exporting.piper.wiring import OnnxGraph
from TTS.files import atomic_write, refuse_existing, write_text
from TTS.languages import locale_of
from TTS.text import espeak
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.traceable import traceable

log = logging.getLogger(__name__)

_PIPERS_ESPEAK = "1.52"  # the version inside piper-tts 1.8
_EXAMPLE_LENGTH = 20
_SHAPES: dict[str, list[int | str]] = {
    "input": [1, "phonemes"],
    "input_lengths": [1],
    "scales": [3],
    "sid": [1],
    "output": [1, 1, 1, "samples"],
}


def files_of(path: Path) -> list[Path]:
    """The graph, its settings, and its symbols."""
    return [path, Path(f"{path}.json"), path.with_suffix(".tokens.txt")]


def export_piper(checkpoint: Checkpoint, vocoder: SourceFilter, path: Path, *, int8: bool) -> None:
    """Write the graph to `path` and the other files beside it, and warn of what Piper will lose."""
    refuse_existing(*files_of(path))
    spec, (_, settings_path, tokens_path) = checkpoint.spec, files_of(path)
    alphabet = alphabet_of(spec)
    settings = settings_of(spec, alphabet)
    graph = _graph(checkpoint, traceable(vocoder), alphabet, int8=int8)
    onnx.helper.set_model_props(graph, spec.config.credits.given() | _for_sherpa_onnx(settings))
    tokens = [
        f"{symbol} {ids[0]}\n"
        for symbol, ids in alphabet.id_map.items()
        if len(ids) == 1 and (symbol == " " or not symbol.isspace())
    ]
    with atomic_write(path) as file:
        file.write(graph.SerializeToString())
        write_text(settings_path, json.dumps(settings, indent=1, ensure_ascii=False))
        write_text(tokens_path, "".join(tokens))
    for loss in _losses(spec):
        log.warning("%s", loss)


def _graph(
    checkpoint: Checkpoint, vocoder: SourceFilter, alphabet: Alphabet, *, int8: bool
) -> onnx.ModelProto:
    spec, model = checkpoint.spec, checkpoint.speaking_model().requires_grad_(False)
    pieces, sound = Pieces(spec, alphabet), Sound(spec, vocoder.speak)
    letter = FIRST_ID + next(n for n, symbol in enumerate(spec.symbols) if symbol.isalpha())
    inputs = {
        "input": torch.full((1, _EXAMPLE_LENGTH), letter),
        "input_lengths": torch.tensor([_EXAMPLE_LENGTH]),
        "scales": torch.ones(3),
    }
    if len(spec.speakers) > 1:
        graph = OnnxGraph(inputs | {"sid": torch.tensor([0])})
        graph.run(lambda sid: {"speaker": sid.clone()})
    else:  # Piper then gives no `sid`
        graph = OnnxGraph(inputs)
        graph.run(lambda input_lengths: {"speaker": 0 * input_lengths})
    graph.run(pieces.start)
    graph.run(sound.start)
    with graph.loop(while_true="has_more", carried=["rest", "opening", "wave"]) as piece:
        piece.run(pieces.next_piece)
        DecoderLoops(model, spec, checkpoint.r, pieces.most_tokens).add_to(piece, int8=int8)
        piece.run(sound.vocode, vocoder)
        piece.run(sound.append)
    graph.run(lambda wave: {"output": wave[None, None, None]})
    return graph.finished("output", _SHAPES)


def settings_of(spec: VoiceSpec, alphabet: Alphabet) -> dict[str, Any]:
    """What NAME.onnx.json holds."""
    text, audio = spec.config.text, spec.config.audio
    language = text.phoneme_language
    speakers = spec.speakers if len(spec.speakers) > 1 else ()
    return {
        "audio": {"sample_rate": audio.sample_rate},
        "hop_length": audio.hop_length,
        "espeak": {"voice": espeak.voice_name(language) if uses_espeak(text) else language},
        "language": {"code": locale_of(language)},
        "phoneme_map": {},  # Sonata, the add-on for NVDA, requires it
        "phoneme_type": "espeak" if uses_espeak(text) else "text",
        "inference": {"noise_scale": 0.0, "length_scale": 1.0, "noise_w": 0.0},
        "num_speakers": max(1, len(speakers)),
        "speaker_id_map": {name: number for number, name in enumerate(speakers)},
        "num_symbols": FIRST_ID + len(alphabet.symbols),
        "phoneme_id_map": alphabet.id_map,
        "credits": spec.config.credits.given(),
    }


def _for_sherpa_onnx(settings: dict[str, Any]) -> dict[str, str]:
    """It reads its settings from the graph."""
    return {
        "model_type": "vits",
        "comment": "piper",
        "language": settings["language"]["code"],
        "voice": settings["espeak"]["voice"],
        "has_espeak": "1",
        "n_speakers": str(settings["num_speakers"]),
        "sample_rate": str(settings["audio"]["sample_rate"]),
    }


def _losses(spec: VoiceSpec) -> list[str]:
    """Where the voice will be given other symbols in Piper than it learned from."""
    text, version, losses = spec.config.text, spec.espeak_version, []
    if not text.use_phonemes:
        losses.append(
            "This voice reads characters, and Piper writes nothing out for such a voice. It skips "
            "digits and signs, so spell out numbers and abbreviations in the text."
        )
    elif text.phoneme_input:
        losses.append("This voice has phoneme_input, so give Piper its text in IPA too.")
    elif text.phoneme_format != "piper":
        losses.append(
            'This voice was trained without "phoneme_format": "piper". Piper joins hyphenated '
            "words and keeps fewer marks, so those may sound less natural there."
        )
    if version and not version.startswith(_PIPERS_ESPEAK):
        losses.append(
            f"This voice was trained with espeak-ng {version}. Piper has {_PIPERS_ESPEAK}, which "
            "may pronounce some words otherwise."
        )
    if spec.lexicon:
        losses.append("This voice holds a lexicon. Piper reads the text itself, and lacks it.")
    if spec.config.model.use_gst:
        losses.append("Piper cannot choose a style, so the voice always has its usual one there.")
    return losses
