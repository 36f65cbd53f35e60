"""The bridging model, which turns circulation into rain."""
