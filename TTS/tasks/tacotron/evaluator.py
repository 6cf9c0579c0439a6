"""Evaluation during a run: losses on held-out clips, the verdict, and the test sentences."""

import logging
from dataclasses import asdict

import numpy as np
import torch

from TTS.checkpoint.spec import VoiceSpec
from TTS.data.loader import Batch, Dataset, Loader
from TTS.data.sampler import evaluation_steps, own_shard
from TTS.evaluation.verdict import MEANINGS, NOT_ALIGNED, OVERDUE, FreeRunning
from TTS.synthesis.own_vocoder import own_vocoder
from TTS.synthesis.torch_engine import TorchEngine
from TTS.synthesis.voice import Voice
from TTS.tasks.samples import TestSentences
from TTS.tasks.tacotron.losses import Objective, Totals
from TTS.tasks.tacotron.speech_distance import speech_distance
from TTS.tasks.tacotron.step import Stepper
from TTS.training.reporter import Reporter, only_a_warning
from TTS.training.task import Findings

log = logging.getLogger(__name__)


class Evaluator:
    """Scores and shows the model for `TacotronTask`.

    It uses the averaged weights if there are any, as synthesis will.
    """

    def __init__(
        self, spec: VoiceSpec, stepper: Stepper, loader: Loader, train: Dataset, held_out: Dataset
    ) -> None:
        self.spec, self.config = spec, spec.config.evaluation
        self.stepper, self.loader, self.dataset = stepper, loader, held_out
        self.model = stepper.learner.speaking_model
        self.objective = Objective(self.model, spec.config.loss, tuned=stepper.objective.tuned)
        self.voice = Voice(TorchEngine(self.model), spec, spec.config.model.r)
        self.model.eval()
        self.sentences = TestSentences(self.voice, held_out.clips or train.clips, guards=False)
        language = spec.config.text.phoneme_language
        self.recognizer, self._next_warning, self._last_verdict = None, 0, ""
        if self.config.eval_cer and stepper.ranks.is_main:
            from TTS.recognition.recognizer import Recognizer

            self.recognizer = Recognizer(language, self.config.recognizer)

    @torch.no_grad()
    def losses(self, r: int, frame_limit: int | None = None) -> dict[str, float]:
        """On all ranks. Each clip counts once, and the batch size changes nothing."""
        ranks, dataset = self.stepper.ranks, self.dataset
        self.objective.eval()
        steps = evaluation_steps(
            dataset.frames, batch_size=self.config.eval_batch_size, ranks=ranks.size
        )
        totals = Totals.of(dataset.frames, dataset.token_lengths, r)
        sums = torch.zeros(len(self.objective.names), device=self.stepper.device)
        batches = self.loader.batches(dataset, (own_shard(step, ranks.rank) for step in steps))
        for index, (step, batch) in enumerate(zip(steps, batches, strict=True), 1):
            size = max(1, frame_limit // batch.mels.shape[1]) if frame_limit else len(batch)
            pieces = [batch.part(start, start + size) for start in range(0, len(batch), size)]
            with self.stepper.autocast():
                passes = [self.objective(x.to(self.stepper.device), r, totals)[1] for x in pieces]
            shares = torch.stack(passes).sum(0)
            sums += shares if len(step[ranks.rank]) else 0
            if self.spec.config.run.print_eval:
                share = float(shares[self.objective.names.index("postnet_loss")])
                mean = share * totals.frames / int(batch.frame_lengths.sum())
                log.info("  --> EVAL BATCH: %d/%d -- postnet_loss: %.5f", index, len(steps), mean)
        return dict(zip(self.objective.names, ranks.sum(sums).tolist(), strict=True))

    def free_running(self, r: int, step: int) -> Findings:
        """Speak held-out transcripts without the guards, and judge the result."""
        dataset, count = self.dataset, self.config.verdict_sentences
        self.model.eval()
        self.voice.r = r
        sequences = [tokens.tolist() for tokens in dataset.tokens[:count]]
        speakers, style = dataset.speaker_ids[:count].tolist(), self.voice.style_vector(None)
        decodings = self.voice.decode(sequences, speakers, style, guarded=False)
        measured = FreeRunning.measure(decodings, dataset.frames[:count].tolist())
        scores = {}
        if self.config.best_metric == "speech":
            clips = self.loader.batches(dataset, np.arange(len(decodings))[:, None])
            scores["speech_distance"] = speech_distance(
                [decoding.mel for decoding in decodings],
                [clip.mels[0].numpy() for clip in clips],
                [decoding.stopped for decoding in decodings],
            )
        if self.recognizer is not None:
            from TTS.evaluation.error_rates import error_rates

            texts = [clip.entry.text for clip in dataset.clips[:count]]
            waves = (self.voice.vocode(decoding.mel) for decoding in decodings)
            heard = [self.recognizer(wave, self.voice.sample_rate) for wave in waves]
            scores |= error_rates(texts, heard, self.spec.config.text.phoneme_language)._asdict()
        due = self.config.alignment_due_step
        if due is None:
            due = 1500 if self.spec.config.optimizer.optimizer == "muon" else 15000
        if measured.verdict == NOT_ALIGNED and step >= max(due, self._next_warning):
            self._next_warning = 2 * step
            log.warning(OVERDUE, step)
        grounds = (
            f"coverage {measured.coverage:.0%}, monotonicity {measured.monotonicity:.0%}, "
            f"focus {measured.focus:.0%}, stop rate {measured.stop_rate:.0%}, "
            f"length ratio {measured.length_ratio:.2f}"
        )
        is_news, self._last_verdict = measured.verdict != self._last_verdict, measured.verdict
        remark = MEANINGS[measured.verdict] if is_news else ""
        return Findings(scores, asdict(measured), measured.verdict, grounds, remark)

    def show_samples(self, r: int, step: int, epoch: int, reporter: Reporter) -> None:
        with only_a_warning("Opening this voice's vocoder"):  # it may be learning beside this run
            audio, device = self.spec.config.audio, self.stepper.device
            if trained := own_vocoder(reporter.folder.path, audio, device):
                self.voice.vocoder = trained
        if self.config.run_eval:
            first_clip = next(self.loader.batches(self.dataset, [np.array([0])]))
            self.show_example("Eval", first_clip, r, step, reporter)
        if epoch > self.config.test_delay_epochs:
            self.speak_test_sentences(r, step, reporter)

    @torch.no_grad()
    def show_example(self, group: str, batch: Batch, r: int, step: int, reporter: Reporter) -> None:
        """One teacher-forced clip beside its recording."""
        with only_a_warning("The example figures"):
            self.objective.eval()
            clip = batch.part(0, 1).to(self.stepper.device)
            prediction = self.objective.predict(clip, r)
            mel, truth, alignment = (
                t[0].cpu().numpy() for t in (prediction.postnet, clip.mels, prediction.alignment)
            )
            pictures = {"prediction": mel, "ground_truth": truth, "alignment": alignment}
            for name, values in pictures.items():
                reporter.image(f"{group}Figures/{name}", values, step)
            wave = self.voice.vocode(mel)
            reporter.audio(f"{group}Audios/{'Val' if group == 'Eval' else group}Audio", wave, step)

    def speak_test_sentences(self, r: int, step: int, reporter: Reporter) -> None:
        """They are spoken without the guards, to show the model as it is."""
        self.model.eval()
        self.voice.r = r
        self.sentences.speak(step, reporter)
