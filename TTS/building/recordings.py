"""A build's data: finding it, and knowing it again when it has moved or grown."""

import logging
from collections.abc import Sequence
from itertools import accumulate
from math import isclose
from pathlib import Path

from TTS.building.ledger import Ledger
from TTS.building.request import Request
from TTS.config.load import parse
from TTS.config.schema import Config
from TTS.data.cache import digest
from TTS.data.corpus import (
    Clip,
    Corpus,
    named_clips,
    read_corpus,
    require_usable,
    seconds,
    split_clips,
)
from TTS.errors import ConfigError, DataError, counted
from TTS.preparation.sources import is_raw

log = logging.getLogger(__name__)

DATASET_FOLDER = "dataset"  # inside the output, for the clips of raw recordings


class OtherRecordings(ConfigError):
    def __init__(self, folder: Path, ledger: Ledger) -> None:
        super().__init__(
            f"{folder} holds a build of other recordings, last seen at "
            f"{', '.join(ledger.request.sources)}. To add to them, put the new clips in that "
            "dataset, or name the earlier recordings as well. For another voice, choose another "
            "--out_path."
        )


def find_dataset(request: Request, folder: Path, begun: Ledger | None) -> tuple[Path, str | None]:
    """The folder of clips and its language, if known. Raw recordings are prepared first."""
    sources = [Path(source) for source in request.sources]
    _check_sources(sources, folder)
    ready = [source for source in sources if not is_raw(source)]
    if not ready:
        return _prepared(request, folder, begun)
    if len(sources) > 1:
        raise DataError(
            f"{ready[0]} is not a raw recording. Give one dataset folder, or only recordings. A "
            "text goes to --text_file, and a second dataset to --set datasets.1.path=FOLDER."
        )
    if request.text_file:
        raise ConfigError(
            f"--text_file is for raw recordings, and {ready[0]} holds none. Leave it out."
        )
    return ready[0], request.language


def _check_sources(sources: Sequence[Path], folder: Path) -> None:
    if not sources:
        raise ConfigError("No source is given. Name a dataset folder, or raw recordings.")
    for source in sources:
        if not source.exists():
            raise DataError(f"{source} does not exist. Check the path.")
        if folder.resolve().is_relative_to(source):
            raise ConfigError(
                f"--out_path lies in {source}, where the voice's own speech could be taken for "
                "recordings. Choose a folder outside it."
            )


def _prepared(request: Request, folder: Path, begun: Ledger | None) -> tuple[Path, str]:
    from TTS.preparation.run import holds_any_of, prepare  # it needs an extra

    sources, dataset = [Path(source) for source in request.sources], folder / DATASET_FOLDER
    if begun and holds_any_of(dataset, sources) is False:
        raise OtherRecordings(folder, begun)
    log.info("== Preparing the recordings, which does not count toward --max_minutes")
    text_file = Path(request.text_file) if request.text_file else None
    language = begun.config["phoneme_language"] if begun else request.language
    device = request.overrides.get("device", "auto")
    keep_hum = request.overrides.get("audio.remove_hum") is False
    made = prepare(
        sources, dataset, text_file, language, None, device, keep_earlier=False, keep_hum=keep_hum
    )
    return made.path, made.language


def read_clips(ledger: Ledger, folder: Path, dataset: Path) -> Corpus:
    """Read the data where it lies now, and fix in the ledger's config which clips are held out.

    This also fills the caches once for all ranks.
    """
    lacks_checksums = not ledger.config.get("held_out_clips")
    earlier_place = Path(ledger.config["datasets"][0]["path"])
    place = dataset if dataset.is_dir() else dataset.parent
    _change_config(ledger, {"datasets.0.path": place})
    config = ledger.acoustic_config()
    corpus = read_corpus(config)
    is_known = place in (earlier_place, folder / DATASET_FOLDER)
    if lacks_checksums:
        earlier_clips = _clips_that_last(corpus, config, ledger.speech_minutes)
        is_known = is_known or bool(earlier_clips) or not ledger.speech_minutes
        if earlier_clips and not config.data.datasets[0].meta_file_val:
            corpus.eval = split_clips(earlier_clips, config.data)[1]
    else:
        # The held-out clips are a random sample of the recordings, so they tell them from others.
        present = named_clips(corpus.clips, config.data.held_out_clips)
        is_known = 2 * len(present) >= len(config.data.held_out_clips) or (
            is_known and bool(present)
        )
    if not is_known:
        raise OtherRecordings(folder, ledger)
    if len(corpus.clips) == 1:
        raise DataError(
            f"{place} has only one usable clip. A build needs one more to score the voice on, and "
            "a good voice needs a few minutes of speech. Add recordings."
        )
    require_usable(corpus, config)
    if lacks_checksums:
        _change_config(ledger, {"held_out_clips": [clip.checksum for clip in corpus.eval]})
        return read_corpus(ledger.acoustic_config())
    return corpus


def _change_config(ledger: Ledger, keys: dict[str, object]) -> None:
    ledger.config = parse(Config, ledger.config, keys).config.to_dict()


def _clips_that_last(corpus: Corpus, config: Config, minutes: float) -> list[Clip]:
    """The first clips of the list, if some last exactly so long.

    Of its data, a ledger without checksums tells only that. Clips are mostly added at the end.
    """
    clips = sorted(corpus.clips, key=lambda clip: (clip.entry.file, clip.entry.line or 0))
    totals = accumulate(seconds(clip.mel, config) / 60 for clip in clips)
    return next((clips[:count] for count, t in enumerate(totals, 1) if isclose(t, minutes)), [])


def minutes_of(corpus: Corpus, config: Config) -> float:
    return sum(seconds(clip.mel, config) for clip in corpus.clips) / 60


def change_in(corpus: Corpus, ledger: Ledger) -> str | None:
    """How the data differs from what the build has taken in, if it does."""
    before, now = ledger.speech_minutes, minutes_of(corpus, ledger.acoustic_config())
    if before and not isclose(before, now):
        return f"The speech now lasts {now:.1f} minutes, in {counted(len(corpus.clips), 'clip')}"
    if ledger.clips_fingerprint not in (None, _fingerprint(corpus)):
        return "Some recordings or texts have changed"
    return None


def take_in(corpus: Corpus, ledger: Ledger) -> None:
    ledger.intakes += change_in(corpus, ledger) is not None
    ledger.speech_minutes = minutes_of(corpus, ledger.acoustic_config())
    ledger.clips_fingerprint = _fingerprint(corpus)


def _fingerprint(corpus: Corpus) -> str:
    return digest(sorted((clip.checksum, clip.entry.text) for clip in corpus.clips))
