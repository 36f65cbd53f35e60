"""Issued forecasts, and their verification."""
