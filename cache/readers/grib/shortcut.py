"""A shortcut past ecCodes for the members of a C3S field.

Opening a message costs ecCodes more than unpacking it. The members of one field differ only in a few bytes
of their headers, so ecCodes reads the first, and the rest are unpacked here. Octets are numbered from 1 in
the WMO's manual and from 0 here.
"""

from typing import NamedTuple

import numpy as np

_BURST, _LAGGED = 16, 12
_ECMWF = 98
_NUMBER = slice(49, 51)
_GRID_WITHOUT_BITMAP = 0x80


class Packed(NamedTuple):
    key: bytes
    """The header without what tells members apart: equal keys mean the same field on the same grid."""
    member: int
    data: memoryview
    """The binary data section."""

    def unpack(self, values: np.ndarray) -> None:
        """Fills a float32 field. It equals ecCodes's to the last bit, as only the final sum is rounded."""
        data, width = self.data, self.data[10] // 8
        if width == 3:
            # Each value is read with the byte before it, which is then masked off.
            integers = np.ndarray(values.size, ">u4", data, 10, (3,)) & 0xFFFFFF
        else:
            integers = np.frombuffer(data, f">u{width}", values.size, 11)
        values[:] = integers.reshape(values.shape)
        values *= 2.0 ** _signed(data[4:6])
        # The reference value is an IBM float.
        values += (-1) ** (data[6] >> 7) * int.from_bytes(data[7:10]) * 16.0 ** ((data[6] & 0x7F) - 70)


def _signed(octets: memoryview) -> int:
    number = int.from_bytes(octets)
    return -(number & 0x7FFF) if number & 0x8000 else number


def sections(message: bytes) -> list[memoryview]:
    """GRIB 1's product, perhaps grid and bitmap, and data. A wrong length would crash ecCodes."""
    rest, found = memoryview(message)[8:-4], []
    for _ in range((int.from_bytes(rest[7:8]) & 0xC0).bit_count() + 1):
        length = int.from_bytes(rest[:3])
        if not 6 <= length <= len(rest) - 11:
            raise ValueError("a section is longer than its message")
        found.append(rest[:length])
        rest = rest[length:]
    return [*found, rest]


def packed(message: bytes) -> Packed | None:
    """None unless it is GRIB 1 with ECMWF's seasonal header, simply packed in whole bytes."""
    if message[7] != 1:
        return None
    product, *others, data = sections(message)
    if len(product) < 60 or product[7] != _GRID_WITHOUT_BITMAP or len(grid := others[0]) < 28:
        return None
    seasonal = _ECMWF in (product[4], product[25]) and product[40] in (_BURST, _LAGGED)
    by_rows, decimal_scale = not grid[27] & 0x20, _signed(product[26:28])
    simple = not data[3] & 0xF0 and data[10] in (8, 16, 24) and not decimal_scale
    fits_float32 = abs(_signed(data[4:6])) <= 90 and data[6] & 0x7F <= 90
    whole = len(data) >= 11 + int.from_bytes(grid[6:8]) * int.from_bytes(grid[8:10]) * data[10] // 8
    if not (seasonal and by_rows and simple and fits_float32 and whole):
        return None
    header = bytearray(product) + grid
    header[_NUMBER] = bytes(2)
    if product[40] == _LAGGED:
        # A lagged member's own date and step.
        header[12:17], header[18:20] = bytes(5), bytes(2)
    return Packed(bytes(header), int.from_bytes(product[_NUMBER]), data)
