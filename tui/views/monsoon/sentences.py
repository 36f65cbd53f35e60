"""The monsoon ensemble in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ...drawing import degrees
from .. import words

if TYPE_CHECKING:
    from ....engine.results.monsoon import Monsoon

METHODS = {
    "nested": ("Nested", "The paper's ensemble, with members picked only on earlier years."),
    "as_published": ("As published", "Members picked on the very years that are scored, as in the paper."),
    "all_members": ("All members", "The mean of every member, with no picking."),
    "shrunk": ("Shrunk", "That mean, drawn towards climatology as far as earlier hindcasts advise."),
    "precursors": (
        "Known precursors",
        "Ridge regression on four seas' temperatures, Niño-3.4's rise and the year.",
    ),
    "best_so_far": ("Best so far", "Each year, the method with the least error in earlier hindcasts."),
    "climatology": ("Climatology", "The mean of the last 30 summers that had ended."),
    "trend": ("Trend", "The straight line through those summers."),
    "persistence": ("Persistence", "The last summer that had ended."),
}
_STANDINGS = {
    "untested": "{shuffles} cannot tell skill from luck.",
    "luck": "No skill is shown: shuffled years often do as well (p {p}).",
    "worse": "It beats the shuffled years (p {p}), but errs more than climatology.",
    "skilful": "It beats the shuffled years (p {p}) and climatology.",
}


def method_name(result: Monsoon, method: str) -> str:
    if method in METHODS:
        return METHODS[method][0]
    system = method.removeprefix("system:")
    return f"{system}, lead {result.systems[system]}"


def title(result: Monsoon) -> str:
    name = result.name if result.name == result.index else f"{result.name} ({result.index})"
    return f"{name}, {result.season} {result.year}, lead {result.lead}"


def subtitle(result: Monsoon) -> str:
    normal = "{:.0f} mm in {}–{}".format(result.normal_mm, *result.normal_years)
    return f"Start {result.start} · land in {degrees.area(result.outline.box)} · normal {normal}"


def judgement(result: Monsoon) -> str:
    floor = result.noise_floor
    shuffles = words.count(len(floor.nested), "shuffle")
    return _STANDINGS[result.standing].format(shuffles=shuffles, p=words.figure(floor.p_nested))


def outlook(result: Monsoon) -> str:
    nested = result.forecast["nested"]
    known = nested.low_pct is not None
    spread = f" (80% range {nested.low_pct:+z.0f}% to {nested.high_pct:+z.0f}%)" if known else ""
    observed = "" if result.observed_pct is None else f"; observed {words.pct(result.observed_pct)}"
    shrunk = words.pct(result.forecast["shrunk"].anomaly_pct)
    return f"Forecast {words.pct(nested.anomaly_pct)}{spread}; shrunk {shrunk}{observed}"


def three_figures(result: Monsoon) -> str:
    nested, published = (result.skill[name].cc for name in ("nested", "as_published"))
    figures = (nested and nested.value, published and published.value, result.noise_floor.cc)
    return "Correlation: nested {}, as published {}, noise floor {}.".format(
        *(words.figure(figure, "z.2f") for figure in figures)
    )


def skilful_line(result: Monsoon) -> str:
    return f"{result.skilful} of {result.members} members pass the paper's test of skill."


def summary(result: Monsoon) -> str:
    return f"{outlook(result)}. {three_figures(result)} {judgement(result)}"
