"""A forecast, several starts side by side, and one point's past."""
