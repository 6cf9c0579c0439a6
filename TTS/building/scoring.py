"""The last stage: a sample to hear, the scores and the report."""

import json
import time
from dataclasses import asdict
from importlib.resources import as_file, files
from pathlib import Path

from TTS.building.clock import BuildClock
from TTS.data.corpus import Corpus
from TTS.evaluation.judgement import SCORES_FILE, BuildFacts
from TTS.evaluation.prompts import Prompt, clip_prompts, spread, with_speakers
from TTS.evaluation.scores import Scores, Scoring, score_voice
from TTS.files import numbered_lines, read_text, write_text
from TTS.plan.budget import sentences_to_score
from TTS.report.page import HELD_OUT_CLIPS, Report
from TTS.synthesis.voice import Voice

SAMPLE_FILE, REPORT_FILE = "sample.wav", "report.html"
_SENTENCES_IN_THE_SAMPLE = 3
_SECONDS_TO_WRITE_AND_LEAVE = 2.5
_FEWEST_CHARACTERS_FOR_A_RATE = 400  # with fewer, one misheard word moves it by over a point


def score_and_report(
    clock: BuildClock, corpus: Corpus, facts: BuildFacts, *, offline: bool
) -> None:
    """With `offline` no recogniser is loaded, as that may need a download."""
    clock.begin("scores")
    folder, ledger, left = clock.folder, clock.ledger, clock.seconds_left()
    deadline = None if left is None else time.monotonic() + left - _SECONDS_TO_WRITE_AND_LEAVE
    config, count = ledger.acoustic_config(), sentences_to_score(ledger.max_minutes)
    data = {key: ledger.config[key] for key in ("datasets", "held_out_clips")}
    voice = Voice.load(folder, device=config.training.device, overrides=data)
    held_out = spread(clip_prompts(corpus.eval), count)
    _speak_sample(voice, held_out, folder / SAMPLE_FILE)
    report = Report(folder, voice, clips=min(HELD_OUT_CLIPS, count // 3))

    # The recordings' own scores may come from any clips, but a vocoder's only from unseen ones.
    further_clips = spread(clip_prompts(corpus.train), count - len(held_out))
    spoken = held_out + _unseen_sentences(voice, corpus)[: count - len(held_out)]
    scoring = Scoring(
        intelligibility=not offline,
        naturalness=True,
        likeness=True,
        floor=True,
        references=("recordings",) if further_clips else ("recordings", "vocoder"),
        device=config.training.device,
        skip_unavailable=True,
        deadline=deadline,
    )
    spoken = with_speakers(spoken, voice.spec, None)
    scores = score_voice(
        voice, spoken, held_out + further_clips, scoring, clip_prompts(corpus.clips)
    )
    _withhold_rates_of_too_little(scores, spoken)
    write_text(folder / SCORES_FILE, json.dumps(scores | {"build": asdict(facts)}, indent=1))
    report.write(folder / REPORT_FILE)
    clock.end("done")


def _speak_sample(voice: Voice, held_out: list[Prompt], path: Path) -> None:
    prompts = spread(held_out, _SENTENCES_IN_THE_SAMPLE)
    speaker = with_speakers(prompts, voice.spec, None)[0].speaker
    text = "\n\n".join(prompt.text for prompt in prompts)
    voice.speak(text, speaker=speaker, ssml=False).save(path)


def _unseen_sentences(voice: Voice, corpus: Corpus) -> list[Prompt]:
    """Ours, which make up the number for an English voice with few held-out clips."""
    text = voice.spec.config.text
    if not text.phoneme_language.startswith("en") or text.phoneme_input:
        return []
    seen = {clip.entry.text for clip in corpus.clips}
    with as_file(files("TTS.building") / "english_sentences.txt") as path:
        lines = numbered_lines(read_text(path))
    return [Prompt(line, f"{path}:{number}") for number, line in lines if line not in seen]


def _withhold_rates_of_too_little(scores: Scores, spoken: list[Prompt]) -> None:
    characters = sum(len(prompt.text) for prompt in spoken)
    if "cer" in scores and characters < _FEWEST_CHARACTERS_FOR_A_RATE:
        del scores["cer"], scores["wer"]
        scores["not_scored"].append(
            f"the error rates. The held-out texts have {characters} characters, and a figure "
            f"needs {_FEWEST_CHARACTERS_FOR_A_RATE}. Give `tts evaluate` more in --text_file."
        )
