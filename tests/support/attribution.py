"""A bridge that holds nothing but a given Φ and its inputs."""

from types import SimpleNamespace

import numpy as np
import xarray as xr

from meiyu.cache.settings import Settings
from meiyu.engine.network.transformer import Shape
from meiyu.engine.results.case import Case, Origin

# Neither side is a whole number of patches.
SMALL = Shape(predictors=3, rows=14, columns=19, outputs=5, patch=4, width=32, depth=2, heads=2)
CASE = Case(start="2026-05", year=2026, season="JJA", region="0,10,100,110")


class GivenBridge:
    """`fields` maps each year to its inputs on (system, predictor, lat, lon)."""

    def __init__(self, target, fields):
        self._target, self.fields = target, fields
        self.workspace = SimpleNamespace(settings=Settings.checked())
        place = {"label": ("point", ["a"]), "lat": ("point", [5.0]), "lon": ("point", [105.0])}
        self.points = xr.Dataset(coords={"point": ["a"], **place})

    def origin(self, case):
        return Origin(
            synthetic=True,
            systems=list(self.inputs(case).system.values),
            left_out=[],
            sample="new",
            fold=None,
            model_id="given",
            normal_years=(1991, 2020),
            notes=[],
        )

    def target(self, case):
        return self._target

    def in_year(self, case, year):
        return case.model_copy(update={"year": year, "start": f"{year}-05" if year >= 1993 else None})

    def inputs(self, case):
        values = np.asarray(self.fields[case.year], dtype=np.float32)
        systems, predictors, rows, columns = values.shape
        coords = {
            "system": [f"s{number}" for number in range(systems)],
            "predictor": [f"p{number}" for number in range(predictors)],
            "lat": np.linspace(0, 60, rows),
            "lon": 100.0 + np.arange(columns),
        }
        return xr.DataArray(values, coords)
