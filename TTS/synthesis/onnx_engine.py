"""Speaking with an ONNX export, one text at a time, without torch."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from TTS.checkpoint.spec import CARD, VoiceSpec, require_version
from TTS.errors import CheckpointError, ConfigError
from TTS.files import read_json
from TTS.text.frontend import start_espeak
from TTS.vocoders.onnx import ExportedVocoder, open_session

FORMAT_VERSION = 1
VERSION_WITH_VOCODER = 2  # only for folders that hold one, so that older programs open the others


def _run(session: Any, values: dict[str, Any]) -> list[np.ndarray]:
    """A graph lacks the inputs that its model does not use."""
    return session.run(None, {given.name: values[given.name] for given in session.get_inputs()})


class _OnnxStream:
    def __init__(self, decoder: Any, values: dict[str, np.ndarray]) -> None:
        self.decoder, self.values = decoder, values
        self.carried = [output.name.removeprefix("next_") for output in decoder.get_outputs()[3:]]

    def step(self, allowed: np.ndarray, dropout: np.ndarray) -> tuple[np.ndarray, ...]:
        outputs = _run(self.decoder, self.values | {"allowed": allowed, "dropout": dropout})
        self.values.update(zip(self.carried, outputs[3:], strict=True))
        return tuple(outputs[:3])

    def keep(self, rows: list[int]) -> None:
        """A batch of one ends whole."""


class OnnxEngine:
    batch_size = 1

    def __init__(self, folder: Path, card: dict[str, Any], has_postnet: bool) -> None:
        self._encoder, self._decoder = (
            open_session(folder / f"{n}.onnx") for n in ("encoder", "decoder")
        )
        self._postnet = open_session(folder / "postnet.onnx") if has_postnet else None
        self._styles = np.array(card["styles"], np.float32)

    def start(
        self,
        texts: Sequence[Sequence[int]],
        speakers: Sequence[int],
        style: np.ndarray | None,
        r: int,
    ) -> _OnnxStream:
        given = {
            "tokens": np.array(texts, np.int64),
            "speaker": np.array(speakers, np.int64),
            "style": None if style is None else style[None].astype(np.float32),
        }
        names = (output.name for output in self._encoder.get_outputs())
        return _OnnxStream(self._decoder, dict(zip(names, _run(self._encoder, given), strict=True)))

    def refine(self, mels: list[np.ndarray]) -> list[np.ndarray]:
        if self._postnet is None:
            return mels
        return [_run(self._postnet, {"frames": mel[None]})[0][0] for mel in mels]

    def styles(self) -> np.ndarray:
        return self._styles

    def style_of(self, mel: np.ndarray, speaker: int) -> np.ndarray:
        raise ConfigError('An ONNX export takes a style as weights of tokens, such as {"0": 0.3}.')


def open_onnx(
    folder: Path, *, own_vocoder: bool = True
) -> tuple[OnnxEngine, VoiceSpec, int, ExportedVocoder | None]:
    """The engine, its spec, its frames for each step, and its vocoder if there is one to open."""
    card = read_json(folder / CARD)
    require_version(card, VERSION_WITH_VOCODER, folder / CARD)
    spec = VoiceSpec.from_dict(card, folder / CARD)
    if "r" not in card or "styles" not in card:
        raise CheckpointError(f"{folder / CARD} is incomplete. Export the voice again.")
    start_espeak(spec.config.text)
    engine = OnnxEngine(folder, card, spec.config.model.widths.postnet_layers > 0)
    has_vocoder = own_vocoder and card.get("vocoder")
    return (
        engine,
        spec,
        card["r"],
        ExportedVocoder(folder / "vocoder.onnx") if has_vocoder else None,
    )
