"""How well such forecasts have done."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from ....engine.results.conditional import ConditionalSkill
from ....engine.results.skill import Skill
from ...views import conditional as conditional_view
from ...views import skill as view
from ...views import words
from ..figures.maps import map_figure
from ..figures.skill import conditional_figure, reliability_figure, scores_figure, years_figure
from ..page import Block, Folded, Note, Picture


def own(skill: Skill, model: str) -> Iterator[Block]:
    years = skill.years["year"].values.tolist()
    systems = f" of {', '.join(skill.systems)}" if skill.systems else ""
    yield (
        f"{view.title(skill)}{systems}, over {words.count(len(years), 'year')} ({words.spans(years)}). "
        "Each year is forecast by a model that never saw it."
    )
    yield from (Note(line) for line in view.cautions(skill) if line != words.SYNTHETIC)
    sheet = view.skill_sheet(skill)
    yield replace(
        sheet, notes=[*sheet.notes, *(f"{name}: {words.HELP[name]}" for name in ("ACC", "RPSS", "ROC"))]
    )
    yield view.gaps_sheet(skill)
    yield Picture("Hindcasts year by year", "", partial(years_figure, skill, model))
    maps = [
        replace(view.skill_map(skill, name), title=name) for name in dict.fromkeys([model, view.rival(skill)])
    ]
    marks = "Hatched" if skill.cell else "Crossed"
    caption = f"{marks} where it is not above zero at the one-sided 95% level."
    yield Picture(
        "Correlation of hindcasts with observed rain", caption, partial(map_figure, maps, len(maps))
    )
    if np.nansum(skill.reliability["count"].sel(model=model).values):
        caption = "Chances that mean what they say lie on the diagonal. Larger dots hold more forecasts."
        yield Picture(f"Reliability of {model}", caption, partial(reliability_figure, skill, model))
    yield Folded(view.years_sheet(skill, model))


def by_start(skills: list[Skill], model: str) -> Iterator[Block]:
    caption = (
        "Driven by reanalysis, or from a start month. Bars are bootstrap 95% intervals over years. "
        "Ps flatters, so it stands beside two floors: the best forecast that never changes, and the "
        "default model's forecasts given to the wrong years."
    )
    yield Picture("Every model's scores", caption, partial(scores_figure, skills))
    if len(skills) > 1:
        sheet = view.starts_sheet(skills, model)
        systems = ", ".join(dict.fromkeys(system for each in skills for system in each.systems))
        yield replace(sheet, notes=[*sheet.notes, f"The starts are those of {systems}."])


def conditional(conditional: ConditionalSkill) -> Iterator[Block]:
    yield conditional_view.summary(conditional)
    yield conditional_view.record_sheet(conditional)
    if conditional.splits:
        caption = (
            "Each dot is a cross-validated year; the boxes hold the middle half, and the lines are medians."
        )
        yield Picture(
            "Scores in the analogue years and in the others",
            caption,
            partial(conditional_figure, conditional),
        )
        yield conditional_view.splits_sheet(conditional)
