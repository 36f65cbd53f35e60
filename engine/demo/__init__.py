"""A synthetic world that passes through the same `add` and `train` as real data."""

from .build import build_demo
from .sizes import SIZES

__all__ = ["SIZES", "build_demo"]
