"""Several starts' forecasts of one season, side by side."""

from collections.abc import Sequence

import numpy as np

from ...cache.errors import UsageError
from ..results.base import number
from ..results.forecast import Comparison, Forecast


def compare(forecasts: Sequence[Forecast]) -> Comparison:
    seasons = sorted({f"{one.case.season} {one.case.year}" for one in forecasts})
    if len(seasons) != 1:
        raise UsageError(
            f"These starts forecast different seasons ({', '.join(seasons)}). Give starts of one."
        )
    ordered = sorted(forecasts, key=lambda one: one.case.start or "")
    anomalies = [one.points["anomaly_pct"] for one in ordered]
    return Comparison(
        forecasts=ordered,
        range_pct=anomalies[0].copy(data=np.ptp(anomalies, axis=0)).rename("range_pct"),
        region_range_pct={
            name: number(np.ptp(np.array([one.regions[name].anomaly_pct for one in ordered], float)))
            for name in ordered[0].regions
            if all(name in one.regions for one in ordered)
        },
    )
