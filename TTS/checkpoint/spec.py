"""What gives a model's weights their meaning. Needs no torch, so that exports can use it."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from TTS.audio.normalization import Normalizer, Statistics
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.errors import CheckpointError
from TTS.text.symbols import SymbolTable

if TYPE_CHECKING:
    from TTS.model.tacotron2 import Tacotron2

CARD = "voice.json"  # the file that holds the spec in an ONNX export
_PLAIN = ("espeak_version", "longest_text", "frames_per_token", "speaker_dim")
_OPTIONAL = ("unlearned_marks", "questions", "has_default_speaker")  # older voices lack these


def require_version(stored: Any, newest: int, name: object) -> None:
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if not isinstance(version, int):
        raise CheckpointError(f"{name} has no format_version. Give a file that this package wrote.")
    if version > newest:
        raise CheckpointError(f"{name} has format {version}. Upgrade this package to read it.")


@dataclass(frozen=True, kw_only=True)
class VoiceSpec:
    """All that is needed, besides the weights, to build a voice and speak with it."""

    config: Config
    symbols: tuple[str, ...]
    speakers: tuple[str, ...]  # empty without speaker embeddings
    statistics: Statistics | None
    espeak_version: str | None  # None in character mode, or if it is not known
    longest_text: int  # characters in a long training transcript: synthesis cuts text to this
    frames_per_token: float  # the voice's pace
    speaker_dim: int = 0  # of speaker vectors that come from a file
    lexicon: tuple[tuple[str, str], ...] = ()  # the words and pronunciations that an export holds
    unlearned_marks: str = ""  # too rare in the transcripts: synthesis gives their stand-ins
    questions: int = 0  # the yes/no questions among the transcripts
    has_default_speaker: bool = False  # if so, the first speaks when none is named

    @property
    def table(self) -> SymbolTable:
        text = self.config.text
        return SymbolTable(self.symbols, text.add_marks, text.mark_count)

    @property
    def normalizer(self) -> Normalizer:
        return Normalizer(self.config.audio, self.statistics)

    def new_model(self) -> "Tacotron2":
        from TTS.model.tacotron2 import Tacotron2

        return Tacotron2(
            self.config.model,
            num_symbols=len(self.symbols),
            num_mels=self.config.audio.num_mels,
            num_speakers=len(self.speakers),
            given_speaker_dim=self.speaker_dim,
        )

    def to_dict(self) -> dict[str, Any]:
        bands = self.statistics
        return {
            "config": json.loads(json.dumps(self.config.to_dict())),
            "symbols": list(self.symbols),
            "speakers": list(self.speakers),
            "statistics": bands and {"mean": list(bands.mean), "std": list(bands.std)},
            **({"lexicon": dict(self.lexicon)} if self.lexicon else {}),
            **{key: getattr(self, key) for key in (*_PLAIN, *_OPTIONAL)},
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], name: object) -> "VoiceSpec":
        try:
            bands = stored["statistics"]
            return cls(
                config=parse(Config, stored["config"], name=f"The config in {name}").config,
                symbols=tuple(stored["symbols"]),
                speakers=tuple(stored["speakers"]),
                statistics=bands and Statistics(tuple(bands["mean"]), tuple(bands["std"])),
                lexicon=_entries(stored.get("lexicon", {})),
                **{key: stored[key] for key in _PLAIN},
                **{key: stored[key] for key in _OPTIONAL if key in stored},
            )
        except (KeyError, TypeError) as error:
            raise CheckpointError(f"{name} is incomplete ({error}). Use another one.") from None


def _entries(lexicon: Any) -> tuple[tuple[str, str], ...]:
    if not isinstance(lexicon, dict) or not all(isinstance(how, str) for how in lexicon.values()):
        raise TypeError("the lexicon does not map words to pronunciations")
    return tuple(lexicon.items())
