"""Measuring a voice: its attention, what a recogniser hears, and how natural it sounds."""
