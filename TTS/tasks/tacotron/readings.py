"""Which version of the text rules a run trains on. `TacotronTask` asks once, at start-up.

Corrected rules change some transcripts' symbols, and with them every later weight. So a run that
the first release began keeps that release's readings for as long as its clips stay the same.
"""

import logging
from dataclasses import replace

from TTS.config.schema import TextConfig
from TTS.data.corpus import Clip, Corpus, fingerprint
from TTS.legacy import first_readings
from TTS.progress import progress
from TTS.text import frontend
from TTS.training.task import Start

log = logging.getLogger(__name__)

SETTING_KEY = "text version"  # The first release did not store it.


def keep_first_readings(corpus: Corpus, start: Start) -> tuple[Corpus, int]:
    """The corpus as this run should read it, and the version of the rules that read it so."""
    if start.checkpoint is None or start.mode == "finetune" or not start.checkpoint.training:
        return corpus, frontend.VERSION
    stored, text = start.checkpoint.training["setting"], start.config.text
    began_with = stored.get(SETTING_KEY, first_readings.VERSION)
    if began_with != first_readings.VERSION or text != start.earlier_config.text or text.text_rules:
        return corpus, frontend.VERSION
    then = replace(corpus, train=_reread(corpus.train, text), eval=_reread(corpus.eval, text))
    if fingerprint(then.train) != stored["training clips"]:
        return corpus, frontend.VERSION  # The resume is not exact either way, and will say so.
    if corrected := sum(old != new for old, new in zip(then.clips, corpus.clips, strict=True)):
        log.info(
            "The text rules have been corrected for %d of this run's transcripts. It keeps the "
            "readings that it began with, so that it resumes exactly. --finetune_path takes the "
            "new ones.",
            corrected,
        )
    return then, first_readings.VERSION


def _reread(clips: list[Clip], text: TextConfig) -> list[Clip]:
    return [
        replace(clip, transcription=first_readings.transcribe(clip.entry.text, text))
        for clip in progress(clips, len(clips), "Text")
    ]
