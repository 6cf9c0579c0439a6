"""`tts serve`: voices behind the protocols that existing clients speak."""
