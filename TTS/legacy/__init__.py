"""All translation of Mozilla TTS's and Coqui's stored formats."""
