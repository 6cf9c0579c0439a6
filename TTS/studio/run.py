"""Opening a studio's folder, and serving its page until a signal comes."""

import json
import logging
import uuid
from dataclasses import asdict, dataclass
from pathlib import Path

import pydantic

from TTS.checkpoint.spec import require_version
from TTS.data.writer import PREPARATION_FOLDER
from TTS.errors import ConfigError, DataError
from TTS.files import claimed_folder, read_json, write_text
from TTS.languages import base_code, espeak_name
from TTS.preparation.workspace import Workspace
from TTS.server.limits import Limits
from TTS.server.run import QuietServer, listen
from TTS.studio.app import Studio, create_app
from TTS.studio.builds import Builds
from TTS.studio.prepared import PreparedClips
from TTS.studio.script import english_script, script_from
from TTS.studio.takes import WORK_FOLDER, Takes

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Settings:
    """What `.studio/studio.json` holds, beside its format's version."""

    key: str  # by which a browser tells this folder's unsent takes from another's
    language: str
    script: list[str]


def run_studio(folder: Path, language: str | None, text_file: Path | None, port: int) -> None:
    is_prepared = (folder / PREPARATION_FOLDER).is_dir()
    if is_prepared:
        (folder / WORK_FOLDER).mkdir(exist_ok=True)
    with (
        claimed_folder(folder, WORK_FOLDER, "tts studio"),
        listen("127.0.0.1", port, Limits(), "--port") as listener,
    ):
        settings = _settings(folder, language, text_file, is_prepared=is_prepared)
        clips = (PreparedClips if is_prepared else Takes)(folder, settings.language)
        clips.kept()  # so that a list that cannot be read is named now
        builds = Builds(folder / WORK_FOLDER / "builds", settings.language)
        studio = Studio(folder, settings.key, settings.language, settings.script, clips, builds)
        log.info("The studio is at http://127.0.0.1:%d. Ctrl-C ends it.", listener.getsockname()[1])
        with builds.going_on():
            QuietServer(create_app(studio)).run([listener])


def _settings(
    folder: Path, asked: str | None, text_file: Path | None, *, is_prepared: bool
) -> Settings:
    path = folder / WORK_FOLDER / "studio.json"
    stored = _read_settings(path) if path.exists() else None
    own = Workspace(folder).state.language if is_prepared else stored and stored.language
    language = espeak_name(asked) if asked else own or "en-us"
    if own and base_code(own) != base_code(language):
        raise ConfigError(f"--language: {folder} is for {own}. Give {language} its own folder.")
    if is_prepared and text_file:
        raise ConfigError(
            f"--text_file is for recording, and {folder} is `tts prepare`'s. Use a new folder."
        )
    if is_prepared:
        script = []
    elif text_file:
        script = script_from(text_file, language)
    elif stored:
        script = stored.script
    elif base_code(language) == "en":
        script = english_script(language)
    else:
        raise ConfigError(
            f"Only English has a script built in. Give a text in {language} as --text_file, such "
            "as a story or some articles, and sentences are picked from it."
        )
    settings = Settings(stored.key if stored else uuid.uuid4().hex, language, script)
    if settings != stored:
        values = {"format_version": FORMAT_VERSION} | asdict(settings)
        write_text(path, json.dumps(values, ensure_ascii=False, indent=1))
    return settings


def _read_settings(path: Path) -> Settings:
    values = read_json(path)
    require_version(values, FORMAT_VERSION, path)
    try:
        return pydantic.TypeAdapter(Settings).validate_python(values)
    except pydantic.ValidationError:
        raise DataError(f"{path} is damaged. Delete it; the recordings are not in it.") from None
