"""The source-filter vocoder as a task for the trainer.

In training the pulses follow pitch labels. The loss has spectral distances, the pitch and voicing
labels, and soon the verdict of discriminators.

A voice's predicted mels are blurred, and the vocoder must learn to put the detail back. So most
examples start from the voice's teacher-forced mel, or from that mel fed through the voice once or
twice more, which is nearer to free-running speech. The target is always the recording.
"""
