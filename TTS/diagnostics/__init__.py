"""`tts benchmark` and `tts --version`: what this machine has, and how well it trains."""
