"""Lets `python -m TTS` stand for the `tts` command."""

import sys

from TTS.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
