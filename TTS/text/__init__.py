"""Cleaners, phonemes and symbols."""
