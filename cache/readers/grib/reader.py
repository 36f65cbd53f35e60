"""Walks through a GRIB file, and gathers its messages into pieces."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import BinaryIO, TextIO

import eccodes
import numpy as np

from ...errors import MeiyuError
from ..piece import Piece, Request
from .labels import Label, Labeller, Message
from .shortcut import Packed, packed

_BUFFERED_BYTES = 2**26
# Messages are padded, or follow a bulletin's heading. More than this between two was a message once.
_MAX_GAP_BYTES = 240
_DAMAGED = "it is damaged or cut short, and cannot be read as GRIB ({}). Download or copy it again."

Members = dict[str, np.ndarray | Packed]


def read(path: Path, request: Request) -> Iterator[Piece]:
    _silence()
    waiting: dict[Label, Members] = {}
    buffered = 0
    try:
        for label, member, field in _fields(path, request):
            if buffered > _BUFFERED_BYTES or member in waiting.get(label, ()):
                yield from _pieces(waiting, request.codes)
                buffered = 0
            waiting.setdefault(label, {})[member] = field
            buffered += 4 * label.grid.lats.size * label.grid.lons.size
        yield from _pieces(waiting, request.codes)
    except (eccodes.GribInternalError, ValueError) as error:
        raise MeiyuError(_DAMAGED.format(error)) from error


@cache
def _silence() -> TextIO:
    """ecCodes prints each error as well as raising it. The cache keeps the file open."""
    nowhere = Path(os.devnull).open("w")  # noqa: SIM115
    eccodes.codes_context_set_logging(nowhere)
    return nowhere


def _pieces(waiting: dict[Label, Members], codes: list[float]) -> Iterator[Piece]:
    while waiting:
        (variable, units, source, start, month, grid), members = waiting.popitem()
        block = np.empty((len(members), 1, grid.lats.size, grid.lons.size), np.float32)
        for layer, field in zip(block[:, 0], members.values(), strict=True):
            if isinstance(field, Packed):
                field.unpack(layer)
            else:
                layer[:] = field
        for code in codes:
            block[block == code] = np.nan
        months = np.array([month.serial])
        yield Piece(variable, units, block, months, grid, start=start, members=list(members), source=source)


def _fields(path: Path, request: Request) -> Iterator[tuple[Label, str, np.ndarray | Packed]]:
    labeller = Labeller(request)
    known: dict[bytes, Label | None] = {}
    for content in _messages(path, request):
        shortcut = packed(content)
        if shortcut and shortcut.key in known:
            if label := known[shortcut.key]:
                yield label, str(shortcut.member), shortcut
            continue
        message = Message(eccodes.codes_new_from_message(content))
        try:
            _refuse_more_fields(message)
            label = labeller(message)
            if shortcut:
                known[shortcut.key] = label
            if label:
                member = str(message.number("number")) if message.has("number") else "0"
                yield label, member, shortcut or message.values(label.grid)
        finally:
            eccodes.codes_release(message.handle)


def _refuse_more_fields(message: Message) -> None:
    """NCEP puts both winds in one GRIB 2 message, and ecCodes would give only the first."""
    if message.number("edition") == 2:
        end = message.number("offsetSection7") + message.number("section7Length")
        if message.number("totalLength") > end + len("7777"):
            raise MeiyuError("its messages hold several fields each. Part them with `grib_copy IN OUT`.")


def _messages(path: Path, request: Request) -> Iterator[bytes]:
    total, end = path.stat().st_size, 0
    with path.open("rb", buffering=0) as file:
        # ecCodes takes only paths in ASCII.
        name = f"/dev/fd/{file.fileno()}"
        for offset, size in eccodes.codes_extract_offsets_sizes(name, eccodes.CODES_PRODUCT_GRIB):
            _refuse_gap(file, end, offset)
            end = offset + size
            request.advance(end / total)
            yield os.pread(file.fileno(), size, offset)
        _refuse_gap(file, end, total)


def _refuse_gap(file: BinaryIO, begin: int, end: int) -> None:
    """ecCodes passes over whatever is not a message, which would lose a member without a word."""
    gap = os.pread(file.fileno(), min(end - begin, 4096), begin).strip(b"\0") if end > begin else b""
    if end - begin > 4096 or len(gap) > _MAX_GAP_BYTES or gap in (b"G", b"GR", b"GRI") or b"7777" in gap:
        raise MeiyuError(_DAMAGED.format(f"bytes {begin:,} to {end:,} are no message"))
