"""Saved results. They only spare a computation, so failing to save or load one is never an error."""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from . import tensors
from .atomic import sweep, writing
from .errors import MeiyuError

MAX_BYTES = 2**30
# Clusters limit inodes as well as bytes.
MAX_FILES = 2000


class ResultStore:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._shared = root / "results"

    @cached_property
    def _own(self) -> Path:
        """Where this user may write: the workspace, or else their own cache folder."""
        if os.access(self._root, os.W_OK) and (os.access(self._shared, os.W_OK) or not self._shared.exists()):
            # A rerun after a kill may find all that it needs, and so never write here.
            sweep(self._shared)
            return self._shared
        import platformdirs

        return platformdirs.user_cache_path("meiyu") / "results"

    def _name(self, key: str) -> str:
        return hashlib.sha256(key.encode()).hexdigest()[:32] + ".safetensors"

    def get(self, key: str) -> tuple[str, dict[str, np.ndarray]] | None:
        for folder in dict.fromkeys((self._shared, self._own)):
            path = folder / self._name(key)
            with suppress(OSError, ValueError):
                found = tensors.decode(path.read_bytes())
                with suppress(OSError):
                    os.utime(path)
                return found
        return None

    def put(self, key: str, text: str, arrays: dict[str, np.ndarray]) -> None:
        # With no home at all, the cache folder is a relative "~", which must not be made here.
        if not self._own.is_absolute():
            return
        with suppress(MeiyuError, OSError):
            with writing(self._own / self._name(key)) as temporary:
                temporary.write_bytes(tensors.encode(text, arrays))
            self._trim()

    def _trim(self) -> None:
        """Drops those that were used longest ago."""
        files = [(path.stat(), path) for path in self._own.glob("*.safetensors")]
        total = 0
        for count, (stat, path) in enumerate(sorted(files, key=lambda file: -file[0].st_mtime_ns)):
            total += stat.st_size
            if count >= MAX_FILES or (count and total > MAX_BYTES):
                path.unlink(missing_ok=True)
