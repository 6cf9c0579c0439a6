"""The vocoder that a voice trains for itself. docs/vocoder.md explains the method.

Shapes use B for the batch, T for frames, M for mel bands, N for samples and D for features.
"""
