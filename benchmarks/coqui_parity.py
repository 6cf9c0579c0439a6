"""Have coqui-tts write checkpoints, then compare our token ids and mels with its own.

python benchmarks/coqui_parity.py
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import coqui

from TTS import Voice

TEXTS = [
    "Be a voice, not an echo!",
    "Hello world",
    'Dr. Smith paid $2.50 in 1963; "the 21st" (well-known) time & again: why?',
    "At 9:05 pm, 1,200 people left the café.",
]
CASES: dict[str, dict[str, Any]] = {
    "phonemes": {},
    "characters": {
        "use_phonemes": False,
        "text_cleaner": "english_cleaners",
        "add_blank": True,
        "enable_eos_bos_chars": True,
        "r": 2,
    },
    "plain en": {"phoneme_language": "en"},
    "options": {
        "double_decoder_consistency": True,
        "use_forward_attn": True,
        "transition_agent": True,
        "prenet_type": "bn",
        "attention_norm": "softmax",
    },
    "dynamic convolution": {
        "attention_type": "dynamic_convolution",
        "phoneme_language": "de",
        "text_cleaner": "basic_german_cleaners",
    },
}


def mel_error(voice: Voice, tokens: list[int], expected: np.ndarray) -> float:
    stream = voice.engine.start([tokens], [0], None, voice.r)
    everywhere, no_dropout = np.ones((1, len(tokens)), bool), np.ones((2, 1, 256), np.float32)
    groups = [stream.step(everywhere, no_dropout)[0][0] for _ in range(len(expected) // voice.r)]
    return abs(voice.engine.refine([np.concatenate(groups)])[0] - expected).max()


def main() -> int:
    failed = False
    with coqui() as call:
        for name, keys in CASES.items():
            with tempfile.TemporaryDirectory() as folder:
                call("write", folder, TEXTS, keys)
                theirs = dict(np.load(f"{folder}/results.npz"))
                voice = Voice.load(next(Path(folder).glob("*.pth")))
            for index, text in enumerate(TEXTS):
                tokens = next(voice.tokenizer.sentences(text, guarded=False))[0].tokens
                same = tokens == theirs[f"ids{index}"].tolist()
                error = mel_error(voice, tokens, theirs[f"mel{index}"])
                print(f"{name}, {text!r}: {'same' if same else 'OTHER'} ids, mels {error:.1e} off")
                failed |= not same or error > 1e-4
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
