"""Issued forecasts: numbered JSON records that are only ever added to."""

import hashlib
import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from .atomic import json_sha256, workspace_lock, write_text
from .errors import MeiyuError, NotShared

# Each name's newest version. It lies beside the folder, so that it outlasts the loss of any record or of all.
LEDGER_FILE = "issued.json"
_RECORD = re.compile(r"([a-z0-9-]+)\.v([0-9]{1,6})\.json")


def _stem(name: str) -> str:
    """A file name that can be recognised, and that no name can steer out of the folder."""
    readable = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return f"{readable or 'forecast'}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


class IssuedStore:
    def __init__(self, root: Path) -> None:
        self.folder = root / "issued"
        self._ledger_file = root / LEDGER_FILE

    def _path(self, name: str, version: int) -> Path:
        return self.folder / f"{_stem(name)}.v{version}.json"

    def append(self, name: str, record: dict) -> int:
        """`record` is as `json.loads` would give it."""
        with workspace_lock(self.folder.parent, "issue"):
            ledger, version = self._ledger(), self.newest(name) + 1
            # Another forecast's damaged record must not stop this one.
            with suppress(MeiyuError):
                ledger = self.listing()
            document = {"name": name, "version": version, "sha256": json_sha256(name, version, record)}
            write_text(self._path(name, version), json.dumps(document | {"record": record}))
            # The forecast is issued by now, and the next one brings the ledger up to date.
            with suppress(MeiyuError):
                write_text(self._ledger_file, json.dumps(ledger | {name: version}, indent=1, sort_keys=True))
        return version

    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.glob("*.json") if _RECORD.fullmatch(path.name))

    def newest(self, name: str) -> int:
        """The last version that was issued, even if its file is gone; 0 if none was."""
        return max([self._ledger().get(name, 0), *self.versions(name)])

    def versions(self, name: str) -> list[int]:
        """Those whose files are there."""
        return sorted(self._by_stem().get(_stem(name), []))

    def fingerprint(self, name: str) -> str:
        """Changes with any of its files."""
        paths = (self._path(name, version) for version in self.versions(name))
        return json_sha256(*([path.name, hashlib.sha256(_content(path)).hexdigest()] for path in paths))

    def listing(self) -> dict[str, int]:
        """`newest` for every name, in their order. Only a record that the ledger lacks is opened."""
        ledger, held = self._ledger(), self._by_stem()
        unlisted = held.keys() - set(map(_stem, ledger))
        names = [self.load(self.folder / f"{stem}.v{max(held[stem])}.json")["name"] for stem in unlisted]
        return {
            name: max([ledger.get(name, 0), *held.get(_stem(name), [])]) for name in sorted([*ledger, *names])
        }

    def names(self) -> list[str]:
        return list(self.listing())

    def lost(self) -> list[Path]:
        """The files of versions that were issued and are gone."""
        held = self._by_stem()
        listed = {_stem(name): newest for name, newest in self._ledger().items()}
        return [
            self.folder / f"{stem}.v{version}.json"
            for stem in sorted({*held, *listed})
            for version in range(1, max([listed.get(stem, 0), *held.get(stem, [])]) + 1)
            if version not in held.get(stem, [])
        ]

    def _by_stem(self) -> dict[str, list[int]]:
        # `glob` would take a folder that it may not read for an empty one.
        if self.folder.exists() and not os.access(self.folder, os.R_OK | os.X_OK):
            raise NotShared(self.folder)
        versions = defaultdict(list)
        for stem, version in (_RECORD.findall(path.name)[0] for path in self.files()):
            versions[stem].append(int(version))
        return dict(versions)

    def _ledger(self) -> dict[str, int]:
        if not self._ledger_file.exists():
            return {}
        with suppress(ValueError, TypeError, AttributeError):
            return {name: int(newest) for name, newest in json.loads(_content(self._ledger_file)).items()}
        raise MeiyuError(
            f"{self._ledger_file} is damaged. Restore it from a backup, or delete it: the next `meiyu issue`"
            " writes it again."
        )

    def read(self, name: str, version: int) -> dict:
        path = self._path(name, version)
        if version in self.versions(name):
            return self.load(path)["record"]
        if 1 <= version <= self.newest(name):
            raise MeiyuError(
                f"Version {version} of {name} was issued, but {path} is gone. Restore it from a backup, or"
                " issue the forecast again; `meiyu verify --version N` scores another version."
            )
        raise MeiyuError(f"{name} has no issued version {version}. Issue it with `meiyu issue`.")

    def load(self, path: Path) -> dict:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            document = json.loads(_content(path))
            name, version = document["name"], document["version"]
            intact = document["sha256"] == json_sha256(name, version, document["record"])
            if intact and path.name == self._path(name, version).name:
                return document
        raise MeiyuError(
            f"The issued record {path} is damaged, edited or renamed. Restore it from a backup,"
            " or move it out of that folder."
        )


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except PermissionError as error:
        raise NotShared(path) from error
    except OSError as error:
        raise MeiyuError(f"Cannot read {path}: {error.strerror}.") from error
