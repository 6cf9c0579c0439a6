"""How much speech resembles its speaker's recordings: in its sound, its tune and its pace.

Likeness is the mean cosine of each clip's speaker vector to the centre of other recordings of that
speaker. Recordings that are scored in the same way give its ceiling.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from TTS.audio.processor import AudioProcessor
from TTS.checkpoint.spec import VoiceSpec
from TTS.evaluation.delivery import pitch_spread, speaking_rate
from TTS.evaluation.prompts import Prompt, spread
from TTS.evaluation.speaker_encoder import SpeakerEncoder

FEWEST_RECORDINGS = 6  # of a speaker; one clip's likeness varies by about 0.025
_CENTRE_CLIPS, _FEWEST_CENTRE_CLIPS = 40, 10  # for all speakers together, and for each

Figures = dict[str, float]


class Rendition(NamedTuple):
    """A sentence as the voice, a person or a vocoder says it."""

    prompt: Prompt
    wave: np.ndarray


class Likeness:
    """Compares renditions with the recordings of the speakers who have `spoken`.

    The ceiling comes from `recorded`, and the centre from `further`. Each helps out the other
    where it has too few. Without an `encoder`, there are only the pitch spread and the rate.
    """

    def __init__(
        self,
        spec: VoiceSpec,
        encoder: SpeakerEncoder | None,
        spoken: Sequence[Prompt],
        recorded: Sequence[Prompt],
        further: Sequence[Prompt],
    ) -> None:
        self._spec, self._encoder = spec, encoder
        self._rate = spec.config.audio.sample_rate
        self._sentences = Counter(map(self._speaker_of, spoken))
        self._centres: dict[str | None, list[tuple[str, np.ndarray]]] = {}  # texts and vectors
        self.lacking: dict[str | None, int] = {}  # speakers with too few recordings, and how many
        self.recordings: list[Rendition] = []  # those that give the ceiling
        for speaker in self._sentences:
            self._add_speaker(speaker, self._own(speaker, recorded), self._own(speaker, further))

    def score(self, renditions: Sequence[Rendition]) -> dict[str | None, Figures]:
        """The figures of each speaker who has renditions, and enough recordings."""
        by_speaker: dict[str | None, list[Rendition]] = {}
        for rendition in renditions:
            by_speaker.setdefault(self._speaker_of(rendition.prompt), []).append(rendition)
        return {
            speaker: self._figures(speaker, own)
            for speaker, own in by_speaker.items()
            if speaker in self._centres
        }

    def overall(self, by_speaker: Mapping[str | None, Figures]) -> Figures:
        """Speakers count by their spoken sentences, for the recordings as for the voice."""
        overall = {}
        for key in dict.fromkeys(key for figures in by_speaker.values() for key in figures):
            values = {speaker: own[key] for speaker, own in by_speaker.items() if key in own}
            weights = [self._sentences[speaker] for speaker in values]
            overall[key] = float(np.average(list(values.values()), weights=weights))
        return overall

    def _speaker_of(self, prompt: Prompt) -> str | None:
        """A voice with no choice of speakers is compared with all the recordings."""
        return prompt.speaker if len(self._spec.speakers) > 1 else None

    def _own(self, speaker: str | None, prompts: Sequence[Prompt]) -> list[Prompt]:
        return [prompt for prompt in prompts if self._speaker_of(prompt) == speaker]

    def _add_speaker(
        self, speaker: str | None, recorded: list[Prompt], further: list[Prompt]
    ) -> None:
        further = _without(further, recorded)
        if len(recorded) + len(further) < FEWEST_RECORDINGS:
            self.lacking[speaker] = len(recorded) + len(further)
            return
        recorded = recorded + spread(further, max(0, FEWEST_RECORDINGS - len(recorded)))
        wanted = max(_FEWEST_CENTRE_CLIPS, _CENTRE_CLIPS // len(self._sentences))
        centre = spread(_without(further, recorded), wanted)
        if len(centre) < _FEWEST_CENTRE_CLIPS:
            centre += spread(recorded, wanted)
        self.recordings += map(self._load, recorded)
        self._centres[speaker] = []
        if encoder := self._encoder:
            for prompt, wave in map(self._load, centre):
                self._centres[speaker].append((prompt.text, encoder(wave, self._rate)))

    def _load(self, prompt: Prompt) -> Rendition:
        assert prompt.recording is not None
        return Rendition(prompt, AudioProcessor(self._spec.config.audio).load(prompt.recording))

    def _figures(self, speaker: str | None, renditions: Sequence[Rendition]) -> Figures:
        texts, waves = [r.prompt.text for r in renditions], [r.wave for r in renditions]
        language = self._spec.config.text.phoneme_language
        figures = {
            "likeness": self._likeness(speaker, renditions),
            "pitch_spread": pitch_spread(waves, self._rate),
            "speaking_rate": speaking_rate(texts, waves, self._rate, language),
        }
        return {key: figure for key, figure in figures.items() if figure is not None}

    def _likeness(self, speaker: str | None, renditions: Sequence[Rendition]) -> float | None:
        """No clip is compared with itself, or with another that has the same words."""
        cosines = []
        for prompt, wave in renditions:
            others = [vector for text, vector in self._centres[speaker] if text != prompt.text]
            if self._encoder and others:
                centre = np.mean(others, axis=0)
                cosines.append(self._encoder(wave, self._rate) @ centre / np.linalg.norm(centre))
        return float(np.mean(cosines)) if cosines else None


def _without(prompts: Sequence[Prompt], taken: Sequence[Prompt]) -> list[Prompt]:
    recordings = {prompt.recording for prompt in taken}
    return [prompt for prompt in prompts if prompt.recording not in recordings]
