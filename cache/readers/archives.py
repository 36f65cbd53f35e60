"""Zips and compressed files, unpacked one file at a time and within a limit."""

import bz2
import gzip
import lzma
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import MeiyuError
from .piece import Request

# Deflate tops out near 1000:1, which only a file of one repeated byte approaches. Mostly missing fields
# reach a few hundred, so small archives are let through whatever their ratio.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 2**28
MAX_ARCHIVED_FILES = 100_000
ZIP = b"PK\x03\x04"
_COMPRESSED = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_DAMAGE = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError


def head_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def is_archive(path: Path) -> bool:
    """A spreadsheet is a zip too, but is read as it is."""
    head = head_of(path)
    if head.startswith(ZIP):
        try:
            with zipfile.ZipFile(path) as archive:
                return {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
        except _DAMAGE:
            return True
    return head.startswith(tuple(_COMPRESSED))


def unpacked(
    path: Path, request: Request, folder: Path, skip: Callable[[PurePosixPath], bool]
) -> Iterator[tuple[str, Path]]:
    """One after another the files in an archive, each with the name to call it by."""
    head = head_of(path)
    room = max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size)
    try:
        if opener := next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None):
            with opener(path) as stream, _extracted(stream, folder, path.stem, room, path) as file:
                yield str(path), file
            return
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > MAX_ARCHIVED_FILES or sum(member.file_size for member in members) > room:
                raise _too_large(path)
            members = [one for one in members if not (one.is_dir() or skip(PurePosixPath(one.filename)))]
            advance = request.advance
            for number, member in enumerate(members):
                request.advance = lambda fraction, number=number: advance((number + fraction) / len(members))
                with (
                    archive.open(member) as stream,
                    _extracted(stream, folder, member.filename, room, path) as file,
                ):
                    yield f"{path}/{member.filename}", file
    except _DAMAGE as error:
        # A password, or Windows's own method for large files, raises RuntimeError.
        advice = "Unpack it yourself" if isinstance(error, RuntimeError) else "Download or copy it again"
        raise MeiyuError(f"{path}: it cannot be unpacked ({error}). {advice}.") from error


@contextmanager
def _extracted(
    stream: IO[bytes] | gzip.GzipFile, folder: Path, name: str, room: int, archive: Path
) -> Iterator[Path]:
    # Only the last part of the name is used, so `../` leads nowhere.
    file = folder / "unpacked" / (PurePosixPath(name).name.strip(".")[-80:] or "file")
    file.parent.mkdir()
    try:
        with file.open("wb") as target:
            while block := _inflated(stream):
                if (room := room - target.write(block)) < 0:
                    raise _too_large(archive)
        yield file
    finally:
        shutil.rmtree(file.parent, ignore_errors=True)


def _inflated(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    try:
        return stream.read(2**22)
    except OSError as error:
        # gzip and bzip2 report damage this way, and it must not pass for a failure to write.
        raise EOFError(error) from error


def _too_large(path: Path) -> MeiyuError:
    return MeiyuError(
        f"{path}: the archive expands over {MAX_EXPANSION} times or holds over {MAX_ARCHIVED_FILES:,} files."
        " If you trust it, unpack it yourself and add its files."
    )
