"""Training Tacotron2: its data, losses, evaluation and first config."""
