"""Which clips are read, and how."""

from dataclasses import dataclass
from typing import Literal

from TTS.config.option import option

ColumnName = Literal["audio", "text", "normalized", "speaker", "ignore"]


@dataclass(frozen=True, kw_only=True)
class DatasetConfig:
    """One dataset"""

    name: str = option("ljspeech", "Its layout; see [Data](data.md#layouts).")
    path: str | None = option(None, "Its folder.", path=True)
    meta_file_train: str | tuple[str, ...] | None = option(
        None, "Its transcript list, or lists; null is the layout's usual one."
    )
    meta_file_val: str | tuple[str, ...] | None = option(
        None, "The same for evaluation clips; null holds some out."
    )
    speaker: str | None = option(None, "One speaker's name for all its clips.")
    ignored_speakers: tuple[str, ...] | None = option(None, "Speakers whose clips are left out.")
    columns: tuple[ColumnName, ...] | None = option(
        None,
        "What each column of its lists holds: `audio`, `text`, `normalized`, `speaker` or "
        "`ignore`; null tells from a header or the rows.",
    )
    audio_folder: str | None = option(
        None, "The folder in `path` where the listed audio lies; null looks for it."
    )


@dataclass(frozen=True, kw_only=True)
class DataConfig:
    """Data"""

    datasets: tuple[DatasetConfig, ...] = option(
        (), "The datasets, which are merged.", shapes_training=False
    )
    min_seq_len: int = option(1, "Fewest characters in a transcript.", ge=0)
    max_seq_len: int = option(500, "Most characters in a transcript.", ge=1)
    min_audio_seconds: float = option(0.1, "Shortest clip, after trimming.", ge=0)
    max_audio_seconds: float = option(20.0, "Longest clip, after trimming.", gt=0)
    max_bad_fraction: float = option(0.25, "Refuse to train if more clips are bad.", ge=0, le=1)
    eval_split_size: int | None = option(
        None, "Clips held out of a dataset with no list for it; null is 1%, from 1 to 500.", ge=1
    )
    held_out_clips: tuple[str, ...] = option(
        (),
        "Checksums of the recordings to hold out, in place of `eval_split_size`. `tts build` "
        "writes them, so that they stay the same when clips are added.",
        shapes_training=False,
    )
    train_portion: float | None = option(
        None, "Use this share of each speaker's clips.", gt=0, le=1
    )
    eval_portion: float | None = option(None, "The same for evaluation clips.", gt=0, le=1)
    batch_group_size: int = option(0, "Mix clips among this many batches of like length.", ge=0)
    joined_characters: int = option(
        0,
        "One step in 21 joins clips into texts this long, which the voice then speaks uncut.",
        ge=0,
        le=1000,
    )
    num_loader_workers: int = option(
        1, "Loader processes per rank; 0 uses a thread.", ge=0, le=64, shapes_training=False
    )
    cache_path: str | None = option(
        None,
        "Cache folder; null is `~/.cache/tacotron2-trainer`.",
        path=True,
        shapes_training=False,
    )
    phoneme_cache_path: str | None = option(
        None, "Another folder for phonemes.", path=True, shapes_training=False
    )
