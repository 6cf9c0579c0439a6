"""The same as `tts train`."""

import sys

from TTS.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
