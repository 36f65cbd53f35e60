"""Finds a workspace without loading anything, so that the app can paint first."""

import os
from pathlib import Path

SETTINGS_FILE = "meiyu.toml"


def locate(start: str | Path) -> Path | None:
    """The nearest folder with settings, from `start` upwards."""
    start = Path(start).absolute()
    return next((path for path in (start, *start.parents) if os.access(path / SETTINGS_FILE, os.F_OK)), None)
