"""From the paths that a user gives to the reader of each file. Contents decide, never the name's ending."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Container, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from ..errors import Cancelled, MeiyuError, UsageError
from .piece import Piece, Request

# Deflate tops out near 1000:1, which only a file of one repeated byte approaches. Mostly missing fields
# reach a few hundred, so small archives are let through whatever their ratio.
MAX_EXPANSION = 200
ALWAYS_UNPACKED_BYTES = 2**28
MAX_ARCHIVED_FILES = 100_000
_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_COMPRESSED = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
# What lies beside data in folders and archives: notes, pictures, scripts, checksums and cfgrib's indices.
_BYSTANDER = re.compile(
    r".*\.(idx|md|pdf|docx?|pptx?|png|jpe?g|gif|svg|json|xml|html|toml|py|pyc|ipynb|sh|log|md5|safetensors)"
    r"|(readme|licen[sc]e)(\.\w+)?|thumbs\.db|nohup\.out|slurm-.*|.*~"
)


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts the file's name in front of whatever is wrong with it."""
    try:
        yield
    except Cancelled:
        raise
    except MeiyuError as error:
        raise type(error)(f"{name}: {error}") from error


def _is_bystander(path: PurePosixPath) -> bool:
    hidden = any(part.startswith((".", "~$")) or part == "__MACOSX" for part in path.parts if part != "..")
    return hidden or bool(_BYSTANDER.fullmatch(path.name.lower()))


def expand(paths: list[Path], request: Request, cached: Container[str] = ()) -> list[Path]:
    """The files named, and those in the folders named, less the workspace's own `cached` file names."""
    if not paths:
        raise UsageError("Name at least one file or folder to add.")
    found: dict[Path, Path] = {}
    for path in (path.expanduser() for path in paths):
        if not os.access(path, os.R_OK):
            cause = "you may not read it" if os.access(path, os.F_OK) else "there is no such file"
            raise MeiyuError(f"{path}: {cause}. Check the path and its permissions.")
        inside = [file for file in _files_in(path) if file.name not in cached] if path.is_dir() else [path]
        if not inside:
            raise MeiyuError(f"{path}: the folder holds no data files. Check the path.")
        found |= {file.resolve(): file for file in inside}
    if request.stations and len(found) > 1:
        found.pop(request.stations.resolve(), None)
    for path in found.values():
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise MeiyuError(
                f"{path}: it is not a file that you can read. Check the path and its permissions."
            )
    return list(found.values())


def _files_in(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise MeiyuError(f"{error.filename}: {error.strerror}. Check the folder's permissions.")

    paths = [
        Path(parent, name)
        for parent, _, names in os.walk(folder, onerror=refuse, followlinks=True)
        for name in names
    ]
    return sorted(path for path in paths if not _is_bystander(PurePosixPath(path.relative_to(folder))))


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def unpacked(path: Path, request: Request, folder: Path) -> Iterator[tuple[str, Path]]:
    """The file itself, or one after another the files in an archive: each with the name to call it by."""
    head = _head(path)
    room = max(ALWAYS_UNPACKED_BYTES, MAX_EXPANSION * path.stat().st_size)
    opener = next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None)
    try:
        if opener:
            with opener(path) as stream, _extracted(stream, folder, path.stem, room, path) as file:
                yield str(path), file
        elif head.startswith(b"PK"):
            yield from _unzipped(path, request, folder, room)
        else:
            yield str(path), path
    except (
        zipfile.BadZipFile,
        zlib.error,
        lzma.LZMAError,
        EOFError,
        RuntimeError,
    ) as error:
        raise MeiyuError(
            f"{path}: the archive cannot be unpacked ({error}). Download or copy it again."
        ) from error


def _unzipped(path: Path, request: Request, folder: Path, room: int) -> Iterator[tuple[str, Path]]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        if len(members) > MAX_ARCHIVED_FILES or sum(member.file_size for member in members) > room:
            raise _too_large(path)
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            yield str(path), path  # a spreadsheet
            return
        members = [one for one in members if not (one.is_dir() or _is_bystander(PurePosixPath(one.filename)))]
        advance = request.advance
        for number, member in enumerate(members):
            request.advance = lambda fraction, number=number: advance((number + fraction) / len(members))
            with (
                archive.open(member) as stream,
                _extracted(stream, folder, member.filename, room, path) as file,
            ):
                yield f"{path}/{member.filename}", file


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


def read(path: Path, request: Request) -> Iterator[Piece]:
    head = _head(path)
    if not head:
        raise MeiyuError("the file is empty. Download or copy it again.")
    if head.startswith(_NETCDF):
        from .netcdf import read
    elif head.startswith(b"GRIB") or (b"GRIB" in head and b"\0" in head and not head.startswith(b"PK")):
        from .grib import read
    elif head[257:262] == b"ustar":
        raise MeiyuError("it is a tar archive. Unpack it with `tar xf`, and add the folder.")
    elif path.suffix.lower() in (".nc", ".nc4", ".grib", ".grib2", ".grb", ".grb2"):
        page = " It is a web page, such as a server's error message." if b"<html" in head.lower() else ""
        raise MeiyuError(f"despite its name it is neither NetCDF nor GRIB.{page} Download or copy it again.")
    else:
        from .text import read
    return read(path, request)
