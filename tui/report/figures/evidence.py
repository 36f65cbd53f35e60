"""Charts of one forecast and of the evidence for it."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ....engine.results.composite import Plume
from ....engine.results.explanation import Explanation
from ....engine.results.forecast import Forecast
from ....engine.results.perturbation import MaskTest, Perturbation
from ...views import words
from ...views.explanation import ranked
from .canvas import BLUE, DRY, GREY, INK, PALE, RED, WET, add_legend, charts

_METHOD_COLOURS = {"lrp": BLUE, "ig": "#e69f00", "gig": "#56b4e9"}


def region_figure(forecasts: list[Forecast]) -> Figure:
    """The region's terciles, and each system beside their mean, for each start."""
    titles = ["Chance of each tercile (%)", "Anomaly (%)"]
    figure, (chances, spread) = charts(
        titles, columns=2, height=0.2 + 0.3 * len(forecasts), left=0.7, below=0.2
    )
    regions, rows = [f.region for f in forecasts], np.arange(len(forecasts))
    start = np.zeros(len(rows))
    for key, label, colour in (
        ("p_below", "dry", DRY),
        ("p_normal", "middle", PALE),
        ("p_above", "wet", WET),
    ):
        chance = 100 * np.nan_to_num(np.array([getattr(region, key) for region in regions], float))
        bars = chances.barh(rows, chance, 0.7, left=start, color=colour, label=label)
        labels = [words.chance(value / 100).rstrip("%") if value >= 5 else "" for value in chance]
        chances.bar_label(bars, labels, label_type="center", color=INK if colour == PALE else "white")
        start += chance
    chances.set(xlim=(0, 100), xticks=[0, 33, 67, 100])
    for row, region in enumerate(regions):
        marks = (
            (list(region.system_pct.values()) if forecasts[row].case.start else [], "o", GREY, "each system"),
            ([region.anomaly_pct], "D", BLUE, "forecast"),
            ([region.raw_pct], "x", INK, "systems' own rain"),
            ([region.observed_pct], "*", RED, "observed"),
        )
        for values, marker, colour, label in marks:
            if known := [value for value in values if value is not None]:
                spread.plot(known, [row] * len(known), marker, color=colour, markersize=5, label=label)
    spread.axvline(0, color=INK, linewidth=0.5)
    for axes in (chances, spread):
        axes.set_yticks(rows, [words.start_name(forecast.case) for forecast in forecasts])
        axes.set_ylim(len(rows) - 0.4, -0.6)
    add_legend(figure)
    return figure


def plume_figure(plume: Plume, year: int) -> Figure:
    figure, (axes,) = charts([""], columns=1, height=2.0, below=0.2)
    months = np.arange(len(plume.months))
    axes.axvspan(plume.season_from - 0.5, months[-1] + 0.5, color="#eef1f4")
    axes.axhline(0, color=INK, linewidth=0.5)
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(plume.analogues)))
    for (analogue, values), colour in zip(sorted(plume.analogues.items()), colours, strict=True):
        axes.plot(months, np.array(values, float), color=colour, linewidth=0.8, label=str(analogue))
    axes.plot(months, np.array(plume.mean, float), "--", color=INK, label="mean")
    axes.plot(months, np.array(plume.case, float), "o-", color=RED, linewidth=2, label=str(year))
    axes.set_xticks(months, plume.months)
    axes.set(xlim=(-0.5, months[-1] + 0.5), ylabel="Niño-4 anomaly (K)")
    add_legend(figure)
    return figure


def shares_figure(explanation: Explanation) -> Figure:
    figure, (axes,) = charts([""], columns=1, height=1.4, below=0.2)
    names, width = ranked(explanation, next(iter(explanation.methods))), 0.75 / len(explanation.methods)
    for index, (method, attribution) in enumerate(explanation.methods.items()):
        places = np.arange(len(names)) + (index + 0.5) * width - 0.375
        shares = [100 * attribution.shares[name] for name in names]
        axes.bar(places, shares, width, color=_METHOD_COLOURS[method], label=words.METHODS[method])
    axes.set_xticks(range(len(names)), names)
    margin = max(0.6, 3.5 - len(names) / 2)
    axes.set(ylabel="Share (%)", xlim=(-margin, len(names) - 1 + margin))
    add_legend(figure)
    return figure


def _controls(axes: Axes, tests: list[MaskTest]) -> None:
    kinds = (("random", -0.2, GREY, "random masks"), ("moved", 0.2, "#e69f00", "the mask moved"))
    for kind, side, colour, label in kinds:
        if all(getattr(test, kind) for test in tests):
            spans = np.array([np.percentile(getattr(test, kind), [0, 25, 75, 100]) for test in tests]).T
            places = np.arange(len(tests)) + side
            axes.vlines(places, spans[0], spans[3], colour, linewidth=0.7)
            axes.vlines(places, spans[1], spans[2], colour, linewidth=5, label=label)


def perturbation_figure(perturbation: Perturbation) -> Figure:
    figure, panels = charts(["Removal", "Retention"], columns=2, height=1.9, below=0.25)
    cases, places = perturbation.cases, np.arange(len(perturbation.cases))
    panels[1].sharey(panels[0])
    for axes, tests in zip(panels, ([c.removal for c in cases], [c.retention for c in cases]), strict=True):
        axes.axvspan(-0.5, 0.5, color="#eef1f4")
        axes.axhline(0, color=INK, linewidth=0.5)
        axes.plot(
            places, [c.baseline for c in cases], "o", color=RED, fillstyle="none", ms=6, label="baseline"
        )
        axes.plot(places, [test.guided for test in tests], "o", color=BLUE, label="guided by relevance")
        _controls(axes, tests)
        axes.set_xticks(places, [str(case.year) for case in cases])
        axes.set(ylabel="Φ", xlim=(-0.5, len(cases) - 0.5))
    add_legend(figure)
    return figure


def curve_figure(perturbation: Perturbation) -> Figure:
    figure, (axes,) = charts([""], columns=1, height=1.4)
    removed = [100 * point.masked_fraction for point in perturbation.curve]
    axes.axhline(0, color=INK, linewidth=0.5)
    axes.plot(
        removed, [point.guided for point in perturbation.curve], "o-", color=BLUE, label="guided by relevance"
    )
    axes.plot(
        removed, [point.random for point in perturbation.curve], "s--", color=GREY, label="random cells"
    )
    axes.set(xlabel="Input set to climatology (%)", ylabel="Φ")
    add_legend(figure)
    return figure
