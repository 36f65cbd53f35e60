"""Converted values wait on disk, so an import's memory does not grow with its files."""

import os
import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..store import places
from ..store.datafile import Layout


@dataclass(frozen=True, eq=False, slots=True)
class Part:
    """Spooled values of one variable on (time, member, *place)."""

    layout: Layout
    origin: str
    """The file that they came from."""
    native: float
    file: Path
    offset: int
    stamped: bool
    """Its periods were taken for single months from dates alone."""

    def row(self, row: int) -> np.ndarray:
        # A file for each station makes millions of calls, and Python's own files are slow to open.
        values = np.empty((len(self.layout.members), *places.shape(self.layout.place)), np.float32)
        file = os.open(self.file, os.O_RDONLY)
        try:
            if os.preadv(file, [values.data], self.offset + row * values.nbytes) != values.nbytes:
                raise OSError(f"{self.file} has been cut short")
        finally:
            os.close(file)
        return values


class Spool:
    """A file in a new folder of its own, so that any number can be filled at once, on any machine."""

    def __init__(self, scratch: Path) -> None:
        self.folder = scratch / secrets.token_hex(6)
        self.folder.mkdir()
        self._file, self._size = self.folder / "spool", 0

    def put(
        self, layout: Layout, values: np.ndarray, origin: str, native: float, stamped: bool = False
    ) -> Part:
        part = Part(layout, origin, native, self._file, self._size, stamped)
        with self._file.open("ab") as file:
            self._size += file.write(np.ascontiguousarray(values, np.float32).data)
        return part
