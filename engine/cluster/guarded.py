"""A scheduler and a worker fit for a machine that strangers share.

Whoever can talk to either can run code as its user, so both ends of every connection must hold the key.
Dask also serves HTTP from each, in the clear and to anyone, even with the dashboard off.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import dask.config
from distributed import Scheduler, Security, Worker


class QuietScheduler(Scheduler):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        pass


class QuietWorker(Worker):
    def start_http_server(self, *arguments: Any, **options: Any) -> None:
        pass


@contextmanager
def private_scratch() -> Iterator[str]:
    """Dask imports first from a folder under /tmp/dask-scratch-space, which a stranger may have made."""
    with TemporaryDirectory(prefix="meiyu-") as folder, dask.config.set({"temporary-directory": folder}):
        yield folder


def new_key(folder: Path) -> Path:
    """A private key and its own certificate, in one file that only this user can read."""
    made: Any = Security.temporary()
    path = folder / "private" / "key.pem"
    path.parent.mkdir(mode=0o700)
    path.touch(mode=0o600)
    path.write_text(made.tls_worker_key + made.tls_worker_cert, encoding="ascii")
    return path


def security(key: Path) -> Security:
    names = [f"tls_{role}_{part}" for role in ("client", "scheduler", "worker") for part in ("key", "cert")]
    return Security(require_encryption=True, **dict.fromkeys(["tls_ca_file", *names], str(key)))
