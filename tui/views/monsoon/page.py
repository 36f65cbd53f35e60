"""What `meiyu monsoon` prints."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from .. import words
from ..banner import heading, stack
from . import pictures
from .sentences import subtitle, summary, title
from .tables import forecast_sheet, modes_sheet, predictors_sheet, skill_sheet, years_sheet

if TYPE_CHECKING:
    from ....engine.results.monsoon import Monsoon


def page(result: Monsoon, details: bool = False) -> RenderableType:
    cautions = [words.SYNTHETIC] * result.synthetic + result.notes
    parts = [summary(result), skill_sheet(result), forecast_sheet(result), pictures.hindcast_chart(result)]
    if result.predictors:
        parts.append(predictors_sheet(result, None if details else 8))
    if details:
        parts += [years_sheet(result), pictures.floor_chart(result), pictures.fields_chart(result)]
        parts += [
            pictures.usage_map(result),
            pictures.domain_map(result),
            pictures.mode_map(result),
            modes_sheet(result),
        ]
    return stack(heading(title(result), subtitle(result), cautions), *parts)
