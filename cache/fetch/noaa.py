"""The files of NOAA's Physical Sciences Laboratory, which need no account."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ..months import Month
from ..readers.piece import Role
from ..workspace import Workspace
from .journal import Journal
from .orders import monsoon_reanalysis
from .tasks import Link, Task, Wishes

# Each can be pointed at a mirror by the environment variable of the same name.
_BASES = {
    "MEIYU_PSL_DATA_URL": "https://downloads.psl.noaa.gov/Datasets",
    "MEIYU_PSL_INDEX_URL": "https://psl.noaa.gov/data/correlation",
}
NCEP = "ncep-r1"
_NCEP_ENDED = Month(2026, 2)


class File(NamedTuple):
    role: Role
    source: str
    path: str
    variables: tuple[str, ...]
    megabytes: float
    """Roughly."""

    @property
    def url(self) -> str:
        base = "MEIYU_PSL_INDEX_URL" if self.role == "index" else "MEIYU_PSL_DATA_URL"
        return f"{(os.environ.get(base) or _BASES[base]).rstrip('/')}/{self.path}"


def _ncep(path: str, variables: str, megabytes: float) -> File:
    return File(
        "reanalysis",
        NCEP,
        f"ncep.reanalysis/Monthlies/{path}.mon.mean.nc",
        tuple(variables.split()),
        megabytes,
    )


NINO4 = File("index", "psl", "nina4.anom.data", ("nino4",), 0.01)
PRECL = File("observed", "precl", "precl/1.0deg/precip.mon.mean.1x1.nc", ("tp",), 100)
GPCP = File("observed", "gpcp", "gpcp/precip.mon.mean.nc", ("tp",), 20)
ERSST = File("reanalysis", "ersst", "noaa.ersst.v5/sst.mnmean.nc", ("sst",), 150)
REANALYSIS = (
    _ncep("pressure/hgt", "z50 z200 z500 z850", 300),
    _ncep("pressure/uwnd", "u200 u500 u700 u850", 400),
    _ncep("pressure/vwnd", "v200 v500 v700 v850", 450),
    _ncep("pressure/shum", "q500 q700 q850", 200),
    _ncep("pressure/air", "t50", 350),
    _ncep("surface/slp", "msl", 25),
    _ncep("surface_gauss/air.2m", "t2m", 40),
    ERSST,
)


def plan(
    workspace: Workspace, wishes: Wishes, journal: Journal, today: Month, notes: list[str]
) -> Iterator[Task]:
    """What nobody holds, and newer months of what an earlier fetch got. The user's own data are left be."""
    holdings = [
        holding for role in ("reanalysis", "observed", "index") for holding in workspace.holdings(role)
    ]
    held = {(holding.role, holding.variable) for holding in holdings}
    wanted = {NINO4} if ("index", "nino4") not in held else set()
    if ("observed", "tp") not in held:
        wanted.add(PRECL)
    elif wishes.monsoon and not any(h.role == "observed" and h.place == "grid" for h in holdings):
        wanted.add(GPCP)
    if not wishes.account:
        fields = {
            *workspace.settings.predictors,
            *(monsoon_reanalysis(workspace.settings) if wishes.monsoon else ()),
        }
        lacking = {name for name in fields if ("reanalysis", name) not in held}
        wanted |= {file for file in REANALYSIS if lacking & set(file.variables)}
        if beyond := sorted(lacking - {name for file in REANALYSIS for name in file.variables}):
            notes.append(f"NOAA's files do not give {', '.join(beyond)}. ERA5 does, with an account.")

    for file in (*REANALYSIS, PRECL, GPCP, NINO4):
        own = [h for h in holdings if (h.role, h.source) == file[:2] and h.variable in file.variables]
        ours = [h.variable for h in own if journal.stamp(file.source, h.variable) is not None]
        last = min((holding.months[-1] for holding in own), default=today)
        behind = last < (_NCEP_ENDED if file.source == NCEP else today.plus(-1))
        note = f"{file.source} ends in {last}. It is left as it is, since fetch has no record of getting it."
        if behind and not ours and note not in notes:
            notes.append(note)
        # An index file pads the year with missing months, so its last month tells nothing.
        if file in wanted or (ours and (behind or file is NINO4 or (wishes.refresh and file.source != NCEP))):
            # A second source of a field would make the user choose between them.
            taken = {name for role, name in held if role == file.role == "reanalysis"}
            variables = tuple(name for name in file.variables if name in ours or name not in taken)
            picks = (None,) if len(variables) == len(file.variables) > 1 else variables
            link, period = (
                Link(file.url, int(file.megabytes * 1e6), picks),
                "updates" if ours else "all years",
            )
            yield Task(file.role, file.source, period, variables, link=link, replace=bool(ours))
