"""The front door: from a question to a result, which is saved for the state that gave it."""

from .workbench import Workbench

__all__ = ["Workbench"]
