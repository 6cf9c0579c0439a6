"""Which folders of a dataset name its speakers."""

from pathlib import Path

import pytest

from TTS.data.folder_layouts import folder_speaker


@pytest.mark.parametrize(
    ("root", "clip", "speaker"),
    [
        ("en-US", "0000000001_0300000050_General/1.webm", None),
        ("en-US", "Chat/1.webm", None),
        ("mine", "3000000001_0300000300_Chat/1.wav", None),
        ("output", "user_1/en-US/Chat/1.webm", "user_1"),
        ("en-US", "anna/1.wav", "anna"),
    ],
)
def test_piper_recording_studios_groups_of_prompts_are_no_speakers(root, clip, speaker):
    assert folder_speaker(Path(root, clip), Path(root)) == speaker
