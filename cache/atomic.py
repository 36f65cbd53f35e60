"""Writes that happen whole or not at all, and locks that die with their process."""

import errno
import fcntl
import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from .errors import MeiyuError
from .progress import Progress, Step, quiet

PARTIAL = ".meiyu-partial-"
LOCKS = ".locks"
# What a file system that has no locks answers. Lustre is often mounted that way.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)


@contextmanager
def explaining_writes(path: Path) -> Iterator[None]:
    """Turns the operating system's refusal to write into a message."""
    try:
        yield
    except OSError as error:
        full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        advice = "Free some space and run it again." if full else "Check the path and its permissions."
        raise MeiyuError(f"Cannot write {path}: {error.strerror or error}. {advice}") from error


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """A hidden folder for unfinished files. If its process is killed, the next one to come removes it."""
    sweep(folder)
    path = folder / f"{PARTIAL}{secrets.token_hex(6)}"
    claim = path.with_name(path.name + ".lock")
    descriptor = _claim(claim)
    try:
        # Not mkdtemp, whose private mode would shut out a team that shares the folder.
        path.mkdir()
        yield path
    finally:
        _release(claim)
        os.close(descriptor)


def _release(claim: Path) -> None:
    """NFS keeps a file that another machine has open. The claim then stays, for a later sweep."""
    folder = claim.with_suffix("")
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        claim.unlink(missing_ok=True)


def _claim(path: Path) -> int:
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        # A sweeper may have taken the file between its creation and the lock.
        if path.exists():
            return descriptor
        os.close(descriptor)


def sweep(folder: Path) -> None:
    """Removes what killed processes left in a folder. A live process still holds its lock."""
    for claim in folder.glob(f"{PARTIAL}*.lock"):
        with suppress(OSError), claim.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _release(claim)


@contextmanager
def writing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which takes the place of `path` only if the block succeeds."""
    with explaining_writes(path):
        # A link keeps pointing at the file that it named.
        path = path.resolve() if path.is_symlink() else path
        path.parent.mkdir(parents=True, exist_ok=True)
        with scratch(path.parent) as folder:
            temporary = folder / path.name
            yield temporary
            flush(temporary)
            with suppress(FileNotFoundError):
                shutil.copymode(path, temporary)
            temporary.replace(path)


def write_text(path: Path, text: str) -> None:
    with writing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def flush(path: Path) -> None:
    """Forces a file to disk: a network file system reports a full quota only now."""
    with path.open("rb") as file:
        os.fsync(file.fileno())


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def json_sha256(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def workspace_lock(root: Path, name: str, progress: Progress = quiet) -> AbstractContextManager[None]:
    if not os.access(root, os.W_OK):
        raise MeiyuError(f"The workspace {root} is read-only. Ask its owner, or work on a copy.")
    return locked(root / LOCKS / f"{name}.lock", progress)


@contextmanager
def locked(path: Path, progress: Progress = quiet) -> Iterator[None]:
    """Waits for the lock, saying so. The kernel frees it when its process ends, so none goes stale."""
    with explaining_writes(path):
        path.parent.mkdir(exist_ok=True)
        # NFS locks only files that are open for writing; elsewhere a teammate's read-only file will do.
        mode = os.O_RDWR if os.access(path, os.W_OK) or not path.exists() else os.O_RDONLY
        descriptor = os.open(path, mode | os.O_CREAT, 0o666)
    try:
        while True:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                progress(Step(f"Waiting for another process that holds the {path.stem} lock", 0, 1))
                time.sleep(0.1)
            except OSError as error:
                raise MeiyuError(
                    f"Cannot lock {path}: {error.strerror}. Keep the workspace on a file system with locks."
                ) from error
        yield
    finally:
        os.close(descriptor)
