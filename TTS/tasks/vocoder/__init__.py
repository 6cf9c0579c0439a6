"""The source-filter vocoder as a task for the trainer."""
