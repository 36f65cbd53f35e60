"""The monsoon report, section by section."""

from collections.abc import Iterator
from functools import partial

from ....engine.results.monsoon import Monsoon
from ...drawing.sheet import facts
from ...views.monsoon import pictures, sentences, tables
from ..figures.maps import map_figure
from ..figures.monsoon import hindcast_figure, members_figure, predictors_figure
from ..page import Block, Callout, Folded, Page, Picture, Section
from ..provenance import Provenance
from .about import data_sheet


def _forecast(result: Monsoon) -> Iterator[Block]:
    text = f"{sentences.three_figures(result)} {sentences.judgement(result)}"
    yield Callout(sentences.outlook(result), text, "good" if result.standing == "skilful" else "warn")
    caption = "Each year is forecast from scratch. The whisker is the nested forecast's 80% range."
    yield Picture("Hindcasts and the forecast", caption, partial(hindcast_figure, result))
    yield tables.forecast_sheet(result)


def _skill(result: Monsoon) -> Iterator[Block]:
    yield tables.skill_sheet(result)
    caption = f"{sentences.skilful_line(result)} Each grey dot in (b) is a whole run on shuffled years."
    yield Picture("The members, and what luck can do", caption, partial(members_figure, result))
    yield facts("The methods", [pair for method, pair in sentences.METHODS.items() if method in result.skill])
    yield Folded(tables.years_sheet(result))
    yield Folded(tables.members_sheet(result))


def _predictors(result: Monsoon) -> Iterator[Block]:
    caption = "The share of all members, over all years, that use a patch covering each place."
    yield Picture("The chosen predictors", caption, partial(map_figure, [pictures.usage_map(result)]))
    caption = "Extreme predictors are counted among those of the longest window that passed the wind test."
    yield Picture("Fields and extremes", caption, partial(predictors_figure, result))
    if result.predictors:
        yield tables.predictors_sheet(result, 12)


def _climate(result: Monsoon) -> Iterator[Block]:
    caption = "The domain is where summer less winter is over 300 mm, and summer over 55% of the year."
    maps = [pictures.domain_map(result), *[pictures.mode_map(result)] * bool(result.modes)]
    yield Picture("The monsoon domain and the first EOFs", caption, partial(map_figure, maps))
    if result.modes:
        yield tables.modes_sheet(result)


def _about(result: Monsoon, provenance: Provenance) -> Iterator[Block]:
    yield data_sheet(provenance)
    used = ", ".join(f"{field} ({source})" for field, source in result.sources.items())
    settings = [
        (name, ", ".join(map(str, value)) if isinstance(value, tuple) else str(value))
        for name, value in provenance.settings.monsoon
    ]
    yield f"Read: {used}."
    yield Folded(facts("Settings", settings))


def monsoon_page(result: Monsoon, provenance: Provenance) -> Page:
    parts = {
        "Forecast": _forecast(result),
        "Skill": _skill(result),
        "Predictors": _predictors(result),
        "The monsoon": _climate(result),
        "Data and settings": _about(result, provenance),
    }
    return Page(
        title=sentences.title(result),
        subtitle=sentences.subtitle(result),
        synthetic=result.synthetic,
        cautions=result.notes,
        sections=[Section(title, list(blocks)) for title, blocks in parts.items()],
        footer=provenance.signature,
    )
