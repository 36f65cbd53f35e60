"""Which of a pane's figures share the window."""

from collections.abc import Sequence
from typing import Any

from textual.containers import Horizontal, Vertical

from .figure import Figure

Spread = Sequence[Sequence[Figure[Any]]]
"""Columns of figures that a large window shows at once; a small one shows them one at a time."""


class Figures(Horizontal):
    def __init__(self, spreads: Sequence[Spread]) -> None:
        self._columns = {Vertical(*column): column for spread in spreads for column in spread}
        super().__init__(*self._columns)
        self._spreads = [[figure for column in spread for figure in column] for spread in spreads]
        self.figures = [figure for spread in self._spreads for figure in spread]

    def turn_to(
        self, current: Figure[Any], available: list[Figure[Any]], *, wide: bool, live: bool
    ) -> list[Figure[Any]]:
        """Shows the figure and those that go with it, and gives them."""
        pages = self._spreads if wide else _small_pages(available)
        shown = [figure for page in pages if current in page for figure in page if figure in available]
        for holder, column in self._columns.items():
            here = [figure for figure in column if figure in shown]
            holder.display = bool(here)
            holder.styles.width = f"{column[0].weight}fr"
            for figure in column:
                figure.display = figure in here
                figure.live = live and figure in here
                if figure in here:
                    fits = figure.fits and figure is not here[-1]
                    figure.styles.height = "auto" if fits else f"{figure.weight}fr"
                    figure.set_class(wide or figure is not here[0], "titled")
                    figure.set_class(wide, "wide")
                    share = 100 // len(here) if len(here) > 2 else figure.share
                    figure.styles.max_height = f"{share if fits else 100}%"
                    figure.fill()
        return shown


def _small_pages(figures: list[Figure[Any]]) -> list[list[Figure[Any]]]:
    pages: list[list[Figure[Any]]] = []
    for figure in figures:
        if not (figure.follows and pages):
            pages.append([])
        pages[-1].append(figure)
    return pages
