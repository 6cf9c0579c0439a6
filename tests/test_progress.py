"""The lines that show progress where there is no terminal."""

import logging
from types import SimpleNamespace

from TTS import progress


def test_the_time_left_follows_the_pace_so_far(monkeypatch, caplog):
    clock = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(progress, "log", logging.getLogger("progress"))
    with caplog.at_level(logging.INFO):
        for _ in progress.progress(range(3), 3, "Work"):
            clock.seconds += 120
    assert caplog.messages[1:3] == ["Work: 1/3, about 4 min left", "Work: 2/3, about 2 min left"]
