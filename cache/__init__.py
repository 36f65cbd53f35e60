"""Gets data in and keeps it."""
