"""Issued forecasts: numbered JSON records that are only ever added to."""

import hashlib
import json
import re
from pathlib import Path

from .atomic import sweep, workspace_lock, write_text
from .errors import MeiyuError


def _digest(name: str, version: int, record: dict) -> str:
    return hashlib.sha256(json.dumps([name, version, record], sort_keys=True).encode()).hexdigest()


def _stem(name: str) -> str:
    """A file name that can be recognised, and that no name can steer out of the folder."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{readable or 'forecast'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class IssuedStore:
    def __init__(self, root: Path) -> None:
        self.folder = root / "issued"

    def _path(self, name: str, version: int) -> Path:
        return self.folder / f"{_stem(name)}.v{version}.json"

    def append(self, name: str, record: dict) -> int:
        record = json.loads(json.dumps(record))
        with workspace_lock(self.folder.parent, "issue"):
            sweep(self.folder)
            version = max(self.versions(name), default=0) + 1
            document = {"name": name, "version": version, "sha256": _digest(name, version, record)}
            write_text(self._path(name, version), json.dumps(document | {"record": record}, indent=1))
        return version

    def files(self) -> list[Path]:
        return sorted(self.folder.glob("[!.]*.v*.json"))

    def names(self) -> list[str]:
        one_each = {path.name.rpartition(".v")[0]: path for path in self.files()}
        return sorted(self.load(path)["name"] for path in one_each.values())

    def versions(self, name: str) -> list[int]:
        numbers = (path.stem.rpartition(".v")[2] for path in self.folder.glob(f"{_stem(name)}.v*.json"))
        return sorted(int(number) for number in numbers if number.isdecimal())

    def read(self, name: str, version: int) -> dict:
        path = self._path(name, version)
        if not path.exists():
            raise MeiyuError(f"{name} has no issued version {version}. Issue it with `meiyu issue`.")
        return self.load(path)["record"]

    def load(self, path: Path) -> dict:
        try:
            document = json.loads(path.read_bytes())
            name, version = document["name"], document["version"]
            if document["sha256"] == _digest(name, version, document["record"]):
                return document
        except OSError as error:
            raise MeiyuError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, LookupError, TypeError):
            pass
        raise MeiyuError(
            f"The issued record {path} is damaged or has been edited. Restore it from a backup,"
            " or move it out of that folder."
        )
