"""Evaluation during a vocoder's run: held-out clips through it, and the voice's test sentences."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

import numpy as np
import torch

from TTS.data.corpus import Clip
from TTS.synthesis.torch_engine import TorchEngine
from TTS.synthesis.voice import Voice
from TTS.tasks.samples import TestSentences
from TTS.tasks.vocoder.crops import Crops, mirrored_to
from TTS.tasks.vocoder.examples import PREDICTION_ROUNDS, Examples
from TTS.tasks.vocoder.losses import distances
from TTS.tasks.vocoder.spectra import Spectra
from TTS.tasks.vocoder.texture import grain, texture_distance
from TTS.training.reporter import Reporter
from TTS.vocoders.source_filter.model import SourceFilter
from TTS.vocoders.source_filter.speaking import TrainedVocoder

_MOST_CLIPS = 32
_WHOLE_CLIP = slice(None)


class VocoderEvaluator:
    """Scores and shows the vocoder for `VocoderTask`, with the weights that will speak."""

    def __init__(
        self, model: SourceFilter, spectra: Spectra, examples: Examples, fewest_frames: int
    ) -> None:
        self.model, self.spectra, self.examples = model, spectra, examples
        self.fewest_frames = fewest_frames
        corpus, stored = examples.corpus, examples.voice
        self.clips: Sequence[Clip] = (corpus.eval or corpus.train)[:_MOST_CLIPS]
        engine = TorchEngine.frozen(stored.speaking_model().to(examples.device))
        self.voice = Voice(engine, stored.spec, stored.r)
        self.voice.vocoder = TrainedVocoder(model)
        self.sentences = TestSentences(self.voice, self.clips, guards=True)

    @torch.no_grad()
    def losses(self) -> dict[str, float]:
        """The distances from true mels, and the texture from the voice's own."""
        self.model.eval()
        values, made_grain, real_grain = defaultdict(list), [], []
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)
            for clip in self.clips:
                true, predicted = (self._whole(clip, k) for k in (None, PREDICTION_ROUNDS - 1))
                wave, analysis = self.model(true.mel, true.log_pitch)
                real = self.spectra(true.wave)
                for name, value in distances(self.spectra(wave), real, analysis, true).items():
                    values[name].append(float(value))
                made = self.spectra(self.model(predicted.mel, predicted.log_pitch)[0])
                made_grain.append(grain(made[0].log_bands[0]))
                real_grain.append(grain(real[0].log_bands[0]))
        texture = texture_distance(torch.stack(made_grain).sum(0), torch.stack(real_grain).sum(0))
        return {name: fmean(each) for name, each in values.items()} | {"texture_distance": texture}

    def show_samples(self, step: int, reporter: Reporter) -> None:
        self.model.eval()
        example = self.examples.read(self.clips[0], None, _WHOLE_CLIP)
        vocoded = self.voice.vocoder(example.mel * self.examples.audio.log_gain)
        for name, wave in {"recording": example.wave.ravel(), "vocoded": vocoded}.items():
            reporter.audio(f"EvalAudios/{name}", wave, step)
            padded = torch.from_numpy(np.pad(wave, (0, self.spectra.shortest_wave)))
            spectrum = self.spectra(padded[None].to(self.examples.device))[0]
            reporter.image(f"EvalFigures/{name}", spectrum.log_bands[0].cpu().numpy(), step)
        self.sentences.speak(step, reporter)

    def _whole(self, clip: Clip, prediction_round: int | None) -> Crops:
        example = self.examples.read(clip, prediction_round, _WHOLE_CLIP)
        example = mirrored_to(max(self.fewest_frames, len(example.mel)), example)
        return Crops.of([example], [clip.entry.audio], self.examples.device)
