"""A voice in Piper's format: one graph from phoneme ids to a wave, and a JSON file beside it."""
