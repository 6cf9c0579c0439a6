"""The reader for a Kaldi data folder: `text`, `wav.scp`, and optionally `utt2spk`."""

from collections.abc import Iterator
from pathlib import Path

from TTS.data.audio_files import AudioFinder, Missing, Wanted
from TTS.data.clips import DatasetSource, Entry, Problem
from TTS.data.transcripts.table import TableRow, tidy
from TTS.errors import DataError
from TTS.files import numbered_lines


class SegmentedRecordings(DataError):
    """The folder's utterances are stretches of longer recordings."""


def read_kaldi(source: DatasetSource) -> Iterator[Entry | Problem]:
    """Its "lists" are the `text` files, or their folders."""
    for path in (source.root / name for name in source.lists or ("text",)):
        yield from _read_folder(path / "text" if path.is_dir() else path, source)


def _rows(path: Path, source: DatasetSource) -> list[TableRow]:
    """Each line as its first word and the rest."""
    lines = numbered_lines(source.read_text(path))
    return [
        TableRow(number, [*map(tidy, line.split(maxsplit=1)), ""][:2]) for number, line in lines
    ]


def _speakers(path: Path, source: DatasetSource) -> dict[str, str]:
    """Kaldi's way to say that the speakers are unknown is to name each after its utterance."""
    pairs = (row.cells for row in _rows(path, source)) if path.is_file() else ()
    return {utterance: speaker for utterance, speaker in pairs if speaker != utterance}


def _read_folder(text: Path, source: DatasetSource) -> Iterator[Entry | Problem]:
    script = text.with_name("wav.scp")
    if (segments := text.with_name("segments")).is_file():
        raise SegmentedRecordings(
            f"{segments} cuts utterances from longer recordings, which is not supported. Write a "
            "file for each with Kaldi's extract_wav_segments_data_dir.sh, or use `tts prepare`."
        )
    recordings = {row.cells[0]: row for row in _rows(script, source)}
    speakers = _speakers(text.with_name("utt2spk"), source)
    finder = AudioFinder(source.root / (source.audio_folder or ""))
    folders = (str(finder.root), str(text.parent))
    files = {name: row.cells[1] for name, row in recordings.items() if row.cells[1][-1:] != "|"}
    found = finder.find_all([Wanted(file, folders) for file in files.values()])
    audio_of = dict(zip(files, found, strict=True))
    for line, (name, transcript), _ in _rows(text, source):
        if name not in recordings:
            yield Problem(str(text), line, f"{name[:200]!r} is not in {script}. Add it there.")
        elif name not in files:
            message = "this is a command, and commands are never run. Give the audio file's path."
            yield Problem(str(script), recordings[name].line, message)
        elif isinstance(audio := audio_of[name], Missing):
            yield Problem(str(script), recordings[name].line, audio.message)
        else:
            speaker = speakers.get(name) or source.speaker
            yield Entry(audio, " ".join(transcript.split()), speaker, str(text), line)
