"""Regions: their names, their polygons, and the points that they hold."""
