"""Small synthetic results written down by formula, the same on any processor and with any model.

The case's year moves the numbers, so that a test can tell one case's from another's.
"""

import numpy as np
import xarray as xr

from meiyu.engine.results.analogues import Analogues, AnalogueYear
from meiyu.engine.results.case import Case, LeftOut, Origin, Outline
from meiyu.engine.results.explanation import Agreement, Attribution, Explanation
from meiyu.engine.results.forecast import Comparison, Forecast, History, RegionForecast
from meiyu.engine.results.perturbation import CurvePoint, MaskTest, Perturbation, PerturbedCase
from meiyu.engine.results.status import Cached, CachedStart, Status
from meiyu.engine.results.training import Training

CASE = Case(start="2026-05", year=2026, season="JJA", region="central-china")
BOXES = {"central-china": (28, 36, 103, 113), "south-china": (20, 27, 106, 120)}
SYSTEMS = ["alder", "birch"]
PREDICTORS = ["v850", "z500", "t2m"]
YEARS = list(range(2014, 2026))
KEPT = YEARS[:7]
LATS, LONS = np.arange(0.0, 61, 5), np.arange(65.0, 161, 5)
STATIONS = {
    "S1": ("武汉", 30.6, 112.1),
    "S2": ("重庆", 29.6, 106.5),
    "S3": ("[b]Xi'an[/]", 34.3, 108.9),
    "S4": ("Guangzhou", 23.1, 113.3),
    "S5": ("Beijing", 39.9, 116.4),
    "S6": ("Harbin", 45.8, 126.6),
    "S7": ("Urumqi", 43.8, 87.6),
    "S8": ("Kunming", 25.0, 102.7),
}


def wobble(count, phase=0):
    """Values from -1 to 1 that look irregular, by whole-number arithmetic alone."""
    return ((np.arange(count) + phase) ** 2 * 37 % 41 - 20) / 20


def hill(lat, lon, height=1.0):
    falloff = 1 + ((LATS[:, None] - lat) / 11) ** 2 + ((LONS - lon) / 17) ** 2
    return xr.DataArray(height / falloff**2, {"lat": LATS, "lon": LONS}, ("lat", "lon"))


def fields(*hills):
    return xr.concat([hill(*each) for each in hills], "predictor").assign_coords(predictor=PREDICTORS)


def inputs():
    return fields((30, 112, -1.7), (25, 130, -1.3), (45, 100, 0.9))


def on_points(**variables):
    labels, lats, lons = (list(column) for column in zip(*STATIONS.values(), strict=True))
    coords = {
        "point": list(STATIONS),
        "label": ("point", labels),
        "lat": ("point", lats),
        "lon": ("point", lons),
    }
    return xr.Dataset(variables, coords)


def outline(name):
    south, north, west, east = box = BOXES[name]
    ring = [(west, south), (east, south), (east, north), (west, north), (west, south)]
    return Outline(name=name, box=box, rings=[ring])


def origin(case):
    return Origin(
        synthetic=True,
        systems=list(case.systems or SYSTEMS) if case.start else [],
        left_out=[LeftOut(system="cedar", reason="it has no such start")] if case.start else [],
        sample="new" if case.year == 2026 else "held-out",
        fold=None if case.year == 2026 else 5,
        model_id="made-up",
        normal_years=(1991, 2020),
        notes=[],
    )


def anomaly(case):
    """The case's regional anomaly: -21.5 for `CASE`."""
    return -21.5 + 3 * (2026 - case.year) + (5 - int(case.start[-2:]) if case.start else 7)


def forecast(case=CASE, shift=0.0):
    def region(name, pct):
        return RegionForecast(
            outline=outline(name),
            count=3 if name == "central-china" else 1,
            anomaly_pct=pct,
            anomaly_std=pct / 25,
            mm=400 + 4 * pct,
            normal_mm=400,
            p_below=0.33 - pct / 100,
            p_normal=0.34,
            p_above=0.33 + pct / 100,
            system_pct={system: pct + 4 * at - 2 for at, system in enumerate(systems)},
            raw_pct=pct / 2 if systems else None,
            observed_pct=None,
            correlation=0.56 if pct < 0 else 0.12,
            skilful=pct < 0,
        )

    systems, centre = origin(case).systems, anomaly(case) + shift
    pct = centre + np.array([-6.0, 2, 4, 34, 24, 45, 17, 9])
    values = {
        "anomaly_pct": pct,
        "anomaly_std": pct / 25,
        "mm": 400 + 4 * pct,
        "normal_mm": np.full(8, 400.0),
        "p_below": 0.33 - pct / 100,
        "p_normal": np.full(8, 0.34),
        "p_above": 0.33 + pct / 100,
        "raw_pct": pct / 2,
        "observed_pct": np.full(8, np.nan),
        "correlation": np.linspace(0.7, 0, 8),
        "skilful": np.arange(8) < 6,
        "in_region": np.arange(8) < 3,
    }
    points = on_points(
        **{name: ("point", value) for name, value in values.items()},
        system_pct=(("system", "point"), pct + 4 * np.arange(len(systems))[:, None] - 2),
    ).assign_coords(system=systems)
    regions = {
        "central-china": region("central-china", centre),
        "south-china": region("south-china", centre + 34),
    }
    regions = {case.region: regions[case.region]} | regions
    return Forecast(
        case=case, origin=origin(case), points=points, cell=None, regions=regions, calibration_years=12
    )


def comparison(cases):
    forecasts = [forecast(case) for case in cases]
    spread = len(cases) - 1.0
    return Comparison(
        forecasts=forecasts,
        range_pct=on_points(spread=("point", np.full(8, spread))).spread,
        region_range_pct=dict.fromkeys(BOXES, spread),
    )


def history(case, point):
    pct = 30 * wobble(12)
    years = xr.Dataset(
        {
            "observed_mm": ("year", 400 + 4 * pct),
            "observed_pct": ("year", pct),
            "hindcast_pct": ("year", pct / 2),
        },
        {"year": YEARS},
    )
    return History(
        case=case, origin=origin(case), point=point, label=STATIONS[point][0], normal_mm=400, years=years
    )


def observed():
    pct = 40 * wobble(96).reshape(12, 8)
    return on_points(anomaly_pct=(("year", "point"), pct)).assign_coords(year=YEARS)


def analogues(case=CASE):
    rows = [
        AnalogueYear(
            year=year,
            acc_all=0.6 - 0.07 * (at * 5 % 12),
            acc_region=0.8 - 0.1 * at,
            dry_coverage=100 - 8 * at,
            wet_coverage=8 * at,
            distance=1 + 3 * at,
            ranks=(1 + at * 5 % 12, 1 + at, 1 + at, 1 + at),
            rank_sum=4 + 3 * at + at * 5 % 12,
            observed_pct=anomaly(case) + 1 + 3 * at,
            kept=year in KEPT,
        )
        for at, year in enumerate(YEARS)
    ]
    rows.sort(key=lambda row: row.rank_sum)
    return Analogues(case=case, origin=origin(case), forecast_pct=anomaly(case), dry=True, years=rows)


def explanation(case=CASE, method="lrp"):
    def attribution(shift):
        support = fields((30, 110 + shift, 0.02), (25, 128 + shift, 0.009), (45, 100, 0.003))
        shares = dict(zip(PREDICTORS, (0.62 - shift / 100, 0.29 + shift / 100, 0.09), strict=True))
        return Attribution(
            relevance=-support, support=support, total=target + 0.04, remainder=-0.04, shares=shares
        )

    target = anomaly(case) / 25
    names = ["lrp", "ig", "gig"] if method == "all" else [method]
    return Explanation(
        case=case,
        origin=origin(case),
        outline=outline(case.region),
        target=target,
        near_zero=False,
        inputs=inputs(),
        methods={name: attribution(3 * at) for at, name in enumerate(names)},
        agreement=[Agreement(first="lrp", second=name, spearman=1, cosine=0.91) for name in names[1:]],
    )


def perturbation(case=CASE, method="lrp", fraction=0.05, masks=100, done=8):
    def tested(at, year):
        phi = anomaly(case) / 25 + at / 16
        near, far = list(phi + wobble(masks, at) / 10), list(wobble(masks, at) / 10)
        least = 1 / (masks + 1)
        return PerturbedCase(
            year=year,
            driver=("hindcast" if at else "forecast") if case.start else "reanalysis",
            baseline=phi,
            masked_fraction=2 * fraction,
            removal=MaskTest(guided=phi / 4, random=near, p=least, moved=near, p_moved=3 * least),
            retention=MaskTest(guided=phi * 0.75, random=far, p=least, moved=far, p_moved=9 * least),
        )

    years = [case.year, *KEPT]
    curve = [
        CurvePoint(fraction=f, masked_fraction=2 * f, guided=3 * f - 0.6, random=f - 0.8)
        for f in (0.01, 0.1, 0.2)
    ]
    return Perturbation(
        case=case,
        origin=origin(case),
        method=method,
        fraction=fraction,
        masks=masks,
        dry=True,
        near_zero=False,
        years=years,
        cases=[tested(at, year) for at, year in enumerate(years[:done])],
        mask=abs(inputs()) > 0.8,
        curve=curve,
        randomised=0.08,
    )


def status(**changes):
    training = Training(
        model_id="made-up",
        synthetic=True,
        seed=0,
        trained_at="2026-05-14T08:00:00+00:00",
        seconds=60,
        predictors=PREDICTORS,
        season_length=3,
        points=len(STATIONS),
        scored_years=YEARS,
        blocks=[YEARS[at : at + 2] for at in range(0, 12, 2)],
        transfer="reanalysis",
        observed="stations",
        pretrained_on=SYSTEMS,
        pretraining_samples=1200,
        notes=[],
    )
    held = [
        ("reanalysis", "reanalysis"),
        *(("forecast", system) for system in SYSTEMS),
        ("observed", "stations"),
    ]
    span = {"first": "2014-01", "last": "2026-05", "count": 149, "megabytes": 2.5}
    values = {
        "root": "/data/made-up",
        "synthetic": True,
        "writable": True,
        "domain": (0, 60, 65, 160),
        "resolution": 5,
        "predictors": PREDICTORS,
        "season": "JJA",
        "climatology": (1991, 2020),
        "regions": list(BOXES),
        "cached": [
            Cached(role=role, source=source, variables=["tp"] if role == "observed" else PREDICTORS, **span)
            for role, source in held
        ],
        "systems": [*SYSTEMS, "cedar"],
        "starts": [
            CachedStart(start=f"{y}-0{m}", systems=SYSTEMS) for y in [2026, *YEARS[::-1]] for m in (5, 4, 3)
        ],
        "years": YEARS[::-1],
        "training": training,
        "issued": [],
        "missing": [],
        "next_steps": [],
    }
    return Status(**values | changes)
