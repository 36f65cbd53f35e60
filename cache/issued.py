"""Issued forecasts: numbered JSON records that are only ever added to."""

import hashlib
import json
import os
import re
from pathlib import Path

from .atomic import sweep, workspace_lock, write_text
from .errors import MeiyuError, NotShared

_RECORD = re.compile(r"([a-z0-9-]+)\.v([0-9]{1,6})\.json")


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
        return sorted(path for path in self.folder.glob("*.json") if _RECORD.fullmatch(path.name))

    def lost(self) -> list[Path]:
        """Versions that are gone though a later one is there."""
        numbered = (_RECORD.findall(path.name)[0] for path in self._listed())
        earlier = {self.folder / f"{stem}.v{n}.json" for stem, last in numbered for n in range(1, int(last))}
        return sorted(path for path in earlier if not path.exists())

    def _listed(self) -> list[Path]:
        """`glob` would take a folder that it may not read for an empty one."""
        if self.folder.exists() and not os.access(self.folder, os.R_OK | os.X_OK):
            raise NotShared(self.folder)
        return self.files()

    def names(self) -> list[str]:
        one_each = {path.name.rpartition(".v")[0]: path for path in self._listed()}
        return sorted(self.load(path)["name"] for path in one_each.values())

    def versions(self, name: str) -> list[int]:
        numbered, wanted = (_RECORD.findall(path.name)[0] for path in self._listed()), _stem(name)
        return sorted(int(version) for stem, version in numbered if stem == wanted)

    def read(self, name: str, version: int) -> dict:
        path = self._path(name, version)
        if not path.exists():
            raise MeiyuError(f"{name} has no issued version {version}. Issue it with `meiyu issue`.")
        return self.load(path)["record"]

    def load(self, path: Path) -> dict:
        try:
            document = json.loads(path.read_bytes())
            name, version = document["name"], document["version"]
            intact = document["sha256"] == _digest(name, version, document["record"])
            if intact and path.name == self._path(name, version).name:
                return document
        except PermissionError as error:
            raise NotShared(path) from error
        except OSError as error:
            raise MeiyuError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, LookupError, TypeError, AttributeError):
            pass
        raise MeiyuError(
            f"The issued record {path} is damaged, edited or renamed. Restore it from a backup,"
            " or move it out of that folder."
        )
