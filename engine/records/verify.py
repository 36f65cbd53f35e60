"""Scores an issued forecast against its own normals and terciles. No model is involved."""

import math
from collections.abc import Sequence
from typing import Any, SupportsFloat

import numpy as np
import xarray as xr

from ...cache.errors import MeiyuError
from ...cache.grids import to_points
from ...cache.months import Season
from ...cache.seasonal import by_season
from ...cache.workspace import Workspace
from ..regions.region import resolve, weighted_mean
from ..results.base import number
from ..results.case import Case
from ..results.issued import Issued, IssuedRegion, IssuedValues, Outcome, PointOutcome, Tercile, Verification
from ..skill import scores
from ..skill.probabilities import observed_tercile
from .stored import find, real_time

_TERCILES: tuple[Tercile, ...] = ("below", "normal", "above")
# A region is scored once points with this much of its weight have reported.
ENOUGH = 0.5


class NotObserved(MeiyuError):
    title = "Not observed yet"


def verify_case(workspace: Workspace, case: Case, version: int | None) -> Verification:
    record = find(workspace, case, version)
    if record is None:
        option = f"--start {case.start}" if case.start else f"--year {case.year}"
        raise MeiyuError(
            f"No {case.season} {case.year} forecast was issued for {option}. Issue it with "
            f"`meiyu issue {option}`; `meiyu verify --all` lists those that were."
        )
    if case.region not in record.regions:
        record = record.model_copy(
            update={"regions": record.regions | {case.region: _later_region(workspace, record, case.region)}}
        )
    return verify(record, workspace.read("observed", "tp", record.observed_source, box=extent(record)))


def extent(record: Issued) -> tuple[float, float, float, float] | None:
    """The part of a grid that the record needs; None for stations."""
    lats, lons = _column(record.points, "lat"), _column(record.points, "lon")
    return (lats.min(), lats.max(), lons.min(), lons.max()) if record.cell else None


def verify(record: Issued, rain: xr.DataArray) -> Verification:
    case, points = record.case, record.points
    mm = _season_total(record, rain)
    normal, issued_pct = _column(points, "normal_mm"), _column(points, "anomaly_pct")
    pct = np.where(np.isfinite(issued_pct), 100 * (scores.ratio(mm, normal) - 1), np.nan)
    notes = []
    if (reported := int(np.isfinite(mm).sum())) < len(points):
        notes.append(
            f"Only {reported} of the {len(points)} points have the whole season; the scores are theirs."
        )
    if record.origin.sample == "in-sample":
        notes.append(f"The model was trained on {case.year}, so these scores say nothing about its skill.")
    regions, rows = {}, {point.id: row for row, point in enumerate(points)}
    for name, region in record.regions.items():
        weights = np.zeros(len(points))
        weights[[rows[point] for point in region.weights]] = list(region.weights.values())
        known = np.where(np.isfinite(mm + normal), weights, 0)
        if known.sum() < ENOUGH * weights.sum() - 1e-9:
            known[:] = 0
        # Scaled to the whole region's normal, or a wet station that is late would make the region look dry.
        share = scores.ratio(weighted_mean(normal, weights), weighted_mean(normal, known))
        amount = weighted_mean(mm, known) * np.nan_to_num(share, nan=1)
        anomaly = weighted_mean(pct, known)
        unit, value = ("mm", amount) if region.anomaly_pct is None else ("pct", anomaly)
        regions[name] = Outcome(**_outcome(region, amount, anomaly, _terciles([region], unit, value)[0]))
    chances = np.stack([_column(points, f"p_{name}") for name in _TERCILES], axis=-1)
    fell = _terciles(points, "mm", mm)
    # As in `skill`, deserts are left out of every score, unless there is nothing else.
    counted = np.isfinite(chances[:, 0]) & (np.isfinite(issued_pct) | np.isnan(issued_pct).all())
    scored = np.where(counted, fell, np.nan)
    errors = [scores.mean(scores.rps(each, scored)) for each in (chances, np.full(3, 1 / 3))]
    return Verification(
        name=record.name,
        version=record.version,
        issued_at=record.issued_at,
        real_time=real_time(record),
        note=record.note,
        case=case,
        origin=record.origin,
        overall=record.verdict.overall,
        acc=number(scores.acc(issued_pct, pct)),
        ps=number(scores.ps(issued_pct, pct)),
        rpss=number(1 - scores.ratio(*errors)),
        regions=regions,
        points=[
            PointOutcome(
                id=point.id, label=point.label, lat=point.lat, lon=point.lon, **_outcome(point, *seen)
            )
            for point, *seen in zip(points, mm.tolist(), pct.tolist(), fell.tolist(), strict=True)
        ],
        cell=record.cell,
        notes=notes,
    )


def _column(rows: Sequence[IssuedValues], name: str) -> np.ndarray:
    return np.array([getattr(row, name) for row in rows], dtype=float)


def _terciles(rows: Sequence[IssuedValues], unit: str, values: np.ndarray) -> np.ndarray:
    return observed_tercile(
        values, np.stack([_column(rows, f"lower_{unit}"), _column(rows, f"upper_{unit}")])
    )


def _outcome(issued: IssuedValues, mm: SupportsFloat, pct: SupportsFloat, index: float) -> dict[str, Any]:
    tercile = _TERCILES[int(index)] if math.isfinite(index) else None
    forecast, observed = issued.anomaly_pct, number(pct)
    if forecast is None:
        # Too dry for a percentage, but it still fell on one side of the normal.
        forecast, observed = issued.anomaly_std, number(float(mm) - (issued.normal_mm or np.nan))
    return {
        "issued_pct": issued.anomaly_pct,
        "observed_pct": number(pct),
        "issued_mm": issued.mm,
        "observed_mm": number(mm),
        "tercile": tercile,
        "probability": getattr(issued, f"p_{tercile}") if tercile else None,
        "right_sign": None if forecast is None or observed is None else (forecast < 0) == (observed < 0),
    }


def _season_total(record: Issued, rain: xr.DataArray) -> np.ndarray:
    case, season = record.case, Season.parse(record.case.season)
    totals = by_season(rain.sel(time=slice(str(case.year - 1), str(case.year))), season)
    mm = np.array([np.nan])
    if case.year in totals["year"].values:
        total = totals.sel(year=[case.year])
        if "station" in total.dims:
            mm = total.reindex(station=[point.id for point in record.points]).values[0]
        else:
            mm = to_points(total, _column(record.points, "lat"), _column(record.points, "lon")).values[0]
    if not np.isfinite(mm).any():
        raise NotObserved(
            f"The rain of {case.season} {case.year} is not all in '{record.observed_source}' yet. "
            f"Add it with `meiyu add FILE --as observed --source {record.observed_source}`."
        )
    return mm.astype(float)


def _later_region(workspace: Workspace, record: Issued, name: str) -> IssuedRegion:
    """A region that the record does not hold: its points' means, with no probabilities."""
    coords = {
        field: ("point", [getattr(p, field) for p in record.points]) for field in ("label", "lat", "lon")
    }
    points = xr.Dataset(
        coords={"point": [p.id for p in record.points], **coords}, attrs={"cell": record.cell}
    )
    region = resolve(workspace, name, points)
    means = {
        field: number(region.mean(_column(record.points, field)))
        for field in ("anomaly_pct", "mm", "normal_mm")
    }
    weights = dict(zip(points["point"].values.tolist(), region.weights.tolist(), strict=True))
    return IssuedRegion.model_validate(
        dict.fromkeys(IssuedRegion.model_fields) | means | {"weights": weights}
    )
