"""A workspace: one folder of settings, cached data, models, results and issued forecasts.

Whatever needs NetCDF or xarray is imported when called, so that opening a workspace stays quick.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .atomic import LOCKS, explaining_writes, workspace_lock, write_text
from .errors import MeiyuError
from .issued import LEDGER_FILE, IssuedStore
from .locate import SETTINGS_FILE
from .models import ModelStore
from .months import Month, Season
from .progress import Progress, quiet
from .readers.piece import Grid
from .results import ResultStore
from .settings import RegionSpec, Settings
from .settings import file as settings_file
from .settings.model import Box
from .sources import Job, choose_source
from .store.holdings import Holding, holdings
from .store.manifest import DATA_FOLDER, MANIFEST_FILE, Entry, Manifest

if TYPE_CHECKING:
    import xarray as xr

    from .importing.added import Added
    from .peek import Peek
    from .seasonal import Period

Paths = str | Path | Iterable[str | Path]


class Workspace:
    """A snapshot: it sees its own changes, and those of other processes after `refresh`."""

    def __init__(self, root: str | Path) -> None:
        self.root = Path(root).expanduser().absolute()
        if not os.path.isfile(self.root / SETTINGS_FILE):  # noqa: PTH113 (Path.is_file raises without access)
            raise MeiyuError(
                f"{self.root} is not a workspace that you can read: it has no {SETTINGS_FILE}."
                " Make one with `meiyu init DIR`, or name yours with -w."
            )
        self.models = ModelStore(self.root)
        self.results = ResultStore(self.root)
        self.issued = IssuedStore(self.root)
        self.refresh()

    @classmethod
    def open(cls, root: str | Path) -> Workspace:
        return cls(root)

    @classmethod
    def create(cls, root: str | Path, settings: Settings) -> Workspace:
        root = Path(root).expanduser()
        with explaining_writes(root):
            if (root / SETTINGS_FILE).exists():
                raise MeiyuError(
                    f"{root} is already a workspace. Choose another folder, or edit its settings."
                )
            # A workspace that lost only its settings keeps its data.
            if (root / MANIFEST_FILE).exists():
                Manifest.load(root)
            else:
                Manifest().save(root)
            # Made now, so that a refused command leaves the folder exactly as it was.
            (root / LOCKS).mkdir(exist_ok=True)
            for name in ("data", "issue", "settings", "train"):
                (root / LOCKS / f"{name}.lock").touch()
        write_text(root / SETTINGS_FILE, settings_file.render(settings))
        return cls(root)

    def refresh(self) -> None:
        stamp = self._stamp_now()
        # The manifest goes first: a newer format explains settings that this version does not know.
        self.manifest = Manifest.load(self.root)
        self.settings = settings_file.load(self.root / SETTINGS_FILE)
        self._stamp = stamp
        self._fingerprints: dict[tuple, str] = {}

    def changed(self) -> bool:
        """Whether the data, the settings or the current model differ from this snapshot's."""
        return self._stamp_now() != self._stamp

    def _stamp_now(self) -> list[tuple[int, int, int] | None]:
        stamps = []
        for path in (self.root / MANIFEST_FILE, self.root / SETTINGS_FILE, self.models.pointer):
            try:
                stat = path.stat()
                stamps.append((stat.st_ino, stat.st_mtime_ns, stat.st_size))
            except OSError:
                stamps.append(None)
        return stamps

    @property
    def writable(self) -> bool:
        return os.access(self.root, os.W_OK)

    def lock(self, name: str, progress: Progress = quiet) -> AbstractContextManager[None]:
        return workspace_lock(self.root, name, progress)

    def owns(self, path: Path) -> bool:
        """Whether writing there would damage the workspace."""
        ours = (SETTINGS_FILE, MANIFEST_FILE, DATA_FOLDER, "models", "results", "issued", LEDGER_FILE, LOCKS)
        return any(path.resolve().is_relative_to((self.root / name).resolve()) for name in ours)

    def add_regions(self, specs: Mapping[str, RegionSpec]) -> None:
        """All or none. A name that already means something else is refused."""
        with self.lock("settings"):
            settings_file.add_regions(self.root / SETTINGS_FILE, specs)
        self.refresh()

    def add(
        self,
        paths: Paths,
        role: str,
        *,
        source: str | None = None,
        variable: str | None = None,
        units: str | None = None,
        start: Month | str | None = None,
        member: str | None = None,
        stations: str | Path | None = None,
        replace: bool = False,
        whole: bool = False,
        progress: Progress = quiet,
        **table_options: Any,
    ) -> Added:
        """Imports files or folders, all or nothing.

        `whole` keeps forecasts beyond the domain. The table options are the further fields of `Request`.
        """
        from .importing.add import add, make_request

        request = make_request(role, source, variable, units, start, member, stations, table_options)
        files = [Path(path) for path in ([paths] if isinstance(paths, str | Path) else paths)]
        return add(self, files, request, replace=replace, whole=whole, progress=progress)

    def sources(self, role: str) -> list[str]:
        return self.manifest.sources(role)

    def variables(self, role: str, source: str, start: Month | None = None) -> list[str]:
        entries = (
            self.manifest.runs(role, source).get(str(start), [])
            if start
            else self.manifest.files(role, source)
        )
        return sorted(set(" ".join({names for entry in entries for names in entry.holds.values()}).split()))

    def starts(self, system: str) -> list[Month]:
        return sorted(Month.parse(start) for start in self.manifest.runs("forecast", system) if start)

    def members(self, source: str) -> list[str]:
        return sorted(member for member in self.manifest.runs("simulation", source) if member)

    def holdings(self, role: str | None = None, source: str | None = None) -> list[Holding]:
        return holdings(self._entries(role, source))

    def _entries(self, role: str | None, source: str | None, start: Month | None = None) -> list[Entry]:
        if role and source and start:
            return self.manifest.runs(role, source).get(str(start), [])
        entries = self.manifest.files(role, source) if role and source else self.manifest.entries
        run = start and str(start)
        return [
            e
            for e in entries
            if role in (None, e.role) and source in (None, e.source) and run in (None, e.start)
        ]

    def fingerprint(
        self, role: str | None = None, source: str | None = None, start: Month | None = None
    ) -> str:
        key = role, source, start
        if key not in self._fingerprints:
            hashes = sorted(entry.sha256 for entry in self._entries(role, source, start))
            self._fingerprints[key] = hashlib.sha256("".join(hashes).encode()).hexdigest()
        return self._fingerprints[key]

    def source_for(self, role: str, variable: str, job: Job = "bridge") -> str | None:
        """The source that a job reads a variable from, or None when nobody holds it."""
        holders = [source for source in self.sources(role) if variable in self.variables(role, source)]
        kinds = {source: self.manifest.files(role, source)[0].place for source in holders}
        return choose_source(self.settings, job, role, variable, kinds, self.sources(role))

    def periods(self, role: str, source: str, variable: str, run: Month | str | None = None) -> set[Period]:
        """Those that are cached, from the manifest alone. `run` is a start, or a simulation's member."""
        entries = self.manifest.runs(role, source).get(str(run) if run else None, [])
        return {period for entry in entries for period in entry.periods(variable)}

    def read(
        self,
        role: str,
        variable: str,
        source: str,
        *,
        member: str | None = None,
        periods: Collection[Period] | None = None,
        box: Box | None = None,
    ) -> xr.DataArray:
        """One variable, in all periods or those given; with a box, that area and a margin to interpolate."""
        from .store.reading import as_array, read_blocks

        entries = self.manifest.runs(role, source).get(member, [])
        blocks = read_blocks(self.root, entries, [variable], periods, box)
        if not blocks:
            whose = f"{source}, member {member}," if member else source
            what = variable if periods is None else f"{variable} for those months"
            raise MeiyuError(f"The {role} source {whose} holds no {what}. Add it with `meiyu add`.")
        return as_array(variable, blocks[variable])

    def read_forecast(
        self,
        system: str,
        start: Month,
        variables: Collection[str] | None = None,
        *,
        periods: Collection[Period] | None = None,
        whole: bool = False,
    ) -> xr.Dataset:
        """Those of the variables that the start holds, over the domain unless `whole` is asked for."""
        from .store.reading import as_ensemble, read_blocks

        entries = self._entries("forecast", system, start)
        names = list(variables or self.variables("forecast", system, start))
        blocks = read_blocks(self.root, entries, names, periods, None if whole else self.settings.domain)
        if not blocks:
            what = f"no {', '.join(names)} from" if entries else "nothing from"
            raise MeiyuError(
                f"{system} has {what} the start {start}. Get it with `meiyu fetch` or `meiyu add`."
            )
        ordered = {name: blocks[name] for name in names if name in blocks}
        return as_ensemble(ordered, Grid(self.settings.lats, self.settings.lons))

    def peek(
        self,
        variable: str,
        role: str,
        *,
        month: Month | str | None = None,
        season: Season | str | None = None,
        year: int | None = None,
        at: tuple[float, float] | None = None,
        station: str | None = None,
        start: Month | str | None = None,
        source: str | None = None,
    ) -> Peek:
        """One cached value at the nearest point: the mean of the members, where there are several."""
        from .peek import peek, period_of

        month, start = (Month.parse(one) if isinstance(one, str) else one for one in (month, start))
        season = Season.parse(season) if isinstance(season, str) else season
        return peek(self, variable, role, period_of(month, season, year), at, station, start, source)
