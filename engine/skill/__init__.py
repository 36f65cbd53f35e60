"""Scores, probabilities and cross-validated skill."""
