"""The list of cached files. Replacing it is the one step that changes what a workspace holds."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..atomic import write_text
from ..errors import MeiyuError, NotShared
from ..months import Month
from ..seasonal import Period

FORMAT = 1
MANIFEST_FILE = "manifest.json"
DATA_FOLDER = "data"
_DATA_PATH = re.compile(rf"{DATA_FOLDER}/[a-z]+/\w[\w.+-]*/\w[\w.+-]*\.nc")


class NewerFormat(MeiyuError):
    """Nothing may touch such a workspace, not even a repair."""


class Entry(NamedTuple):
    path: str
    sha256: str
    size: int
    role: str
    source: str
    start: str | None
    """A forecast's, as YYYY-MM."""
    member: str | None
    """A simulation's."""
    members: int
    holds: dict[str, str]
    """Runs of periods, and for each the variables that have values then, separated by spaces."""
    place: str
    shape: list[int]
    extent: list[float] | None
    native: float
    """Degrees between the lines of the grid that was imported, or 0."""

    @property
    def variables(self) -> list[str]:
        return " ".join(self.holds.values()).split()

    @property
    def shelf(self) -> tuple[str, str, str]:
        """The files of one shelf hold one series, start or member between them."""
        return self.role, self.source, self.start or self.member or ""

    @property
    def contents(self) -> str:
        start = f", start {self.start}" if self.start else ""
        return f"{' '.join(self.variables)} of the {self.role} source {self.source}{start}"

    def overlaps(self, other: "Entry") -> bool:
        return any(set(self.periods(name)) & set(other.periods(name)) for name in self.variables)

    def periods(self, variable: str) -> tuple[Period, ...]:
        return next((parse_runs(runs) for runs, names in self.holds.items() if variable in names.split()), ())


def format_runs(periods: Iterable[Period]) -> str:
    """`1993-05..1993-10` is six months; `1993-06+4` is one period of four months."""
    runs: list[list[Period]] = []
    for period in sorted(periods):
        if runs and period.length == 1 and runs[-1][1] == Period(period.first - 1):
            runs[-1][1] = period
        else:
            runs.append([period, period])
    return " ".join(
        f"{first}..{last}" if first.length == 1 else f"{first.months[0]}+{first.length}"
        for first, last in runs
    )


@cache
def parse_runs(text: str) -> tuple[Period, ...]:
    periods = []
    for run in text.split():
        first = Month.parse(run[:7]).serial
        if run[7] == "+":
            periods.append(Period(first, int(run[8:])))
        else:
            periods += map(Period, range(first, Month.parse(run[9:]).serial + 1))
    return tuple(periods)


class Manifest:
    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self.entries = list(entries)
        self._shelves: dict[tuple[str, str], dict[str | None, list[Entry]]] = defaultdict(dict)
        for entry in self.entries:
            self._shelves[entry.role, entry.source].setdefault(entry.start or entry.member, []).append(entry)

    def sources(self, role: str) -> list[str]:
        return sorted(source for held, source in self._shelves if held == role)

    def runs(self, role: str, source: str) -> dict[str | None, list[Entry]]:
        """A source's files by start (forecasts), by member (simulations) or under None."""
        return self._shelves.get((role, source), {})

    def files(self, role: str, source: str) -> list[Entry]:
        return [entry for entries in self.runs(role, source).values() for entry in entries]

    def save(self, root: Path) -> None:
        entries = sorted(self.entries, key=lambda entry: entry.path)
        lines = ",\n".join(json.dumps(entry._asdict(), separators=(",", ":")) for entry in entries)
        files = f"[\n{lines}\n]}}\n"
        write_text(
            root / MANIFEST_FILE,
            f'{{"format": {FORMAT}, "crc32": {zlib.crc32(files.encode())}, "files": {files}',
        )

    @classmethod
    def load(cls, root: Path) -> "Manifest":
        path = root / MANIFEST_FILE
        mend = "Restore it from a backup, or rebuild it with `meiyu doctor --repair`."
        try:
            content = path.read_bytes()
            document = json.loads(content)
            if document["format"] > FORMAT:
                raise NewerFormat(
                    f"{root} has format {document['format']}, from a newer meiyu; this one reads format"
                    f" {FORMAT}. Upgrade meiyu to open it."
                )
            checksum = zlib.crc32(content[content.index(b"[") :].replace(b"\r", b""))
            # Someone who edits the list by hand takes the checksum out.
            if document.get("crc32", checksum) != checksum:
                raise ValueError("the checksum differs")
            manifest = cls(Entry(**entry) for entry in document["files"])
            if not all(is_data_path(entry.path) for entry in manifest.entries):
                raise ValueError("a path leads outside the data folder")
        except FileNotFoundError as error:
            raise MeiyuError(f"{path} is missing. {mend}") from error
        except PermissionError as error:
            raise NotShared(path) from error
        except OSError as error:
            raise MeiyuError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, LookupError, TypeError) as error:
            raise MeiyuError(f"{path} is damaged. {mend}") from error
        return manifest


def is_data_path(path: str) -> bool:
    return _DATA_PATH.fullmatch(path) is not None
