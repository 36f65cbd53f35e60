"""Scores and probabilities, on bare arrays."""
