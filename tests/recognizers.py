"""Skips a test where a model cannot be downloaded, and for no fault of our own code."""

from functools import cache

import huggingface_hub
import pytest
from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError

ENGLISH = "facebook/wav2vec2-base-960h"
SMALLEST_WHISPER = "openai/whisper-tiny"


@cache
def _download_problem(name):
    try:
        huggingface_hub.hf_hub_download(name, "config.json")
    except (LocalEntryNotFoundError, HfHubHTTPError) as error:
        return str(error).splitlines()[0]
    return None


def needs_recognizer(name=ENGLISH):
    if problem := _download_problem(name):
        pytest.skip(f"{name} cannot be downloaded: {problem}")
