"""Deciding how a voice is trained: on what, with which settings, and for how long."""
