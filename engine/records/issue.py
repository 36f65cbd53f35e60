"""Freezes a forecast, with all that is needed to score it once the model and the data have moved on."""

from __future__ import annotations

from datetime import UTC, datetime
from importlib.metadata import version
from typing import TYPE_CHECKING, Any

import numpy as np

from ...cache.months import Season
from ..results.base import number
from ..results.forecast import Forecast
from ..results.issued import Issued, IssuedPoint, IssuedRegion
from ..results.verdict import Verdict
from ..skill.probabilities import tercile_bounds
from ..version import code_version
from .names import record_name
from .stored import append

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

_VALUES = ("anomaly_pct", "anomaly_std", "mm", "normal_mm", "p_below", "p_normal", "p_above")


def issue(bridge: Bridge, forecast: Forecast, verdict: Verdict, note: str | None) -> Issued:
    case, origin = forecast.case, forecast.origin
    normal = bridge.normal(Season.parse(case.season))
    ids, labels, lats, lons = (
        forecast.points[name].values.tolist() for name in ("point", "label", "lat", "lon")
    )
    columns = {name: forecast.points[name].values for name in _VALUES}
    columns["lower_mm"], columns["upper_mm"] = tercile_bounds(normal.climate)
    points = [
        IssuedPoint(
            id=ids[i],
            label=labels[i],
            lat=lats[i],
            lon=lons[i],
            **{n: number(c[i]) for n, c in columns.items()},
        )
        for i in range(len(ids))
    ]
    regions = {}
    for name, values in forecast.regions.items():
        region = bridge.region(name)
        mm, pct = normal.of_region(region)
        unit, climate = ("mm", mm) if values.anomaly_pct is None else ("pct", pct)
        lower, upper = map(number, tercile_bounds(climate[:, None])[:, 0])
        bounds = dict.fromkeys(("lower_mm", "upper_mm", "lower_pct", "upper_pct"))
        regions[name] = IssuedRegion(
            weights={ids[i]: region.weights[i] for i in np.flatnonzero(region.inside)},
            **bounds | {f"lower_{unit}": lower, f"upper_{unit}": upper},
            **{field: getattr(values, field) for field in _VALUES},
        )
    record = Issued(
        name=record_name(case.season, case.year, case.start),
        version=0,
        issued_at=datetime.now(UTC).isoformat(timespec="seconds"),
        note=note or None,
        case=case,
        origin=origin,
        verdict=verdict,
        regions=regions,
        points=points,
        cell=forecast.cell,
        observed_source=bridge.training.observed,
        provenance=_provenance(bridge),
    )
    return append(bridge.workspace, record)


def _provenance(bridge: Bridge) -> dict[str, Any]:
    workspace = bridge.workspace
    sources = sorted({(entry.role, entry.source) for entry in workspace.manifest.entries})
    return {
        "meiyu": version("meiyu"),
        "code": code_version(),
        "training": bridge.training.model_dump(mode="json"),
        "settings": workspace.settings.model_dump(mode="json"),
        "data": {f"{role}/{source}": workspace.fingerprint(role, source) for role, source in sources},
    }
