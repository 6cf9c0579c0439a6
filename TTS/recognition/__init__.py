"""Speech recognisers, which score a voice and time the words of a long recording."""
