"""Where a model's inputs and outputs lie."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from ..fitted import Fitted


@dataclass(frozen=True)
class Layout(Fitted):
    lats: np.ndarray
    lons: np.ndarray
    point_lats: np.ndarray
    point_lons: np.ndarray
    covered: np.ndarray
    """On (predictor, lat, lon): the cells that the model takes input from."""

    @property
    def box(self) -> tuple[float, float, float, float]:
        return self.lats[0], self.lats[-1], self.lons[0], self.lons[-1]

    @cached_property
    def key(self) -> str:
        places = self.lats, self.lons, self.point_lats, self.point_lons
        return sha256(b"|".join(axis.tobytes() for axis in places)).hexdigest()
