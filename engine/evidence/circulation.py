"""The fields that composites are made of, cached or derived."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..results.analogues import Analogues
from .moisture import INGREDIENTS, divergence, vapour_transport

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge

# A climatology of fewer years is mostly noise, so the whole record then stands in for it.
MIN_CLIMATOLOGY = 10


class Samples(NamedTuple):
    """Each on (sample, lat, lon), or None where it cannot be had."""

    climatology: np.ndarray | None = None
    """One sample, of full values."""
    analogues: np.ndarray | None = None
    """Each analogue year's anomaly."""
    forecast: np.ndarray | None = None
    """Each system's anomaly."""


Record = dict[int, np.ndarray]


class Circulation:
    def __init__(self, bridge: Bridge, analogues: Analogues) -> None:
        self._bridge, self._case, self._analogue_years = bridge, analogues.case, analogues.kept
        self._origin = analogues.origin
        self.grid = {"lat": bridge.layout.lats, "lon": bridge.layout.lons}
        self._records: dict[str, Record] = {}
        self._samples: dict[str, Samples] = {}
        self._base_years: set[int] = set()

    @property
    def analogue_years_used(self) -> list[int]:
        return [y for y in self._analogue_years if any(y in record for record in self._records.values())]

    @property
    def climatology_years_used(self) -> tuple[int, int] | None:
        return (min(self._base_years), max(self._base_years)) if self._base_years else None

    def samples(self, name: str) -> Samples:
        """Of a cached variable, of the transport (ivt_u, ivt_v) or of its divergence (ivt)."""
        if name not in self._samples:
            self._samples.update(self._transport() if name.startswith("ivt") else {name: self._cached(name)})
        return self._samples[name]

    def lacking(self, names: Sequence[str]) -> str:
        """Which of the variables are not to be had, in words; empty if all are."""
        past = [name for name in names if self.samples(name).climatology is None]
        now = [name for name in names if self.samples(name).forecast is None]
        if past == now:
            return f"needs {', '.join(past)}, not cached" if past else ""
        parts = [f"the reanalysis lacks {', '.join(past)}"] if past else []
        driver = f"a system of the start {self._case.start}" if self._case.start else str(self._case.year)
        return "; ".join(parts + [f"{driver} lacks {', '.join(now)}"] * bool(now))

    def _cached(self, name: str) -> Samples:
        field = self._bridge.reanalysis(name, self._case.season)
        years = [] if field is None else zip(field["year"].values.tolist(), field.values, strict=True)
        self._records[name] = {year: values for year, values in years if np.isfinite(values).any()}
        samples = self._from_record(self._records[name])
        if self._case.start is None:
            return samples
        anomalies = self._bridge.anomalies(self._case, name)
        # A mean of fewer systems would not be the circulation that made this forecast.
        if anomalies is None or anomalies.sizes["system"] < len(self._origin.systems):
            return samples
        return samples._replace(forecast=anomalies.values.astype(float))

    def _from_record(self, record: Record) -> Samples:
        if not record:
            return Samples()
        first, last = self._origin.normal_years
        base = [year for year in record if first <= year <= last]
        base = base if len(base) >= min(MIN_CLIMATOLOGY, last - first + 1) else list(record)
        self._base_years.update(base)
        normal = np.mean([record[year] for year in base], axis=0, dtype=float)

        def anomalies(years: list[int]) -> np.ndarray | None:
            held = [record[year] - normal for year in years if year in record]
            return np.stack(held) if held else None

        own = anomalies([self._case.year]) if self._case.start is None else None
        return Samples(normal[None], anomalies(self._analogue_years), own)

    def _transport(self) -> dict[str, Samples]:
        parts = {name: self.samples(name) for name in INGREDIENTS}
        years = sorted(set.intersection(*(set(self._records[name]) for name in INGREDIENTS)))
        if not years:
            return dict.fromkeys(("ivt", "ivt_u", "ivt_v"), Samples())

        def derive(fields: dict[str, np.ndarray]) -> np.ndarray:
            """On (sample, quantity, lat, lon)."""
            u, v = vapour_transport(fields)
            return np.stack([divergence(u, v, self.grid["lat"], self.grid["lon"]), u, v], axis=1)

        record = derive({name: np.stack([self._records[name][year] for year in years]) for name in parts})
        together = self._from_record(dict(zip(years, record, strict=True)))
        normals = {name: part.climatology for name, part in parts.items() if part.climatology is not None}
        anomalies = {name: part.forecast for name, part in parts.items() if part.forecast is not None}
        if self._case.start is not None and len(anomalies) == len(parts):
            # Transport is a product, so a system's anomalies are first laid on the reanalysis's climate.
            totals = {name: normals[name] + anomalies[name] for name in parts}
            together = together._replace(forecast=derive(totals) - derive(normals))
        return {
            name: Samples(*(None if values is None else values[:, i] for values in together))
            for i, name in enumerate(("ivt", "ivt_u", "ivt_v"))
        }
