"""The models that a fold fits, and their blend."""
