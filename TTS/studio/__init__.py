"""`tts studio`: one local page to record, review, build and try a voice."""
