"""The lines that show progress where there is no terminal."""

import logging
from types import SimpleNamespace

import pytest

from TTS import progress


@pytest.mark.parametrize(
    ("durations", "lines"),
    [
        ([900, 120, 120, 120], ["Work: 2/4, about 4 min left", "Work: 3/4, about 2 min left"]),
        ([900, 0, 0, 0], []),
    ],
)
def test_the_time_left_follows_the_pace_after_a_slow_start(monkeypatch, caplog, durations, lines):
    clock = SimpleNamespace(seconds=0, monotonic=lambda: clock.seconds)
    monkeypatch.setattr(progress, "time", clock)
    monkeypatch.setattr(progress, "log", logging.getLogger("progress"))
    with caplog.at_level(logging.INFO):
        for seconds in progress.progress(durations, 4, "Work"):
            clock.seconds += seconds
    assert caplog.messages[1:3] == lines
