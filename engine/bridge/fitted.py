"""Fitted things are frozen dataclasses of plain arrays, so each is stored as one safetensors file."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Fitted:
    def arrays(self) -> Arrays:
        return {field.name: np.asarray(getattr(self, field.name), order="C") for field in fields(self)}

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(**arrays)
