"""The vision transformer and the hardware that runs it. Nothing here knows of a workspace."""
