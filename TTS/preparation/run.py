"""`prepare`: every stage for every recording, where one bad file does not stop the others."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from TTS.errors import DataError, SetupError, listing
from TTS.languages import espeak_name
from TTS.preparation.book import Book, text_digest
from TTS.preparation.clips import CutRecording
from TTS.preparation.corrections import Corrections
from TTS.preparation.languages import IDENTIFIER, language_name, likeliest, other_language
from TTS.preparation.listening import Hearing, RecognizerCache
from TTS.preparation.output import ClipRow, corrected_rows, remove_stale_audio, write_dataset
from TTS.preparation.pauses import Interval
from TTS.preparation.recording import Choices, NoMatch, chosen_speaker, cut_recording
from TTS.preparation.review import REVIEW, timestamp, write_review
from TTS.preparation.sources import SourceFiles, find_sources, recordings_in
from TTS.preparation.voices import OTHER_VOICE, unlike_the_rest
from TTS.preparation.workspace import Recording, Workspace, digest, open_workspace
from TTS.progress import progress
from TTS.recognition.recognizer import default_recognizer

log = logging.getLogger(__name__)

_SILENT_DB = -70


@dataclass(frozen=True)
class Prepared:
    """The dataset that `prepare` wrote."""

    path: Path
    language: str  # espeak-ng's code, as it was given or heard
    clips: int  # that are kept
    seconds: float
    skipped: list[str]  # a message for each recording that could not be used


def prepare(
    sources: Sequence[Path],
    out_path: Path,
    text_file: Path | None = None,
    language: str | None = None,
    recognizer: str | None = None,
    device: str = "auto",
    *,
    keep_earlier: bool = True,
    speaker: str | None = None,
    keep_hum: bool = False,
) -> Prepared:
    """Cut recordings into an `ljspeech` dataset at `out_path`, or continue or add to one there.

    Without `keep_earlier`, the recordings of earlier runs leave it unless they are named again.
    """
    paths, folder = [Path(source) for source in sources], Path(out_path)
    found = find_sources(paths, Path(text_file) if text_file else None)
    with open_workspace(folder) as workspace:
        corrections = Corrections(workspace)
        run = _Run(workspace, recognizer, device, Choices(speaker, keep_hum))
        recordings = run.read(found)
        language = run.choose_language(language, recordings)
        run.cut(recordings, language)
        leaving = _leaving(workspace, recordings, paths if keep_earlier else None)
        results = _all_results(workspace, recordings, leaving)
        if not results:
            raise _nothing_usable(run.skipped)
        workspace.state.language = language
        warnings = run.skipped + sound_warnings(results)
        rows = publish(workspace, results, corrections, warnings)
        remove_stale_audio(folder, rows, leaving | set(workspace.state.recordings))
    for warning in warnings:
        log.warning("%s", warning)
    kept = [row for row in rows if row.kept]
    if not kept:
        raise DataError(f"No clip could be kept. {folder / REVIEW} gives the reason for each.")
    seconds = sum(row.clip.seconds for row in kept)
    log.info("%s: %d of %d clips kept, %.1f minutes.", folder, len(kept), len(rows), seconds / 60)
    if labelled := sum(row.model_labelled for row in kept):
        log.info("The texts of %d of them are model-labelled, and may have errors.", labelled)
    log.info("Open %s to hear and correct the doubtful ones.", folder / REVIEW)
    return Prepared(folder, language, len(kept), seconds, run.skipped)


def publish(
    workspace: Workspace,
    results: Sequence[CutRecording],
    corrections: Corrections,
    warnings: Sequence[str],
) -> list[ClipRow]:
    """Write the dataset and its page. The corrections go first, as the list may have held some."""
    rows = corrected_rows(results, corrections)
    corrections.save()
    write_dataset(workspace, rows)
    write_review(workspace.folder, rows, results, warnings, workspace.state.language or "")
    return rows


def holds_any_of(out_path: Path, sources: Sequence[Path]) -> bool | None:
    """Whether that dataset was cut from any of these recordings. None if it names none."""
    workspace = Workspace(out_path)
    if not (known := workspace.state.recordings):
        return None
    files = (file for source in sources for file in recordings_in(source))
    return any(Recording(file, None, workspace).digest in known for file in files)


def _nothing_usable(skipped: list[str]) -> DataError:
    return DataError(
        skipped[0] if len(skipped) == 1 else listing("No recording can be used:", skipped)
    )


class _Run:
    """The stages that work on recordings. Each passes on those for which it has succeeded."""

    def __init__(
        self, workspace: Workspace, recognizer: str | None, device: str, choices: Choices
    ) -> None:
        self._workspace, self._recognizer, self._choices = workspace, recognizer, choices
        self._recognizers = RecognizerCache(device)
        self._book = lru_cache(maxsize=1)(Book)
        self._text_digest = cache(text_digest)
        self._messages: dict[Path, str] = {}

    @property
    def skipped(self) -> list[str]:
        """Why recordings were left out. A bad text that many of them share is named once."""
        return list(dict.fromkeys(self._messages.values()))

    @contextmanager
    def _skipping_on_error(self, path: Path) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self._messages[path] = str(error)
        except PermissionError as error:
            if error.filename != str(path):
                raise
            self._messages[path] = f"{path} may not be read. Check its permissions."

    def read(self, sources: Sequence[SourceFiles]) -> list[Recording]:
        """Decode each new file once, which shows whether it is damaged or silent."""
        recordings: dict[str, Recording] = {}
        for source in progress(sources, len(sources), "Reading the recordings"):
            with self._skipping_on_error(source.audio):
                recording = Recording(source.audio, source.text, self._workspace)
                if twin := recordings.get(recording.digest):
                    log.info("%s is a copy of %s, and is used once.", source.audio, twin.path)
                    continue
                loudness = recording.loudness()
                whole = Interval(0, loudness.seconds)
                if not loudness.voice_seconds(whole) or loudness.levels.max() < _SILENT_DB:
                    raise DataError(
                        f"{source.audio} is silent, or holds only steady noise. Check the "
                        "microphone, and record or export it again."
                    )
                recordings[recording.digest] = recording
        if not recordings and not self._workspace.state.recordings:
            raise _nothing_usable(self.skipped)
        return list(recordings.values())

    def choose_language(self, given: str | None, recordings: Sequence[Recording]) -> str:
        """The one given, else that of the folder's last run, else that of the longest recording."""
        if language := given or self._workspace.state.language:
            return espeak_name(language)
        longest = max(recordings, key=lambda recording: recording.loudness().seconds)
        guess = likeliest(self._languages(longest, self._recognizer or IDENTIFIER))
        log.info(
            "%s sounds like %s, with probability %.0f%%. If that is wrong, give --language.",
            *(longest.path.name, guess, 100 * guess.probability),
        )
        return guess.language

    def _languages(self, recording: Recording, name: str) -> dict[str, float]:
        own = self._recognizers.languages(recording, name)
        return own or self._recognizers.languages(recording, IDENTIFIER)

    def cut(self, recordings: Sequence[Recording], language: str) -> None:
        """Store a result for each recording that has none for these settings."""
        hearings = []
        for recording in recordings:
            name = self._recognizer or default_recognizer(language, recording.text is not None)
            hearings.append(Hearing(recording, name, language, self._recognizers))
        hearings.sort(key=lambda hearing: hearing.name)  # each model is then needed in one go
        windows = {}
        for hearing in hearings:
            with self._skipping_on_error(hearing.recording.path):
                result = self._workspace.result(hearing.recording.digest, only_if_whole=True)
                if result is None or result.settings != self._settings(hearing):
                    self._check_before_listening(hearing)
                    windows[hearing] = hearing.windows_left()
        if done := len(hearings) - len(windows) - len(self._failed(hearings)):
            log.info("Recordings that an earlier run has finished: %d.", done)
        for _ in progress(self._listen(windows), sum(map(len, windows.values())), "Listening"):
            pass
        for hearing in windows:
            if not self._failed([hearing]):
                with self._skipping_on_error(hearing.recording.path):
                    self._cut_one(hearing)

    def _failed(self, hearings: Sequence[Hearing]) -> list[Hearing]:
        return [hearing for hearing in hearings if hearing.recording.path in self._messages]

    def _settings(self, hearing: Hearing) -> str:
        text = hearing.recording.text
        choices = () if self._choices == Choices() else self._choices
        text_digest = text and self._text_digest(text, hearing.language)
        return digest(hearing.name, hearing.language, text_digest, *choices)

    def _check_before_listening(self, hearing: Hearing) -> None:
        """Whisper translates speech in another language, and is sure of the result."""
        recording = hearing.recording
        if recording.text is None:
            log.info("%s has no text, and is transcribed by %s.", recording.path, hearing.name)
        else:
            log.info("%s is aligned to %s.", recording.path, recording.text)
        # A bad text or label is to fail at once.
        book = self._book(recording.text, hearing.language) if recording.text else None
        chosen_speaker(book, self._choices.speaker, recording.path)
        _require_language(hearing, self._recognizers.languages(recording, hearing.name))

    def _listen(self, windows: dict[Hearing, list[Interval]]) -> Iterator[Interval]:
        for hearing, spans in windows.items():
            with self._skipping_on_error(hearing.recording.path):
                yield from hearing.listen(spans)

    def _cut_one(self, hearing: Hearing) -> None:
        recording, folder = hearing.recording, self._workspace.folder
        book = self._book(recording.text, hearing.language) if recording.text else None
        try:
            result = cut_recording(hearing, book, self._choices, self._settings(hearing), folder)
        except NoMatch:
            with suppress(SetupError):  # without the model that tells languages, the text is blamed
                _require_language(hearing, self._languages(recording, hearing.name))
            raise
        self._workspace.save_result(recording.digest, result)


def _require_language(hearing: Hearing, probabilities: dict[str, float]) -> None:
    if other := other_language(probabilities, hearing.language):
        raise DataError(
            f"{hearing.recording.path} sounds like {other}, not {language_name(hearing.language)}. "
            f"Prepare it with --language {other.language}, in a folder for that language."
        )


def _leaving(
    workspace: Workspace, recordings: Sequence[Recording], named: Sequence[Path] | None
) -> set[str]:
    """The recordings of earlier runs that have gone from the files and folders named.

    With None for those, it is all that are not named again.
    """
    places = [path.absolute() for path in named or ()]
    gone = {
        name
        for name, path in workspace.state.recordings.items()
        if named is None or any(map(Path(path).is_relative_to, places))
    }
    return gone - {recording.digest for recording in recordings}


def _all_results(
    workspace: Workspace, recordings: Sequence[Recording], leaving: set[str]
) -> list[CutRecording]:
    now = {recording.digest: str(recording.path.absolute()) for recording in recordings}
    known = workspace.state.recordings
    earlier = {
        name: path for name, path in known.items() if name not in now and name not in leaving
    }
    if earlier:
        log.info("Recordings of earlier runs that stay in the dataset: %d.", len(earlier))
    results = {}
    for name, path in (earlier | now).items():
        if result := workspace.result(name):
            result.source = path.encode(errors="replace").decode()
            results[name] = result
        elif name in earlier:
            log.warning("Clips of %s are missing, so it is left out. Name it again.", path)
    workspace.state.recordings = {name: (earlier | now)[name] for name in results}
    return list(results.values())


def sound_warnings(results: Sequence[CutRecording]) -> list[str]:
    """Each recording's own warnings, and those for a change of voice, whose clips get a flag."""
    good = [clip for result in results for clip in result.clips if not clip.problem]
    others = {clip.id for clip in unlike_the_rest(good)}
    warnings = []
    for result in results:
        name = Path(result.source).name
        warnings += [f"{name}: {warning}" for warning in result.warnings]
        if changed := [clip for clip in result.clips if clip.id in others]:
            first = timestamp(changed[0].start)
            warnings.append(
                f"{name}: the voice seems to change in {len(changed)} of {len(result.clips)} "
                f"clips, first at {first}. If that is someone else, drop them."
            )
        for clip in changed:
            clip.flags.append(OTHER_VOICE)
    return warnings
