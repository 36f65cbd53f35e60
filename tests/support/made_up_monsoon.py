"""A monsoon result written down by formula, for tests of what people see."""

import numpy as np
import xarray as xr

from meiyu.cache.months import Season
from meiyu.cache.settings.monsoon import MonsoonSettings
from meiyu.engine.monsoon.ensemble.members import Member, all_members
from meiyu.engine.monsoon.names import INDICES
from meiyu.engine.results.case import Outline
from meiyu.engine.results.monsoon import Mode, Monsoon, NoiseFloor, Outlook, Predictor, Score
from meiyu.engine.results.skill import Estimate

_CC = {"nested": 0.31, "as_published": 0.74, "all_members": 0.2, "shrunk": 0.22, "best_so_far": 0.12}
_CC |= {"climatology": -0.41, "trend": 0.06, "persistence": -0.1}


def _bump(lats, lons, lat, lon, width):
    return np.exp(-(((lats[:, None] - lat) / width) ** 2) - ((lons - lon) / width / 2) ** 2)


def _years(year):
    years = np.arange(year - 12, year + 1)
    observed = np.where(years < year, 11 * np.sin(1.3 * years), np.nan)
    pct = np.array([9 * cc * np.sin(1.3 * years) + 4 * np.cos(2.2 * years + cc) for cc in _CC.values()])
    values = {
        "observed_mm": ("year", 800 + 8 * observed),
        "observed_pct": ("year", observed),
        "mm": (("model", "year"), 800 + 8 * pct),
        "anomaly_pct": (("model", "year"), pct),
        "picked": ("year", np.where(years < year - 7, 351, 3 + years % 7)),
        "candidates": ("year", 50 + years % 11),
        "trend_only": ("year", 0 * years),
        "extremes": (("year", "threshold"), np.outer(4 + years * 3 % 5, [4, 3, 2, 1]) - 3),
    }
    return xr.Dataset(values, {"year": years, "model": list(_CC), "threshold": [0.8, 1.0, 1.5, 2.0]})


def _ensemble():
    number = np.arange(1, 352)
    cc = 0.15 + 0.5 * np.sin(number)
    values = dict(zip(Member._fields, zip(*all_members(MonsoonSettings()), strict=True), strict=True))
    values |= {
        "cc": cc,
        "rmse": 12 - 6 * cc + number / 400,
        "skilful": cc > 0.647,
        "picked": number % 50 == 0,
    }
    values["anomaly_pct"] = -2 + 5 * np.sin(0.7 * number) + 4 * np.cos(1.9 * number)
    return xr.Dataset({name: ("member", np.array(each)) for name, each in values.items()}, {"member": number})


def monsoon(index="SA", lead=4, hindcast=None, year=None, season="MJJAS", shuffles=20):
    year, (south, north, west, east) = year or 2026, INDICES.get(index, INDICES["EA"]).box
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    years, ensemble = _years(year), _ensemble()
    now = dict(zip(_CC, years["anomaly_pct"].sel(year=year).values.tolist(), strict=True))
    lats, lons = np.arange(-87.5, 90, 5), np.arange(-27.5, 330, 5)
    sst, z500 = 0.6 * _bump(lats, lons, -20, 80, 12), 0.25 * _bump(lats, lons, 50, 200, 10)
    usage = xr.DataArray([sst + z500, sst, z500], {"field": ["all", "sst", "z500"], "lat": lats, "lon": lons})
    lats, lons = np.arange(0.0, 41, 2.5), np.arange(-20.0, 146, 2.5)
    wet = _bump(lats, lons, 20, 95, 14) + 0.7 * _bump(lats, lons, 9, 10, 9)
    eof = np.where(wet > 0.3, wet * np.cos(lons / 25 - 3), np.nan)
    climate = {"summer_mm": 1400 * wet, "domain": 1.0 * (wet > 0.4), "eof": eof}
    luck = np.sin(1.7 * np.arange(shuffles))
    return Monsoon(
        synthetic=True,
        index=index,
        name=INDICES[index].name if index in INDICES else index,
        outline=Outline(name=index, box=(south, north, west, east), rings=[ring]),
        season=season,
        lead=lead,
        year=year,
        start=str(Season.parse(season).months(year)[0].plus(-lead)),
        hindcast=hindcast or (year - 12, year - 1),
        normal_mm=800,
        normal_years=(1991, 2020),
        observed_pct=None,
        members=351,
        skilful=int(ensemble["skilful"].sum()),
        forecast={
            name: Outlook(
                anomaly_pct=pct,
                mm=800 + 8 * pct,
                low_pct=pct - 12,
                high_pct=pct + 12,
                members=7,
                spread_pct=4.2,
            )
            for name, pct in now.items()
        },
        skill={
            name: Score(
                cc=Estimate(value=cc, low=cc - 0.45, high=cc + 0.2),
                rmse=10 - 4 * cc,
                rmse_mm=80 - 32 * cc,
                msss=cc / 3,
                years=12,
            )
            for name, cc in _CC.items()
        },
        noise_floor=NoiseFloor(
            cc=0.55,
            rmse=9.1,
            nested_cc=0.02,
            p_as_published=0.19,
            p_nested=0.24,
            as_published=(0.55 + 0.3 * luck).tolist(),
            nested=(0.02 + 0.4 * luck).tolist(),
        ),
        best="shrunk",
        systems={},
        years=years,
        ensemble=ensemble,
        predictors=[
            Predictor(
                field=field,
                month=f"{year - 1}-11",
                lat=lat,
                lon=lon,
                area_km2=5e6,
                window=20,
                correlation=r,
                anomaly_std=-2 * r,
                members=members,
            )
            for field, lat, lon, r, members in (("sst", -20, 80, 0.71, 234), ("z500", 50, -160, -0.52, 91))
        ],
        fields={"sst": 0.81, "z500": 0.34},
        usage=usage,
        modes=[Mode(name="South Asia", variance=0.31, correlations={"SA": 0.97})],
        climate=xr.Dataset(
            {name: (("lat", "lon"), each) for name, each in climate.items()}, {"lat": lats, "lon": lons}
        ),
        sources={"tp": "mock-grid", "sst": "mock-global", "z500": "mock-global"},
        notes=["The wind test uses JJAS means: MJJAS is not cached."],
    )
