"""Mel spectrograms to waves."""
