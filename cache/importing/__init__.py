"""`add`: from what readers yield to files in the store."""
