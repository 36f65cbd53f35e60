"""From the cache to a stored model."""
