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


def packed(message: bytes) -> Packed | None:
    """None unless it is GRIB 1 with ECMWF's seasonal header, simply packed in whole bytes."""
    view = memoryview(message)
    grid = 8 + int.from_bytes(view[8:11])
    product = view[8:grid]
    if view[7] != 1 or len(product) < 60 or product[7] != _GRID_WITHOUT_BITMAP:
        return None
    if (
        _ECMWF not in (product[4], product[25])
        or product[40] not in (_BURST, _LAGGED)
        or _signed(product[26:28])
    ):
        return None
    begin = grid + int.from_bytes(view[grid : grid + 3])
    data = view[begin:-4]
    count = int.from_bytes(view[grid + 6 : grid + 8]) * int.from_bytes(view[grid + 8 : grid + 10])
    if (
        len(data) < 12
        or len(data) < 11 + count * data[10] // 8
        or int.from_bytes(data[:3]) != len(data)
        or data[3] & 0xF0
        or data[10] not in (8, 16, 24)
    ):
        return None
    # Scanning by columns.
    if begin - grid < 28 or view[grid + 27] & 0x20:
        return None
    header = bytearray(view[8:begin])
    header[_NUMBER] = bytes(2)
    if product[40] == _LAGGED:
        # A lagged member's own date and step.
        header[12:17], header[18:20] = bytes(5), bytes(2)
    return Packed(bytes(header), int.from_bytes(product[_NUMBER]), data)
