"""The stored format and the run folder."""
