"""What all results share."""

from pydantic import BaseModel, ConfigDict


class Result(BaseModel):
    """Plain values and xarray datasets, never changed once made. A missing number is NaN or None."""

    model_config = ConfigDict(frozen=True, arbitrary_types_allowed=True, extra="forbid")
