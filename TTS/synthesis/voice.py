"""A trained voice: text in, speech out."""

import logging
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from TTS.checkpoint.spec import VoiceSpec
from TTS.errors import ConfigError, DataError, listing, naming_arguments, require_trainer
from TTS.synthesis.decode import Decoding, attempts, decode, never
from TTS.synthesis.engine import Engine
from TTS.synthesis.guard import Guard
from TTS.synthesis.loading import open_engine, open_vocoder
from TTS.synthesis.options import PAUSE, SpeakOptions, Style
from TTS.synthesis.render import Renderer
from TTS.synthesis.segments import Segment, segments_by_sentence
from TTS.synthesis.speech import Speech
from TTS.synthesis.ssml import is_ssml
from TTS.synthesis.tokenizer import Tokenizer
from TTS.text import frontend
from TTS.text.espeak import UnreadableText
from TTS.text.lexicon import Lexicon
from TTS.vocoders.griffin_lim import GriffinLim
from TTS.vocoders.loading import Vocoder

log = logging.getLogger(__name__)

GRIFFIN_LIM = "griffin_lim"  # as `vocoder_path`, it sets a voice's own vocoder aside
_TEXTS_AT_ONCE = 32


class SpokenClause(NamedTuple):
    """One clause or sentence of a text that `Voice.stream_clauses` speaks."""

    speech: Speech
    is_last: bool


class _CheckedOptions(NamedTuple):
    """Options that have been checked against the voice, with what the model takes for them."""

    options: SpeakOptions
    speaker: int
    style: np.ndarray | None
    cancelled: Callable[[], bool]


class Voice:
    """Speaks texts. `Voice.load` opens one, and `SpeakOptions` explains its methods' options."""

    def __init__(
        self, engine: Engine, spec: VoiceSpec, r: int, lexicon: Lexicon | None = None
    ) -> None:
        self.engine, self.spec, self.r = engine, spec, r
        self.vocoder: Vocoder = GriffinLim(spec.config.audio)
        self.tokenizer = Tokenizer(spec, (lexicon or Lexicon({})).over(dict(spec.lexicon)))

    @classmethod
    @naming_arguments
    def load(
        cls,
        path: str | Path | None = None,
        *,
        config_path: str | Path | None = None,
        vocoder_path: str | Path | None = None,
        vocoder_config_path: str | Path | None = None,
        lexicon: str | Path | Mapping[str, str] | None = None,
        device: str = "auto",
        overrides: Mapping[str, Any] | None = None,
    ) -> "Voice":
        """Open a checkpoint, a run folder's newest one, an export, or with no path the base voice.

        `config_path` goes with a checkpoint of Mozilla TTS. The voice speaks with its own vocoder,
        if it has one, unless `vocoder_path` names another or is "griffin_lim". `overrides` changes
        keys of the config, such as `audio.power` or `stop_threshold`.
        """
        own, place = Lexicon.read(lexicon), None if path is None else Path(path)
        opened = open_engine(
            place, config_path, overrides or {}, device, own_vocoder=not vocoder_path
        )
        voice = cls(opened.engine, opened.spec, opened.r, own)
        config, trained_with = voice.spec.config, voice.spec.espeak_version
        if vocoder_path and vocoder_path != GRIFFIN_LIM:
            settings = Path(vocoder_config_path) if vocoder_config_path else None
            voice.vocoder = open_vocoder(Path(vocoder_path), settings, config.audio, device)
        elif vocoder_config_path:
            raise ConfigError("--vocoder_config_path needs a vocoder's file in --vocoder_path.")
        elif opened.vocoder is not None:
            voice.vocoder = opened.vocoder
        if trained_with and (version := frontend.espeak_version(config.text)) != trained_with:
            log.warning(
                "This voice was trained with espeak-ng %s; %s may pronounce some words otherwise.",
                *(trained_with, version),
            )
        return voice

    @property
    def sample_rate(self) -> int:
        return self.spec.config.audio.sample_rate

    @property
    def speakers(self) -> tuple[str, ...]:
        return self.spec.speakers

    @property
    def has_styles(self) -> bool:
        return self.spec.config.model.use_gst

    def speak(
        self,
        text: str,
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
        speed: float = 1.0,
        pitch: float = 0.0,
        ssml: bool | None = None,
        loudness: float | None = None,
        verbatim: bool = False,
    ) -> Speech:
        """The whole text as one speech. A text with nothing to say is an error."""
        checked = self._checked(
            SpeakOptions(
                speaker, style, seed, pause, guards, speed, pitch, ssml, loudness, verbatim
            )
        )
        return self._synthesize(
            [self._segments(text, checked.options)], checked, opens=True, closes=True
        )[0]

    def speak_each(
        self,
        texts: Iterable[str],
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
        speed: float = 1.0,
        pitch: float = 0.0,
        ssml: bool | None = None,
        loudness: float | None = None,
        verbatim: bool = False,
    ) -> Iterator[Speech]:
        """A speech for each of any number of texts, holding only one batch at a time."""
        if isinstance(texts, str):
            raise ConfigError("speak_each takes several texts. Give one to speak or stream.")
        checked = self._checked(
            SpeakOptions(
                speaker, style, seed, pause, guards, speed, pitch, ssml, loudness, verbatim
            )
        )
        return self._in_batches((self._segments(text, checked.options) for text in texts), checked)

    def stream(
        self,
        text: str,
        *,
        speaker: str | None = None,
        style: Style = None,
        seed: int = 0,
        pause: float = PAUSE,
        guards: bool = True,
        speed: float = 1.0,
        pitch: float = 0.0,
        ssml: bool | None = None,
        loudness: float | None = None,
        verbatim: bool = False,
    ) -> Iterator[Speech]:
        """Each sentence as soon as it is ready, with the pause after it.

        The options are checked at once. A text with nothing to say gives a short silence.
        """
        checked = self._checked(
            SpeakOptions(
                speaker, style, seed, pause, guards, speed, pitch, ssml, loudness, verbatim
            )
        )
        sentences = self._sentences(text, checked.options)
        return (
            self._synthesize([segments], checked, opens=index == 0, closes=False)[0]
            for index, segments in enumerate(sentences)
        )

    def stream_clauses(
        self,
        text: str,
        options: SpeakOptions,
        cancelled: Callable[[], bool] = never,
        check_seconds: Callable[[float], None] = lambda _: None,
    ) -> Iterator[SpokenClause]:
        """Like `stream`, for a server: it yields each clause, and adds no pause after the last.

        `cancelled` is asked at every decoder step. Once it says yes, `Cancelled` is raised.
        `check_seconds` is first told about how long the speech will be, and may refuse it.
        """
        checked = self._checked(options, cancelled)
        # The whole text is read first, since a server cannot refuse it once audio has gone out.
        segments = list(chain.from_iterable(self._sentences(text, options)))
        check_seconds(sum(segment.expected_seconds(self.spec) for segment in segments))

        def clauses() -> Iterator[SpokenClause]:
            for index, (segment, following) in enumerate(pairwise(chain(segments, [None]))):
                assert segment is not None
                is_last = following is None
                (speech,) = self._synthesize([[segment]], checked, opens=index == 0, closes=is_last)
                yield SpokenClause(speech, is_last)

        return clauses()

    def speak_segments(self, segments: Iterable[Segment], options: SpeakOptions) -> list[Speech]:
        """A speech for each segment, with its pause and no lead-in. They are decoded together."""
        alone = [[segment] for segment in segments]
        return self._synthesize(alone, self._checked(options), opens=False, closes=False)

    def require_speakable(
        self, texts: Sequence[tuple[str, str]], ssml: bool | None = None, *, verbatim: bool = False
    ) -> None:
        """Check (where, text) pairs before any is spoken."""
        silent, unreadable = [], []
        for where, text in texts:
            try:
                if not self._says(text, ssml, verbatim):
                    silent.append(f"{where}: {text[:80]!r}")
            except UnreadableText as error:
                unreadable.append(f"{where}: {error}")
        if unreadable:
            raise UnreadableText(listing("This cannot be read:", unreadable))
        if silent:
            raise DataError(
                listing("There is nothing to say here. Add words, or remove it:", silent)
            )

    def _says(self, text: str, ssml: bool | None, verbatim: bool) -> bool:
        if not is_ssml(text, ssml):
            words, left_out = self.tokenizer.without_asides(text, verbatim=verbatim)
            says = self.tokenizer.says(words)
            if left_out and not says:
                log.warning("%s", " ".join(left_out))
            return says
        first, *_ = self._sentences(text, SpeakOptions(ssml=True))
        return not first[0].is_placeholder

    def _sentences(self, text: str, options: SpeakOptions) -> Iterator[list[Segment]]:
        return segments_by_sentence(text, self.tokenizer, self.spec.config.text, options)

    def _segments(self, text: str, options: SpeakOptions) -> list[Segment]:
        segments = list(chain.from_iterable(self._sentences(text, options)))
        if segments[0].is_placeholder:
            raise DataError(f"There is nothing to say in {text[:80]!r}. Give some words.")
        return segments

    def _checked(
        self, options: SpeakOptions, cancelled: Callable[[], bool] = never
    ) -> _CheckedOptions:
        speaker = self._speaker_id(options.speaker)
        return _CheckedOptions(
            options, speaker, self.style_vector(options.style, speaker), cancelled
        )

    def _in_batches(
        self, texts: Iterator[list[Segment]], checked: _CheckedOptions
    ) -> Iterator[Speech]:
        while batch := list(islice(texts, _TEXTS_AT_ONCE)):
            yield from self._synthesize(batch, checked, opens=True, closes=True)

    def _synthesize(
        self, texts: list[list[Segment]], checked: _CheckedOptions, *, opens: bool, closes: bool
    ) -> list[Speech]:
        """Decode all the utterances together, and make a speech of each list of segments."""
        sequences = [
            segment.utterance.tokens
            for segments in texts
            for segment in segments
            if segment.utterance is not None
        ]
        decodings = iter(self._decode_with_retries(sequences, checked))
        renderer = Renderer(self.spec, self.vocoder, self.tokenizer, checked.options.loudness)
        speeches = []
        for segments in texts:
            speech = renderer.render(segments, decodings, opens=opens, closes=closes)
            faults = [*speech.warnings, *(_faults(speech) if checked.options.guards else [])]
            for fault in faults:
                log.warning("%s", fault)
            warnings = [warning for segment in segments for warning in segment.warnings]
            speeches.append(replace(speech, warnings=(*warnings, *faults)))
        return speeches

    def _decode_with_retries(
        self, sequences: list[list[int]], checked: _CheckedOptions
    ) -> list[Decoding]:
        def decode_these(chosen: list[list[int]], attempt: int) -> list[Decoding]:
            return self.decode(
                chosen,
                [checked.speaker] * len(chosen),
                checked.style,
                checked.options.seed,
                guarded=checked.options.guards,
                attempt=attempt,
                cancelled=checked.cancelled,
            )

        decodings = decode_these(sequences, attempt=0)
        if not checked.options.guards:
            return decodings
        for attempt in range(1, attempts(self.spec.config.model)):
            failed = [index for index, decoding in enumerate(decodings) if decoding.faults]
            again = decode_these([sequences[index] for index in failed], attempt)
            for index, decoding in zip(failed, again, strict=True):
                decodings[index] = min(decodings[index], decoding, key=lambda d: len(d.faults))
        return decodings

    def decode(
        self,
        sequences: Sequence[Sequence[int]],
        speakers: Sequence[int],
        style: np.ndarray | None,
        seed: int = 0,
        *,
        guarded: bool = True,
        attempt: int = 0,
        cancelled: Callable[[], bool] = never,
    ) -> list[Decoding]:
        """Turn token sequences into mels, in batches of like length.

        Each attempt has its own dropout, and attempt 1 also has a narrower attention window.
        """
        config, size = self.spec.config.model, self.engine.batch_size
        steps_per_token = self.spec.frames_per_token / self.r
        order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))
        results: dict[int, Decoding] = {}
        for chosen in (order[start : start + size] for start in range(0, len(order), size)):
            texts = [sequences[index] for index in chosen]
            guards = [
                Guard(len(text), steps_per_token, config.stopnet, guarded, strict=attempt == 1)
                for text in texts
            ]
            stream = self.engine.start(texts, [speakers[index] for index in chosen], style, self.r)
            decodings = decode(self.engine, stream, guards, config, [seed, attempt], cancelled)
            results.update(zip(chosen, decodings, strict=True))
        return [results[index] for index in range(len(sequences))]

    def vocode(self, mel: np.ndarray) -> np.ndarray:
        """The vocoder's own wave for a normalised mel (T, M), with no lead-in or fades."""
        return self.vocoder(self.spec.normalizer.denormalize(mel))

    def _speaker_id(self, speaker: str | None) -> int:
        if speaker is None and (len(self.speakers) <= 1 or self.spec.has_default_speaker):
            return 0
        if speaker in self.speakers:
            return self.speakers.index(speaker)
        if not self.speakers:
            raise ConfigError("This voice was trained without speakers. Leave the speaker out.")
        unknown = "" if speaker is None else f"There is no speaker {speaker!r}. "
        raise ConfigError(f"{unknown}Choose a speaker: {', '.join(self.speakers)}.")

    def style_vector(self, style: Style, speaker: int = 0) -> np.ndarray | None:
        """The vector that the model takes for a style, or None if it has no styles."""
        if not self.has_styles:
            if style is not None:
                raise ConfigError("This voice was trained without use_gst. Leave the style out.")
            return None
        usual, *tokens = self.engine.styles()
        if style is None:
            return usual
        if not isinstance(style, Mapping):
            require_trainer("A style from a recording, which no ONNX export takes,")
            from TTS.audio.processor import AudioProcessor  # it brings librosa and scipy

            processor = AudioProcessor(self.spec.config.audio)
            mel = self.spec.normalizer.normalize(processor.log_mel(processor.load(Path(style))))
            return self.engine.style_of(mel, speaker)
        named = {str(index): token for index, token in enumerate(tokens)}
        for name, weight in style.items():
            if (
                str(name) not in named
                or not isinstance(weight, int | float)
                or not math.isfinite(weight)
            ):
                raise ConfigError(
                    f"The style has {name!r}: {weight!r}. Weigh tokens 0 to {len(tokens) - 1}."
                )
        return sum((weight * named[str(name)] for name, weight in style.items()), 0 * usual)


def _faults(speech: Speech) -> list[str]:
    return [
        f"On {piece.text!r} the voice {' and '.join(faults)}."
        for piece in speech.pieces
        if (faults := piece.decoding.faults)
    ]
