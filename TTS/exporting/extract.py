"""Teacher-forced mels and durations, for training a vocoder or a duration-based model."""

import json
import logging
import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from TTS.audio.processor import AudioProcessor
from TTS.checkpoint.format import Checkpoint
from TTS.data.corpus import Corpus
from TTS.evaluation.teacher_forced import teacher_force
from TTS.files import new_folder, write_text
from TTS.synthesis.alignment import durations
from TTS.vocoders.loading import FIELDS

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


def extract(checkpoint: Checkpoint, corpus: Corpus, path: Path, device: str) -> None:
    spec, audio = checkpoint.spec, checkpoint.spec.config.audio
    processor, normalizer = AudioProcessor(audio), spec.normalizer
    held_out, rows = {clip.entry.audio for clip in corpus.eval}, {}
    with new_folder(path) as folder:
        for name in ("mels", "durations", "wavs"):
            (folder / name).mkdir()
        for clip, tokens, mel, _, alignment, _ in teacher_force(checkpoint, corpus, device):
            source = Path(clip.entry.audio)
            stem = re.sub(r"[|\r\n]", "_", source.stem)  # these would break a row of the lists
            name, count = stem, 1
            while name.casefold() in rows:
                name = f"{stem}-{(count := count + 1)}"
            np.save(
                folder / "mels" / f"{name}.npy",
                (normalizer.denormalize(mel) / audio.log_gain).T.copy(),
            )
            np.save(
                folder / "durations" / f"{name}.npy", durations(alignment, checkpoint.r, len(mel))
            )
            wave, samples = processor.load(source).clip(-1, 1), len(mel) * audio.hop_length
            wave = np.pad(wave[:samples], (0, max(0, samples - len(wave))))
            soundfile.write(folder / "wavs" / f"{name}.wav", wave, audio.sample_rate)
            rows[name.casefold()] = {
                "id": name,
                "audio": clip.entry.audio,
                "text": clip.entry.text,
                "speaker": clip.entry.speaker,
                "tokens": tokens.tolist(),
                "frames": len(mel),
                "held_out": clip.entry.audio in held_out,
            }
        ordered = [rows[name] for name in sorted(rows)]
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in ordered)
        write_text(folder / "metadata.jsonl", "".join(lines))
        _write_list(folder / "training.txt", (row for row in ordered if not row["held_out"]))
        _write_list(folder / "validation.txt", (row for row in ordered if row["held_out"]))
        settings = {theirs: getattr(audio, ours) for theirs, ours in FIELDS.items()}
        settings |= {
            "format_version": FORMAT_VERSION,
            "audio": asdict(audio),
            "symbols": spec.symbols,
        }
        write_text(folder / "audio.json", json.dumps(settings, indent=1, ensure_ascii=False))
    log.info("Wrote %d clips to %s.", len(rows), path)


def _write_list(path: Path, rows: Iterable[Mapping[str, Any]]) -> None:
    """Rows of `id|text`, from which HiFi-GAN's trainer takes the ids."""
    write_text(path, "".join(f"{row['id']}|{' '.join(row['text'].split())}\n" for row in rows))
