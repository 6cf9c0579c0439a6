"""Faster forms of the teacher-forced pass, equal to the plain ones in outputs and gradients."""
