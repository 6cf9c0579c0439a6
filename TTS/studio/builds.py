"""The studio's builds. Each is `tts build` in a process of its own, on its own copy of the clips.

They lie in numbered folders, so the last finished voice still speaks while the next is built.
"""

import os
import shutil
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from TTS.building.clock import stage_title
from TTS.building.ledger import STAGES, Stage, read_ledger
from TTS.config.load import override_text
from TTS.data.writer import clip_path, write_metadata
from TTS.errors import DataError
from TTS.files import new_folder
from TTS.preparation.workspace import digest, load, store
from TTS.system.interpreter import module_arguments

_STOP_SIGNAL = getattr(signal, "CTRL_BREAK_EVENT", signal.SIGTERM)
_SECONDS_TO_SAVE = 60
_LINES_OF_A_FAILURE = 6
_ORDER_FILE, _LOG_FILE = "order.json", "build.log"


@dataclass(frozen=True)
class Order:
    """What was asked of one build, and the process that last worked on it."""

    clips: str  # a digest of their ids and texts
    minutes: float
    credits: dict[str, str]
    is_wanted: bool = True  # false once the user has stopped it
    process: tuple[int, float] | None = None  # its number, and when it started


class Builds:
    def __init__(self, home: Path, language: str) -> None:
        self._home, self._language = home, language
        self._lock = threading.RLock()
        self._child: subprocess.Popen[bytes] | None = None

    @contextmanager
    def going_on(self) -> Iterator[None]:
        """A build that the studio's end cut short goes on at its next start."""
        for folder in self._folders()[-1:]:
            if _order(folder).is_wanted and not (_is_finished(folder) or self._process(folder)):
                self._launch(folder, _order(folder))
        try:
            yield
        finally:
            if process := self._ask_to_stop():
                psutil.wait_procs([process], _SECONDS_TO_SAVE)

    def start(
        self, clips: Mapping[str, tuple[Path, str]], minutes: float, credits: dict[str, str]
    ) -> None:
        """`clips` has each one's audio and text. An unfinished build of the same goes on."""
        with self._lock:
            folders = self._folders()
            if folders and self._process(folders[-1]):
                raise DataError("A build is running already. Wait for it, or stop it first.")
            texts = {clip_id: text for clip_id, (_, text) in clips.items()}
            order = Order(digest(texts), minutes, credits)
            if folders and not _is_finished(folders[-1]):
                begun = _order(folders[-1])
                if (begun.clips, begun.credits) == (order.clips, credits):
                    return self._launch(folders[-1], order)
            numbers = [int(path.name) for path in self._home.glob("*") if path.name.isdecimal()]
            folder = self._home / str(max(numbers, default=0) + 1)
            with new_folder(folder) as draft:
                for clip_id, (audio, _) in clips.items():
                    _link_or_copy(audio, clip_path(draft / "clips", clip_id))
                write_metadata(draft / "clips", texts)
                store(draft / _ORDER_FILE, asdict(order))
            self._launch(folder, order)

    def stop(self) -> None:
        with self._lock:
            for folder in self._folders()[-1:]:
                self._ask_to_stop()
                store(folder / _ORDER_FILE, asdict(replace(_order(folder), is_wanted=False)))

    def newest_voice(self) -> Path | None:
        finished = filter(_is_finished, reversed(self._folders()))
        return next((folder / "voice" for folder in finished), None)

    def status(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """Of the newest build. `texts` are those of the clips that are kept now."""
        with self._lock:
            if not (folders := self._folders()):
                return {"state": "none"}
            folder, order = folders[-1], _order(folders[-1])
            is_running = self._process(folder) is not None
        ledger = read_ledger(folder / "voice")
        if ledger and ledger.is_finished:
            state = "finished"
        elif is_running:
            state = "running" if order.is_wanted else "stopping"
        else:
            state = "failed" if order.is_wanted else "stopped"
        stage: Stage = "check"
        if ledger:
            stage = next((name for name in STAGES[1:] if name not in ledger.endings), "scores")
        return {
            "state": state,
            "stage": stage_title(stage),
            "minutes": order.minutes,
            "seconds_left": max(0, 60 * order.minutes - (ledger.spent if ledger else 0)),
            "has_these_clips": order.clips == digest(texts),
            "credits": order.credits,
            "failure": _last_words(folder / _LOG_FILE) if state == "failed" else "",
        }

    def _folders(self) -> list[Path]:
        found = (path.parent for path in self._home.glob(f"*/{_ORDER_FILE}") if load(path))
        return sorted((f for f in found if f.name.isdecimal()), key=lambda f: int(f.name))

    def _launch(self, folder: Path, order: Order) -> None:
        command = [sys.executable, *module_arguments("TTS"), "build", str(folder / "clips")]
        command += [f"--out_path={folder / 'voice'}", f"--language={self._language}"]
        command += [f"--max_minutes={order.minutes}"]
        command += [f"--set={override_text(f'credits.{k}', v)}" for k, v in order.credits.items()]
        with (folder / _LOG_FILE).open("ab") as log:
            self._child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        process = (self._child.pid, psutil.Process(self._child.pid).create_time())
        store(folder / _ORDER_FILE, asdict(replace(order, process=process)))

    def _process(self, folder: Path) -> psutil.Process | None:
        """The one that is building there. It may have outlived a studio that was killed."""
        if self._child:
            self._child.poll()  # so that one that has ended leaves the table of processes
        if known := _order(folder).process:
            with suppress(psutil.Error):
                process = psutil.Process(known[0])
                if process.create_time() == known[1] and process.status() != psutil.STATUS_ZOMBIE:
                    return process
        return None

    def _ask_to_stop(self) -> psutil.Process | None:
        for folder in self._folders()[-1:]:
            if process := self._process(folder):
                with suppress(psutil.NoSuchProcess):
                    process.send_signal(_STOP_SIGNAL)
                return process
        return None


def _order(folder: Path) -> Order:
    return Order(**load(folder / _ORDER_FILE))


def _is_finished(folder: Path) -> bool:
    ledger = read_ledger(folder / "voice")
    return ledger is not None and ledger.is_finished


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source)
    except OSError:  # as on a memory stick
        shutil.copyfile(source, target)


def _last_words(log: Path) -> str:
    text = log.read_text(encoding="utf-8", errors="replace") if log.exists() else ""
    last_lines = "\n".join(text.splitlines()[-_LINES_OF_A_FAILURE:])
    return last_lines.rpartition("Error: ")[2]
