"""Where each user left the app, kept outside the workspace because a team may share that."""

import contextlib
import hashlib
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import platformdirs

from ...cache.atomic import write_text
from ...cache.errors import MeiyuError


class Place:
    """A convenience only: a file that cannot be read or written means starting from the defaults."""

    def __init__(self, root: Path) -> None:
        name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:16]
        self.path = platformdirs.user_state_path("meiyu") / f"{name}.json"
        try:
            self._values = dict(json.loads(self.path.read_bytes()))
        except (OSError, ValueError, TypeError):
            self._values = {}
        self._writer = ThreadPoolExecutor(1)

    def get(self, key: str, default: Any) -> Any:
        value = self._values.get(key)
        return value if isinstance(value, type(default)) else default

    def keep(self, key: str, value: object) -> None:
        """Writes at once, so that a dropped connection loses nothing, but no key waits for the disk."""
        if self._values.get(key) != value:
            self._values[key] = value
            self._writer.submit(self._write, json.dumps(self._values))

    def finish(self) -> None:
        self._writer.submit(lambda: None).result()

    def _write(self, text: str) -> None:
        with contextlib.suppress(OSError, MeiyuError):
            write_text(self.path, text)
