"""The models that the trainer can train, one package for each."""
