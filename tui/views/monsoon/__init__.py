"""The monsoon ensemble. Its three skill figures always stand together."""
