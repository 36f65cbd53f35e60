"""Tiny workspaces with a known answer, built through the real `add`. None of them is trained."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.interpolate import RegularGridInterpolator
from scipy.ndimage import gaussian_filter

from meiyu.cache.months import Month
from meiyu.cache.settings import Settings
from meiyu.cache.settings.bridge import NetworkSettings, TrainingSettings
from meiyu.cache.workspace import Workspace
from meiyu.engine.demo import files
from meiyu.engine.demo.climate import climatology

DOMAIN = (14.0, 44.0, 90.0, 136.0)
RESOLUTION = 2.0
DRIVING_BOX = (20.0, 28.0, 116.0, 126.0)
"""Apart from the default region, central-china, so that nearness cannot pass for an explanation."""
MEMBERS = 3


class Planted(NamedTuple):
    workspace: Workspace
    signal: dict[int, float]
    """The driving box's JJA mean in each year, in standard deviations of a month; positive is wet."""
    driest: int
    wettest: int
    """Among the years that have hindcasts where there are systems, else among all that were observed."""

    @property
    def root(self):
        return self.workspace.root


def planted_world(
    root,
    *,
    predictors=("z500", "u700", "v850"),
    driver="v850",
    box=DRIVING_BOX,
    strength=0.9,
    rain="stations",
    years=(1985, 2020),
    systems=None,
    start_months=(5,),
    first_hindcast=1997,
    foresight=0.8,
    reanalysis=True,
    seed=0,
    **settings,
):
    """A workspace whose rain follows the mean of `driver` over `box` with correlation `strength`.

    `rain` is "stations" or "grid". `systems` maps each name to its constant bias, in standard deviations
    of every predictor (its rain is too wet by a fifth for each); a member has the correlation `foresight`
    with the truth. Systems also forecast the year after `years`. Other keywords go to `Settings`.
    """
    defaults = {
        "network": NetworkSettings(patch=4, width=16, depth=1, modes=8),
        "training": TrainingSettings(epochs=2),
        "climatology": (years[0], years[1]),
    }
    chosen = Settings.checked(
        synthetic=True, domain=DOMAIN, resolution=RESOLUTION, predictors=predictors, **defaults | settings
    )
    workspace = Workspace.create(Path(root), chosen)
    lats, lons, rng = chosen.lats, chosen.lons, np.random.default_rng(seed)
    inside = ((lats >= box[0]) & (lats <= box[1]))[:, None] & (lons >= box[2]) & (lons <= box[3])

    def noise(*shape):
        fields = gaussian_filter(
            rng.standard_normal((*shape, len(lats), len(lons))), 1.2, mode="wrap", axes=(-2, -1)
        )
        return (fields / fields.std()).astype(np.float32)

    serials = np.arange(Month(years[0], 1).serial, Month(years[1] + 2, 12).serial + 1)
    observed = serials <= Month(years[1], 12).serial
    truth = {name: noise(len(serials)) for name in predictors}
    box_spread = truth[driver][:, inside].mean(-1).std()

    def drive(anomalies):
        return anomalies[driver][..., inside].mean(-1) / box_spread

    def realise(anomalies, months, bias=0.0):
        normal, signal = climatology(months % 12 + 1, lats, lons), drive(anomalies)
        # Some places answer more strongly than others, so that there is a pattern for ACC to score.
        response = strength * (
            0.7 + 0.3 * np.cos(np.radians(lons - 108) * 9) * np.cos(np.radians(lats - 32) * 9)[:, None]
        )
        wetness = response * signal[..., None, None] + np.sqrt(1 - response**2) * noise(*signal.shape)
        fields = {"tp": (5 * (1 + 0.2 * bias) * np.clip(1 + 0.3 * wetness, 0, None)).astype(np.float32)}
        for name in set(predictors) - {"tp"}:
            spread = {"q": 0.04 * normal[name], "z": 15, "m": 120}.get(name[0], 1.5)
            fields[name] = normal[name] + spread * (anomalies[name] + bias)
        return fields

    with TemporaryDirectory() as scratch:

        def add(write, name, role, *arguments):
            workspace.add([write(Path(scratch) / name, *arguments)], role, source=Path(name).stem)

        past = serials[observed]
        fields = realise({name: values[observed] for name, values in truth.items()}, past)
        fallen = fields.pop("tp")
        if reanalysis:
            add(files.write_months, "analysis.nc", "reanalysis", fields, past, lats, lons)
        if rain == "grid":
            cells = {"tp": fallen[:, 4:14, 4:14]}
            add(files.write_months, "cells.nc", "observed", cells, past, lats[4:14], lons[4:14])
        else:
            places = np.mgrid[23:42:3.0, 98:120:3.5].reshape(2, -1).T
            stations = pd.DataFrame({"station": [f"s{n:02d}" for n in range(len(places))]})
            stations[["lat", "lon"]] = places
            gauges = RegularGridInterpolator((lats, lons), np.moveaxis(fallen, 0, -1))(places).T
            add(files.write_stations, "gauges.csv", "observed", stations, gauges, past)
        for system, bias in (systems or {}).items():
            starts = [Month(y, m) for y in range(first_hindcast, years[1] + 2) for m in sorted(start_months)]
            months = np.array([start.serial for start in starts])[:, None] + np.arange(6)
            members = {
                name: foresight * values[months - serials[0]]
                + (1 - foresight**2) ** 0.5 * noise(MEMBERS, *months.shape)
                for name, values in truth.items()
            }
            add(
                files.write_starts,
                f"{system}.nc",
                "forecast",
                realise(members, months, bias),
                starts,
                lats,
                lons,
            )

    summers = drive(truth).reshape(-1, 12)[:, 5:8].mean(1)
    signal = {year: float(value) for year, value in enumerate(summers[:-1], years[0])}
    scored = range(first_hindcast if systems else years[0], years[1] + 1)
    return Planted(workspace, signal, min(scored, key=signal.get), max(scored, key=signal.get))


def noise_world(root, **options):
    """The same, with rain that follows nothing."""
    return planted_world(root, strength=0.0, **options)


def biased_world(root, **options):
    """The planted world with two systems whose fields and rain are far off, by a constant."""
    return planted_world(root, **{"systems": {"high": 4.0, "low": -2.5}} | options)
