"""Corpus readers, caches, the sampler and the loader."""
