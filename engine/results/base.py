"""What all results share."""

import math
from typing import SupportsFloat

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    """Plain values and xarray datasets, never changed once made. A missing number is NaN or None."""

    # Deferred, so that a command pays only for the types that it uses.
    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, extra="forbid", defer_build=True)


def number(value: SupportsFloat) -> float | None:
    """A plain float, or None where the value is missing."""
    return float(value) if math.isfinite(value) else None
