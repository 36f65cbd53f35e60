"""A change to the model's inputs."""

from typing import Literal

from .base import Result


class Edit(Result):
    action: Literal["zero", "scale", "swap"]
    predictor: str | None = None
    """None for all of them."""
    box: tuple[float, float, float, float] | None = None
    """South, north, west, east, edges included; None for the whole domain."""
    factor: float | None = None
    """For `scale`."""
    year: int | None = None
    """For `swap`."""

    def __str__(self) -> str:
        what = self.predictor or "all predictors"
        where = " in " + ",".join(f"{edge:g}" for edge in self.box) if self.box else ""
        how = {
            "zero": "set to normal",
            "scale": f"scaled by {self.factor or 0:g}",
            "swap": f"as in {self.year}",
        }
        return f"{what}{where} {how[self.action]}"
