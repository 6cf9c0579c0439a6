"""Intelligibility, judged by a speech recogniser."""
