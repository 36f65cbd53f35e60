"""Reasons to believe or doubt one forecast."""
