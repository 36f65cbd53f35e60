"""Converted values wait on disk, so an import's memory does not grow with its files."""

from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

from ..store.datafile import Layout


@dataclass(frozen=True, eq=False, slots=True)
class Part:
    """Spooled values of one variable on (time, member, *place)."""

    layout: Layout
    origin: str
    """The file that they came from."""
    native: float
    file: BinaryIO
    offset: int

    def row(self, row: int) -> np.ndarray:
        values = np.empty(self.layout.shape[1:], np.float32)
        self.file.seek(self.offset + row * values.nbytes)
        self.file.readinto(values.data)  # pyright: ignore[reportAttributeAccessIssue]
        return values


class Spool:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._size = file, 0

    def put(self, layout: Layout, values: np.ndarray, origin: str, native: float) -> Part:
        part = Part(layout, origin, native, self._file, self._size)
        self._file.seek(self._size)
        self._size += self._file.write(np.ascontiguousarray(values, np.float32).data)
        return part
