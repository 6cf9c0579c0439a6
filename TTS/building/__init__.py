"""`tts build`: from recordings to a finished voice, by running the other stages in turn."""
