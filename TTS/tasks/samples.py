"""The sentences that a run speaks after each evaluation, for people to listen to."""

import logging
from collections.abc import Sequence
from pathlib import Path

from TTS.data.corpus import Clip
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.files import atomic_write
from TTS.synthesis.voice import Voice
from TTS.training.reporter import Reporter, only_a_warning

log = logging.getLogger(__name__)

ENGLISH_SENTENCES = (
    "The kettle began to sing just as the guests arrived.",
    "Would you rather walk, or wait for the next train?",
    "Seven bright lanterns swung above the harbor wall.",
    "I have been practicing, and I think that it shows.",
)


class TestSentences:
    """Those that the voice's config names, or else our English ones or the texts of `clips`."""

    def __init__(self, voice: Voice, clips: Sequence[Clip], *, guards: bool) -> None:
        self.voice, self.guards = voice, guards
        config = voice.spec.config
        style = config.evaluation.style_wav_for_test or config.model.gst.gst_style_input
        self.style = style if config.model.use_gst else None
        voice.style_vector(self.style)  # a bad one is refused now, not hours later
        language, file = config.text.phoneme_language, config.evaluation.test_sentences_file
        if file:
            self.texts = read_sentences(Path(file), language)
        elif language.startswith("en"):
            self.texts = list(ENGLISH_SENTENCES)
        else:
            self.texts = [clip.entry.text for clip in clips[:4]]

    def speak(self, step: int, reporter: Reporter) -> None:
        """Write each sentence's sound, picture and text to the run folder and to TensorBoard."""
        speakers = self.voice.speakers or (None,)
        folder, stopped = reporter.folder.path / "test_audios" / str(step), 0
        for index, text in enumerate(self.texts):
            with only_a_warning(f"Test sentence {index}"):
                speaker = speakers[index % len(speakers)]
                speech = self.voice.speak(
                    text, speaker=speaker, style=self.style, guards=self.guards
                )
                stopped += speech.stopped
                speech.save(folder / f"TestSentence_{index}.wav")
                reporter.audio(f"TestAudios/{index}-audio", speech.wave, step)
                reporter.image(f"TestFigures/{index}-prediction", speech.mel, step)
                reporter.image(f"TestFigures/{index}-alignment", speech.alignment, step)
                speech.plot(folder / f"TestSentence_{index}.png")
                with atomic_write(folder / f"TestSentence_{index}.txt", durable=False) as file:
                    file.write(text.encode())
        log.info(
            " > TEST SENTENCES : %s (%d of %d stopped by themselves)",
            *(folder, stopped, len(self.texts)),
        )
