"""The science: forecasts, their skill and the evidence for them."""

from .workbench import Workbench

__all__ = ["Workbench"]
