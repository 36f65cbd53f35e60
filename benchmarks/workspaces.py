"""Synthetic workspaces of any size, from the demo's world and through the real `add`."""

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.settings.bridge import TrainingSettings
from meiyu.cache.workspace import Workspace
from meiyu.engine.demo import build_demo, files
from meiyu.engine.demo.deliveries import deliveries
from meiyu.engine.demo.sizes import SIZES
from meiyu.engine.demo.stations import gauge_rain
from meiyu.engine.demo.weather import PREDICTORS
from meiyu.engine.demo.world import NEWEST, SYSTEMS, System, World

from .usage import apart

FIRST_YEAR = 1981


class Large(NamedTuple):
    stations: int = 240
    cells: tuple[int, int] | None = None
    """Of a rain grid, which takes the stations' place."""
    systems: int = 3


LARGE = {
    "usual": Large(),
    "stations-2400": Large(stations=2400),
    "systems-27": Large(systems=27),
    "cells-2000": Large(cells=(40, 50)),
    "cells-20000": Large(cells=(125, 160)),
}
NAMES = [*LARGE, "paper"]
# Each has about ten times the points, or the systems, of the other.
TENFOLD = {"stations-2400": "usual", "systems-27": "usual", "cells-20000": "cells-2000"}


def systems(count: int) -> Iterator[System]:
    return (SYSTEMS[n % len(SYSTEMS)]._replace(name=f"mock-{n:02d}") for n in range(count))


def add(workspace: Workspace, role: str, source: str, write: Callable[[Path], object]) -> None:
    """Imports whatever `write` puts in a folder."""
    with tempfile.TemporaryDirectory(dir=workspace.root.parent) as folder:
        write(Path(folder))
        workspace.add(folder, role, source=source)


def write_starts(folder: Path, world: World, system: System, starts: list[Month], members: int) -> None:
    fields = world.forecast(system, starts, members)
    fields = {name: fields[name] for name in (*PREDICTORS, "tp")}
    files.write_starts(folder / f"{starts[0]}.nc", fields, starts, world.lats, world.lons)


def write_rain(folder: Path, world: World, size: Large) -> None:
    months = world.past(FIRST_YEAR)
    if size.cells:
        lats, lons = np.linspace(18, 49, size.cells[0]), np.linspace(90, 129.75, size.cells[1])
        places = np.stack(np.meshgrid(lats, lons, indexing="ij"), -1).reshape(-1, 2)
    else:
        places = world.rng("places").uniform((18, 90), (49, 130), (size.stations, 2)).round(2)
    table = pd.DataFrame({"station": [f"s{n}" for n in range(len(places))]})
    table[["lat", "lon"]] = places
    rain = gauge_rain(world, table, months)
    if size.cells:
        files.write_months(folder / "rain.nc", {"tp": rain.reshape(-1, *size.cells)}, months, lats, lons)
    else:
        files.write_stations(folder / "rain.csv", table, rain, months)


def observed(root: Path, settings: Settings, size: Large) -> tuple[Workspace, World]:
    """All that the demo has but its forecasts and simulation, with other rain."""
    workspace, world = Workspace.create(root, settings), World(0, settings.lats, settings.lons)
    add(workspace, "observed", "mock-gauges", lambda folder: write_rain(folder, world, size))
    for part in deliveries(world, SIZES["default"]):
        if part.role not in ("forecast", "simulation") and part.source != "mock-gauges":
            add(workspace, part.role, part.source, lambda folder, part=part: part.write(folder / part.name))
    return workspace, world


def _starts(month: int) -> list[Month]:
    return [Month(year, month) for year in range(SIZES["default"].first_hindcast, NEWEST.year + 1)]


def build(name: str, root: Path) -> None:
    """Untrained, and set to train for one epoch. `paper` is the demo at that size."""
    if name == "paper":
        path = build_demo(root, size="paper", train=False) / "meiyu.toml"
        path.write_text(re.sub(r"(?m)^epochs = .*", "epochs = 1", path.read_text()))
        return
    size = SIZES["default"]._replace(training=TrainingSettings(epochs=1))
    size = size._replace(network=size.network.model_copy(update={"modes": 512}))
    workspace, world = observed(root, size.settings(), LARGE[name])
    starts = _starts(NEWEST.month)
    for one in systems(LARGE[name].systems):
        add(workspace, "forecast", one.name, lambda at, one=one: write_starts(at, world, one, starts, 3))


def write_files(name: str, folder: Path) -> None:
    """For `add` to take: the rain again, and one system's starts of the month before."""
    settings = SIZES["default"].settings()
    world = World(0, settings.lats, settings.lons)
    for part in ("rain", "april"):
        (folder / part).mkdir(parents=True)
    write_rain(folder / "rain", world, LARGE[name])
    write_starts(folder / "april", world, next(systems(1)), _starts(NEWEST.month - 1), 3)


def prepared(folder: Path, name: str) -> tuple[Path, Path | None]:
    """The workspace and the files to add to it, made in `folder` unless they are there."""
    root, files = folder / name, folder / f"{name}-files" if name in LARGE else None
    for path, make in ((root, build), (files, write_files)):
        if path and not path.exists():
            unfinished = path.with_name(f"{path.name}.part")
            shutil.rmtree(unfinished, ignore_errors=True)
            apart(make, name, unfinished)
            unfinished.rename(path)
    return root, files
