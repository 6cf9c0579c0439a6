"""Text normalisation, cleaners, phonemes and symbols."""
