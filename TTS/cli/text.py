"""Show each stage by which a text becomes the model's tokens."""

import json
import logging
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from TTS.cli.flags import Parser
from TTS.errors import ConfigError

if TYPE_CHECKING:
    from TTS.checkpoint.spec import VoiceSpec
    from TTS.config.schema import Config
    from TTS.synthesis.tokenizer import Tokenizer, Utterance
    from TTS.text.symbols import SymbolTable

log = logging.getLogger(__name__)

_USUAL_LONGEST_TEXT = 150  # characters; a voice takes this from its own transcripts
_SOURCES = {"rule": "rule", "words": "lexicon", "phonemes": "given phonemes"}


class _Untrained(NamedTuple):
    """Stands in for a voice's spec where there is only a config."""

    config: "Config"
    table: "SymbolTable"
    longest_text: int
    lexicon: tuple[tuple[str, str], ...] = ()
    unlearned_marks: str = ""
    questions: int = 0


def add_flags(parser: Parser) -> None:
    parser.flag("text", "the text to follow through the stages", required=True)
    parser.flag("model_path", "a checkpoint, a run folder or an export, whose settings are used")
    parser.flag("config_path", "a config, in place of a voice or with a Mozilla TTS checkpoint")
    parser.flag("lexicon", "lines of `word = respelling` or `word = /phonemes/`", metavar="FILE")
    parser.flag("json", "print the stages as JSON", action="store_true")
    parser.verbatim()
    parser.overrides()


def run(args: Namespace) -> None:
    from TTS.synthesis.tokenizer import Tokenizer
    from TTS.text.lexicon import Lexicon

    if any("\ud800" <= character <= "\udfff" for character in args.text):
        raise ConfigError("--text is not valid UTF-8. Set your terminal or script to UTF-8.")
    lexicon, spec = Lexicon.read(args.lexicon), _spec(args)
    tokenizer = Tokenizer(spec, lexicon.over(dict(spec.lexicon)))
    plain, left_out, spoken = _read(args, tokenizer, spec.config)
    sentences = [[_stages(tokenizer, utterance) for utterance in each] for each in spoken]
    if args.json:
        result = {"text": args.text, "without_markup": plain, "sentences": sentences}
        print(json.dumps(result | {"left_out": left_out}, indent=1))
        return
    rows = [_row("Text", args.text), _row("Without markup", plain)]
    for number, utterances in enumerate(sentences, 1):
        for part, stages in enumerate(utterances, 1):
            rows += [
                "",
                f"Sentence {number}" + f", part {part}" * (len(utterances) > 1),
                *_rows(stages),
            ]
    rows += [
        "",
        "To mend a word, give --lexicon a file with `word = respelling` or `word = /IPA/`.",
    ]
    log.info("%s", "\n".join(rows))


def _read(
    args: Namespace, tokenizer: "Tokenizer", config: "Config"
) -> tuple[str, list[str], list[list["Utterance"]]]:
    """The text without its markup, the warnings of what it loses, and each sentence's parts."""
    from TTS.synthesis.options import SpeakOptions
    from TTS.synthesis.segments import segments_by_sentence
    from TTS.synthesis.ssml import is_ssml

    if is_ssml(args.text):
        segments = segments_by_sentence(args.text, tokenizer, config.text, SpeakOptions())
        spoken = [[each.utterance for each in sentence if each.utterance] for sentence in segments]
        plain = " ".join(utterance.text for sentence in spoken for utterance in sentence)
        return plain, [], list(filter(None, spoken))
    words, left_out = tokenizer.without_asides(args.text, verbatim=args.verbatim)
    for warning in left_out:
        log.warning("%s", warning)
    return tokenizer.without_markup(words), left_out, list(tokenizer.sentences(words))


def _spec(args: Namespace) -> "VoiceSpec | _Untrained":
    from TTS.config.load import load_config, parse_overrides
    from TTS.text.frontend import split_symbols, transcribe
    from TTS.text.symbols import SymbolTable

    overrides = parse_overrides(args.set)
    if args.model_path:
        from TTS.synthesis.loading import open_engine

        path = Path(args.model_path)
        return open_engine(path, args.config_path, overrides, "cpu", own_vocoder=False).spec
    if not args.config_path:
        raise ConfigError("Give --model_path or --config_path, for the language and the symbols.")
    config = load_config(args.config_path, overrides)
    # Training adds whatever symbols its transcripts need, so the same is done for this text.
    needed = split_symbols(transcribe(args.text, config.text))
    longest = max(_USUAL_LONGEST_TEXT, config.data.joined_characters)
    return _Untrained(config, SymbolTable.default(config.text).extended(needed), longest)


def _stages(tokenizer: "Tokenizer", utterance: "Utterance") -> dict[str, Any]:
    return {
        "written": utterance.text,
        "changes": [
            {"written": span.written, "spoken": span.spoken.strip(), "by": _SOURCES[span.kind]}
            for span in utterance.reading.spans
            if span.kind in _SOURCES
        ],
        "spoken": " ".join(utterance.reading.spoken.split()),
        "symbols": "".join(utterance.symbols),
        "words": [
            {"written": word, "symbols": "".join(utterance.symbols[start:end])}
            for word, start, end in tokenizer.word_symbols(utterance)
        ],
        "tokens": utterance.tokens,
        "rises": utterance.rises,
        "missing": list(utterance.missing),
        "doubts": list(utterance.doubts),
    }


def _rows(stages: dict[str, Any]) -> list[str]:
    """Doubts and missing symbols are left out, since the tokenizer has warned of them."""
    changes = ("{written} -> {spoken} ({by})".format(**change) for change in stages["changes"])
    words = ("{written} /{symbols}/".format(**word) for word in stages["words"])
    return [
        _row("  Written", stages["written"]),
        *(_row("", change) for change in changes),
        _row("  Written out", stages["spoken"]),
        _row("  Symbols", stages["symbols"]),
        _row("  By word", "  ".join(words)),
        _row("  Tokens", " ".join(map(str, stages["tokens"]))),
        *[_row("  Tune", "rises, as a yes/no question")] * stages["rises"],
    ]


def _row(label: str, value: str) -> str:
    return f"{label:<16}{' '.join(value.splitlines())}"
