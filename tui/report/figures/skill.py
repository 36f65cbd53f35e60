"""Charts of cross-validated skill."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ....cache.months import MONTH_NAMES
from ....engine.results.conditional import ConditionalSkill
from ....engine.results.skill import Skill
from ...views.skill import rival
from ...views.words import SCORES
from .canvas import BLUE, DRY, GREY, INK, PALE, RED, WET, add_legend, charts

_COLOURS = {"default": BLUE, "vit": "#56b4e9", "ridge": "#e69f00", "cca": "#cc79a7", "raw": GREY}


def _ps_floors(axes: Axes, skills: list[Skill]) -> None:
    places = np.arange(len(skills))
    constant = np.array([skill.ps_constant for skill in skills], float)
    shuffled = np.array([skill.models["default"].ps_shuffled for skill in skills], float)
    axes.hlines(constant, places - 0.42, places + 0.42, RED, "dashed", linewidth=0.8, label="best constant")
    axes.hlines(shuffled, places - 0.42, places + 0.42, INK, "dotted", linewidth=0.8, label="years shuffled")


def scores_figure(skills: list[Skill]) -> Figure:
    """Every model's scores and their intervals, for each way of driving it."""
    figure, panels = charts(list(SCORES.values()), columns=3, left=0.45, below=0.35)
    models = [name for name in _COLOURS if any(name in skill.models for skill in skills)]
    for axes, score in zip(panels, SCORES, strict=True):
        for name, offset in zip(models, np.linspace(-0.3, 0.3, len(models)), strict=True):
            found = [getattr(skill.models.get(name), score, None) for skill in skills]
            value, low, high = np.array([(e.value, e.low, e.high) if e else [np.nan] * 3 for e in found]).T
            places = np.arange(len(skills)) + offset
            axes.vlines(places, low, high, _COLOURS[name], linewidth=1)
            axes.plot(places, value, "o", color=_COLOURS[name], markersize=3.2, label=name)
        if score == "ps":
            _ps_floors(axes, skills)
        else:
            axes.axhline(0, color=INK, linewidth=0.5)
        labels = [MONTH_NAMES[s.start_month - 1] if s.start_month else "reanalysis" for s in skills]
        axes.set_xticks(range(len(skills)), labels, rotation=30 * (len(skills) > 4))
        axes.set_xlim(-0.55, len(skills) - 0.45)
    add_legend(figure)
    return figure


def years_figure(skill: Skill, model: str) -> Figure:
    figure, (rain, acc) = charts(
        ["The region's rain", "ACC over all points"], columns=1, height=1.25, below=0.2
    )
    years, observed = skill.years["year"].values, skill.years["observed_region_pct"].values
    rain.bar(years, observed, 0.7, color=PALE, label="observed")
    for name in dict.fromkeys([model, rival(skill)]):
        look = {"color": _COLOURS[name], "marker": "o", "markersize": 2.5, "label": name}
        look |= {"linewidth": 1.3, "zorder": 3} if name == model else {"linewidth": 0.7}
        rain.plot(years, skill.years["region_pct"].sel(model=name).values, **look)
        acc.plot(years, skill.years["acc"].sel(model=name).values, **look)
    for axes, label in ((rain, "Anomaly (%)"), (acc, "ACC")):
        axes.axhline(0, color=INK, linewidth=0.5)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
        axes.set(ylabel=label, xlim=(years.min() - 0.7, years.max() + 0.7))
    add_legend(figure)
    return figure


def reliability_figure(skill: Skill, model: str) -> Figure:
    figure, panels = charts(["Dry tercile", "Wet tercile"], columns=2, height=1.9, left=0.7)
    for axes, tercile, colour in zip(panels, ("below", "above"), (DRY, WET), strict=True):
        bins = skill.reliability.sel(model=model, tercile=tercile)
        count = np.nan_to_num(bins["count"].values)
        x, y = (100 * bins[name].values[count > 0] for name in ("probability", "frequency"))
        axes.plot([0, 100], [0, 100], color=GREY, linewidth=0.7, label="perfect")
        axes.axhline(100 / 3, color=GREY, linewidth=0.7, linestyle="dotted", label="climatology")
        axes.plot(x, y, color=colour, linewidth=0.9)
        axes.scatter(x, y, 4 + 110 * count[count > 0] / max(count.max(), 1), colour, zorder=3, clip_on=False)
        axes.set(
            xlim=(0, 100), ylim=(0, 100), xlabel="Forecast chance (%)", ylabel="How often it happened (%)"
        )
    add_legend(figure)
    return figure


def conditional_figure(conditional: ConditionalSkill) -> Figure:
    scores = list(dict.fromkeys(split.score for split in conditional.splits))
    figure, panels = charts([SCORES[score] for score in scores], columns=2, below=0.25)
    for axes, score in zip(panels, scores, strict=True):
        splits = [split for split in conditional.splits if split.score == score]
        for side, label, colour in ((-0.19, "analogue years", BLUE), (0.19, "other years", GREY)):
            groups = [list((split.analogue if side < 0 else split.other).values()) for split in splits]
            places = np.arange(len(splits)) + side
            line = {"color": colour, "linewidth": 0.8}
            lines = {"boxprops": line, "whiskerprops": line, "medianprops": {"color": INK}}
            axes.boxplot(groups, positions=places, widths=0.28, showfliers=False, showcaps=False, **lines)
            for place, values in zip(places, groups, strict=True):
                spread = np.linspace(-0.08, 0.08, len(values))
                axes.plot(place + spread, values, "o", color=colour, markersize=2.2, label=label)
        axes.set_xticks(range(len(splits)), [f"{split.driver}-driven" for split in splits])
    add_legend(figure)
    return figure
