"""Commented JSON to frozen, typed sections."""
