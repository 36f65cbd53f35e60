"""Converted values wait on disk, so an import's memory does not grow with its files."""

import secrets
from dataclasses import dataclass
from pathlib import Path

import numpy as np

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
        values = np.empty(self.layout.shape[1:], np.float32)
        with self.file.open("rb", buffering=0) as file:
            file.seek(self.offset + row * values.nbytes)
            if file.readinto(values.data) != values.nbytes:
                raise OSError(f"{self.file} has been cut short")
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
