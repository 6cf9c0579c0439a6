"""`tts benchmark`: checks and times the training step on this machine, with made-up clips."""
