"""The settings of a workspace, and the file that holds them."""

from .model import RegionSpec, Settings, Sources

__all__ = ["RegionSpec", "Settings", "Sources"]
