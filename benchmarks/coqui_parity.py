"""Have coqui-tts write checkpoints, then compare our token ids and mels with its own.

python benchmarks/coqui_parity.py
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sides import side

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


def main() -> int:
    failed = False
    with side("coqui") as coqui:
        for name, keys in CASES.items():
            with tempfile.TemporaryDirectory() as folder:
                coqui("write", folder=folder, texts=TEXTS, keys=keys)
                theirs = dict(np.load(f"{folder}/results.npz"))
                voice = Voice.load(next(Path(folder).glob("*.pth")))
            ids = [next(voice.tokenizer.sentences(text, guarded=False))[0].tokens for text in TEXTS]
            same = [ours == theirs[f"ids{index}"].tolist() for index, ours in enumerate(ids)]
            for text, ours, equal in zip(TEXTS, range(len(ids)), same, strict=True):
                if not equal:
                    print(
                        f"  {text}",
                        *(
                            "".join(voice.spec.symbols[i] for i in s)
                            for s in (ids[ours], theirs[f"ids{ours}"])
                        ),
                        sep="\n    ",
                    )
            errors = []
            for index, tokens in enumerate(ids):
                expected = theirs[f"mel{index}"]
                stream = voice.engine.start([tokens], [0], None, voice.r)
                everywhere, no_dropout = (
                    np.ones((1, len(tokens)), bool),
                    np.ones((2, 1, 256), np.float32),
                )
                groups = [
                    stream.step(everywhere, no_dropout)[0][0]
                    for _ in range(len(expected) // voice.r)
                ]
                errors.append(
                    abs(voice.engine.refine([np.concatenate(groups)])[0] - expected).max()
                )
            print(f"{name}: same ids for {sum(same)} of {len(same)}; mels within {max(errors):.1e}")
            failed |= not all(same) or max(errors) > 1e-4
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
