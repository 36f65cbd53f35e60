"""Charts of the monsoon ensemble."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ....engine.results.monsoon import Monsoon
from ...drawing.look import safe
from ...views.monsoon.pictures import every_year
from .canvas import BLUE, DRY, GREY, INK, PALE, RED, WET, add_legend, charts


def hindcast_figure(result: Monsoon) -> Figure:
    figure, (axes,) = charts([""], columns=1, height=2.0, below=0.25)
    by_year = every_year(result)
    years = by_year["year"].values
    axes.bar(years, by_year["observed_pct"].values, 0.7, color=PALE, label="observed")
    looks = {
        "nested": {"color": BLUE, "linewidth": 1.5, "zorder": 3, "label": "nested"},
        "as_published": {"color": DRY, "linewidth": 0.8, "linestyle": "dashed", "label": "as published"},
        "shrunk": {"color": WET, "linewidth": 0.8, "label": "shrunk"},
    }
    for method, look in looks.items():
        axes.plot(years, by_year["anomaly_pct"].sel(model=method).values, marker="o", markersize=2.5, **look)
    nested = result.forecast["nested"]
    if nested.low_pct is not None and nested.high_pct is not None:
        axes.plot([result.year] * 2, [nested.low_pct, nested.high_pct], color=BLUE, marker="_", linewidth=0.9)
    axes.axhline(0, color=INK, linewidth=0.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(ylabel="Anomaly (%)", xlim=(years.min() - 0.7, years.max() + 0.7))
    add_legend(figure)
    return figure


def members_figure(result: Monsoon) -> Figure:
    figure, (members, luck) = charts(
        ["Each member's hindcasts", "The years in order, and shuffled"], columns=2, left=0.6
    )
    ensemble, floor = result.ensemble, result.noise_floor
    cc, rmse, skilful = (ensemble[name].values for name in ("cc", "rmse", "skilful"))
    members.plot(cc[~skilful], rmse[~skilful], "o", color=BLUE, alpha=0.35, markersize=2, label="member")
    if skilful.any():
        members.plot(cc[skilful], rmse[skilful], "o", color=DRY, markersize=3, label="skilful")
    members.axhline(
        result.skill["climatology"].rmse or 0, color=GREY, linestyle="dotted", label="climatology"
    )
    members.set(xlabel="Correlation", ylabel="RMSE (% of normal)")
    for place, (method, shuffles) in enumerate(
        (("nested", floor.nested), ("as_published", floor.as_published))
    ):
        luck.plot(
            place + np.linspace(-0.2, 0.2, len(shuffles)),
            shuffles,
            "o",
            color=GREY,
            markersize=2.5,
            label="shuffled",
        )
        luck.hlines(np.median(shuffles), place - 0.3, place + 0.3, INK, linewidth=0.7, label="their median")
        if real := result.skill[method].cc:
            luck.plot(place, real.value, "D", color=RED, markersize=5, label="unshuffled")
    luck.set_xticks([0, 1], ["nested", "as published"])
    luck.set(ylabel="Correlation", xlim=(-0.6, 1.6), ylim=(-1, 1))
    add_legend(figure)
    return figure


def predictors_figure(result: Monsoon) -> Figure:
    titles = ["Members that use each field", "Extreme predictors"]
    figure, (fields, extremes) = charts(
        titles, columns=2, height=max(1.7, 0.12 * len(result.fields)), left=1.0
    )
    places = range(len(result.fields))
    fields.barh(places, [100 * share for share in result.fields.values()], 0.65, color=BLUE)
    fields.set_yticks(places, [safe(name)[-17:] for name in result.fields])
    fields.set(xlabel="% of members, over all years", xlim=(0, 100), ylim=(len(places) - 0.4, -0.6))
    counts = result.years["extremes"].sortby("threshold").transpose("threshold", ...)
    for each, strength in zip(counts, np.linspace(0.25, 1, len(counts)), strict=True):
        colour = tuple(1 - strength * (1 - np.array([0.55, 0.28, 0.04])))
        extremes.bar(
            each["year"].values, each.values, 0.75, color=colour, label=f"{each['threshold'].item():g} sd"
        )
    extremes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    extremes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    extremes.set(ylabel="Count")
    add_legend(figure)
    return figure
