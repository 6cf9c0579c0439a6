"""Mel spectrograms to waves."""

NO_RISE = -1  # in place of the frame from which a question's pitch rises
