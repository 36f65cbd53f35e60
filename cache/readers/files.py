"""From the paths that a user gives to the reader of each file. Contents decide, never the name's ending."""

import os
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from ..errors import Cancelled, MeiyuError, UsageError
from . import archives
from .piece import Piece, Request

_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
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


def _is_hidden(name: str) -> bool:
    return (name.startswith((".", "~$")) and name != "..") or name == "__MACOSX"


def _is_bystander(path: PurePosixPath) -> bool:
    return any(map(_is_hidden, path.parts)) or bool(_BYSTANDER.fullmatch(path.name.lower()))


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

    paths = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not _is_hidden(name)]
        paths += [Path(parent, name) for name in names if not _is_bystander(PurePosixPath(name))]
    return sorted(paths)


def unpacked(path: Path, request: Request, folder: Path) -> Iterable[tuple[str, Path]]:
    """The file itself, or those in an archive: each with the name to call it by."""
    if archives.is_archive(path):
        return archives.unpacked(path, request, folder, _is_bystander)
    return [(str(path), path)]


def read(path: Path, request: Request) -> Iterator[Piece]:
    head = archives.head_of(path)
    if not head:
        raise MeiyuError("the file is empty. Download or copy it again.")
    if archives.is_archive(path):
        raise MeiyuError("it is an archive inside an archive. Unpack the outer one, and add its folder.")
    if head[257:262] == b"ustar":
        raise MeiyuError("it is a tar archive. Unpack it with `tar xf`, and add the folder.")
    if head.startswith(_NETCDF):
        from .netcdf import read
    elif head.startswith(b"GRIB") or (
        b"GRIB" in head and b"\0" in head and not head.startswith(archives.ZIP)
    ):
        from .grib import read
    elif path.suffix.lower() in (".nc", ".nc4", ".grib", ".grib2", ".grb", ".grb2"):
        page = " It is a web page, such as a server's error message." if b"<html" in head.lower() else ""
        raise MeiyuError(f"despite its name it is neither NetCDF nor GRIB.{page} Download or copy it again.")
    else:
        from .text import read
    return read(path, request)
