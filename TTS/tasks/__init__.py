"""The models that the trainer can train, one package for each."""

RANK_MODULE = "TTS.tasks.table"  # The launcher runs it once for each rank, and need not import it.
