"""The monsoon ensemble's charts and maps."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ....cache.coasts import is_land
from ...drawing import scales
from ...drawing.charts import Bars, Histogram, Lines, Rule, Series
from ...drawing.layers import Contours, Field
from ...drawing.maps import Map

if TYPE_CHECKING:
    import xarray as xr

    from ....engine.results.monsoon import Monsoon

_USED = scales.Scale((2, 5, 10, 20, 40, 70), "heat", "% of members")


def every_year(result: Monsoon) -> xr.Dataset:
    """With the years between the hindcasts and the forecast left empty, so that no line crosses them."""
    first, last = result.years["year"].values[[0, -1]]
    return result.years.reindex(year=np.arange(first, last + 1))


def hindcast_chart(result: Monsoon, method: str = "nested", name: str = "nested") -> Lines:
    by_year = every_year(result)
    years = by_year["year"].values
    series = [
        Series("observed", years, by_year["observed_pct"].values, "dim", "x"),
        Series(name, years, by_year["anomaly_pct"].sel(model=method).values, "wet", "o"),
    ]
    return Lines("Hindcasts and forecast: anomaly, %", series)


def floor_chart(result: Monsoon) -> Histogram:
    real, floor = result.skill["as_published"].cc, result.noise_floor
    rules = [] if floor.cc is None else [Rule(f"their median {floor.cc:z.2f}", floor.cc)]
    rules += [Rule(f"unshuffled {real.value:z.2f}", real.value, "warn", "R")] if real else []
    shuffles = [cc for cc in floor.as_published if np.isfinite(cc)]
    return Histogram("Correlation as published", "shuffled years", shuffles, rules)


def spread_chart(result: Monsoon) -> Histogram:
    nested = result.forecast["nested"].anomaly_pct
    rules = [Rule(f"nested {nested:+z.1f}", nested, "wet", "N")]
    return Histogram(
        f"{result.year}: anomaly, %", "members", result.ensemble["anomaly_pct"].values.tolist(), rules
    )


def extremes_chart(result: Monsoon) -> Lines:
    extremes = every_year(result)["extremes"].transpose("threshold", ...)
    series = [
        Series(
            f"{each['threshold'].item():g} sd",
            each["year"].values,
            each.values,
            "wet" if place % 2 else "dry",
            "o+x*"[place % 4],
        )
        for place, each in enumerate(extremes)
    ]
    return Lines("Extreme predictors each year", series)


def fields_chart(result: Monsoon) -> Bars:
    return Bars(
        "Members that use each field, over all years",
        list(result.fields),
        [100 * share for share in result.fields.values()],
    )


def usage_map(result: Monsoon, field: str = "all") -> Map:
    used = 100 * result.usage.sel(field=field)
    title = f"Where {'predictors' if field == 'all' else field + ' predictors'} lie, over all years"
    return Map(Field.of(used), _USED, title, result.outline)


def _over_land(result: Monsoon, name: str) -> Field:
    values = result.climate[name]
    return Field.of(values.where(is_land(values["lat"].values, values["lon"].values)))


def domain_map(result: Monsoon) -> Map:
    rain = _over_land(result, "summer_mm")
    domain = Contours(Field.of(result.climate["domain"].fillna(0)), (0.5,), "monsoon domain")
    scale = scales.rising(rain.values, "mm")
    return Map(rain, scale, f"Normal {result.season} rain", result.outline, contours=domain)


def mode_map(result: Monsoon) -> Map:
    title = "First EOFs"
    for mode in result.modes:
        if (r := mode.correlations.get(result.index)) is not None:
            title += f". {mode.name}: {mode.variance:.0%} of the variance, r {r:z.2f} with the index"
    return Map(Field.of(result.climate["eof"]), scales.CORRELATION, title, result.outline)
