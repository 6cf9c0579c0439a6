"""The same as `tts distribute`."""

import sys

from TTS.cli.main import main

if __name__ == "__main__":
    sys.exit(main(["distribute", *sys.argv[1:]]))
