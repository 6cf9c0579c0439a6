"""The trainer, which knows no model. Start with `task.py` for what it asks, and `loop.py`."""
