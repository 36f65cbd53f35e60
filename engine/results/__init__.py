"""What the engine hands to the app, the commands and the report. Nothing here imports torch."""
