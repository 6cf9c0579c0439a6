"""Synthetic corpora, and the recipes that the demo trains on them."""
