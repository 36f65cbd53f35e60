"""The panes, in the order of their keys."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .base import Pane


class Entry(NamedTuple):
    key: str
    name: str
    short: str
    """Its tab at 80 columns."""
    about: str

    @property
    def module(self) -> str:
        return self.name.lower().replace("-", "")


PANES = (
    Entry("1", "Start", "Start", "Choose the case; what is cached and trained"),
    Entry("2", "Regions", "Regions", "The forecast by region, start, system and station"),
    Entry("3", "Analogues", "Analog", "The past years most like the forecast"),
    Entry("4", "Relevance", "Relev", "Which inputs made the forecast"),
    Entry("5", "Perturb", "Perturb", "Whether the model really leans on those inputs"),
    Entry("6", "Skill", "Skill", "How the models did in hindcasts, and in years like this"),
    Entry("7", "Composite", "Compos", "The analogue years' circulation beside the forecast's"),
    Entry("8", "What-if", "WhatIf", "Edit the inputs and forecast again"),
    Entry("9", "Verdict", "Verdict", "The evidence summed up; issuing, and the track record"),
    Entry("0", "Monsoon", "Monsoon", "A monsoon's rain up to a year ahead, with honest skill"),
)


def load_panes() -> "dict[str, type[Pane[Any]]]":
    """Each pane's class by its module's name. They need NumPy, so this waits until after the first paint."""
    names = [entry.module for entry in PANES]
    return {name: getattr(import_module(f".{name}", __name__), f"{name.title()}Pane") for name in names}


def load_drawing() -> None:
    """What the first map and the first chart would otherwise read between a key and its repaint."""
    from ...cache.coasts import coastlines, is_land

    is_land([0], [0])
    coastlines((0, 0, 0, 0))
    import_module("plotext")
