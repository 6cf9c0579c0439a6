"""Hard sentences and a long passage, with the guards on and off.

    python benchmarks/hard.py RUN TEXT_FILE [--sentences FILE]

The passage is the first 2,000 characters of whole sentences in TEXT_FILE. A sentence fails by
attention if it skips, repeats or does not stop by itself. It fails by recogniser if two words or
more in a row are missing or added, or the length heard is off by a third and five characters.
"""

import argparse
import re
import time
import tracemalloc
from pathlib import Path

import jiwer

from TTS import Voice
from TTS.data.transcripts.sentence_file import read_sentences
from TTS.evaluation.error_rates import error_rates, spoken_form
from TTS.recognition.recognizer import Recognizer


def misheard(text: str, heard: str) -> bool:
    wanted, got = spoken_form(text, "en"), spoken_form(heard, "en")
    (chunks,) = jiwer.process_words(wanted, got).alignments
    gaps = (
        abs((c.ref_end_idx - c.ref_start_idx) - (c.hyp_end_idx - c.hyp_start_idx)) for c in chunks
    )
    return max(gaps) >= 2 or abs(len(got) - len(wanted)) > max(5, len(wanted) / 3)


def hard_sentences(voice: Voice, listen: Recognizer, texts: list[str], guards: bool) -> None:
    heard, by_attention, by_recogniser = [], 0, 0
    for text, speech in zip(texts, voice.speak_each(texts, guards=guards), strict=True):
        heard.append(listen(speech.wave, speech.sample_rate))
        faults, wrong = (
            [f for p in speech.pieces for f in p.decoding.faults],
            misheard(text, heard[-1]),
        )
        by_attention, by_recogniser = by_attention + bool(faults), by_recogniser + wrong
        if faults or wrong:
            print(f"  {text!r}: {faults}, heard {heard[-1].lower()!r}")
    print(
        f"guards {guards}: of {len(texts)}, {by_attention} fail by attention and {by_recogniser} "
        f"by recogniser; CER {error_rates(texts, heard, 'en').cer:.1%}",
        flush=True,
    )


def passage(voice: Voice, listen: Recognizer, sentences: list[str], guards: bool) -> None:
    """The recogniser hears the passage in stretches of 20 s, cut where it is quietest."""
    rate, text = voice.sample_rate, " ".join(sentences)
    wave, heard = voice.speak(text, guards=guards).wave, []
    while len(wave):
        places = range(15 * rate, 20 * rate, 1000) if len(wave) > 21 * rate else [len(wave)]
        cut = min(places, key=lambda place: abs(wave[max(0, place - 1000) : place + 1000]).sum())
        heard.append(listen(wave[:cut], rate))
        wave = wave[cut:]
    alone = [listen(s.wave, rate) for s in voice.speak_each(sentences, guards=guards)]
    whole, parts = error_rates([text], [" ".join(heard)], "en"), error_rates(sentences, alone, "en")
    print(
        f"guards {guards}: {len(text)} characters, CER {whole.cer:.1%}; "
        f"sentences alone {parts.cer:.1%}",
        flush=True,
    )


def growth(voice: Voice, text: str) -> None:
    for times in (1, 4):
        tracemalloc.start()
        began = time.process_time()
        voice.speak(" ".join([text] * times))
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        print(
            f"{times * len(text)} characters: {time.process_time() - began:.1f} s, "
            f"{peak:.0f} MB of arrays"
        )
        tracemalloc.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    parser.add_argument("text_file", type=Path)
    parser.add_argument(
        "--sentences", type=Path, default=Path(__file__).with_name("hard_sentences.txt")
    )
    args = parser.parse_args()
    voice, listen, sentences = Voice.load(args.run), Recognizer("en"), list[str]()
    for sentence in read_sentences(args.text_file):
        if re.fullmatch(r"[A-Z].*\w\w\.", sentence) and len(" ".join(sentences)) < 2000:
            sentences.append(sentence)
    for guards in (True, False):
        hard_sentences(voice, listen, args.sentences.read_text("utf-8").splitlines(), guards)
        passage(voice, listen, sentences, guards)
    growth(voice, " ".join(sentences[: len(sentences) // 2]))


if __name__ == "__main__":
    main()
