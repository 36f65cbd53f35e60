"""The evidence for a forecast, line by line, and what it adds up to."""
