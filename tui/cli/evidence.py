"""Questioning a forecast."""

from enum import StrEnum
from typing import Annotated

import typer

from ...cache.errors import MeiyuError
from . import options, session
from .case import Chosen, takes_case


class Method(StrEnum):
    lrp = "lrp"
    ig = "ig"
    gig = "gig"


class Methods(StrEnum):
    lrp = "lrp"
    ig = "ig"
    gig = "gig"
    all = "all"


def _among(asked: str | None, held: list[str], what: str) -> list[str]:
    names = [name.lower() for name in options.names(asked) or ()]
    if unknown := [name for name in names if name not in held]:
        raise MeiyuError(f"'{unknown[0]}' is not {what}. Choose from {', '.join(held)}.")
    return names


@takes_case
def analogues(
    chosen: Chosen,
    years: Annotated[
        str | None, typer.Option(metavar="A-B", help="The candidates. By default, the scored years.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Past years ranked by their likeness to the forecast.

    \b
    Examples:
      meiyu analogues --year 1997 --years 1961-2017
      meiyu analogues --start 2026-03,2026-04,2026-05
    """
    from ..views import analogues as views

    candidates = options.year_range(years, "--years")
    with chosen.bench.pinned(), session.watching() as progress:
        several = [chosen.bench.analogues(case, candidates, progress) for case in chosen.cases()]
    if len(several) == 1:
        session.show(as_json, several[0], lambda: views.page(several[0]))
    else:
        shared = views.shared_years(several)
        session.show(as_json, several[-1], lambda: views.starts_page(several), starts=several, shared=shared)


@takes_case
def conditional(chosen: Chosen, as_json: options.Json = False) -> None:
    """How the model did in years like this one.

    \b
    Example:
      meiyu conditional --start 2026-05
    """
    from ..views.conditional import page

    with session.watching() as progress:
        result = chosen.bench.conditional_skill(chosen.case(), progress)
    session.show(as_json, result, lambda: page(result))


@takes_case
def composite(
    chosen: Chosen,
    fields: Annotated[
        str | None, typer.Option(metavar="A,B", help="Map only these: u200, z500, q700, ivt.")
    ] = None,
    climatology: Annotated[
        bool, typer.Option("--climatology", help="Map each field's climatology too.")
    ] = False,
    grids: options.Grids = False,
    as_json: options.Json = False,
) -> None:
    """The analogue years' circulation beside the forecast's.

    \b
    Examples:
      meiyu composite --start 2026-05
      meiyu composite --fields z500,ivt --climatology
    """
    from ..views.composite import page

    with session.watching() as progress:
        result = chosen.bench.composite(chosen.case(), progress)
    names = _among(fields, [panel.name for panel in result.panels], "a field of this composite")
    session.show(as_json, result, lambda: page(result, names, climatology), grids)


@takes_case
def explain(
    chosen: Chosen,
    method: Annotated[
        Methods, typer.Option(help="LRP, Integrated Gradients, Guided IG, or all three.")
    ] = Methods.lrp,
    predictors: Annotated[
        str | None, typer.Option(metavar="A,B", help="Map these. By default, the leading ones.")
    ] = None,
    grids: options.Grids = False,
    as_json: options.Json = False,
) -> None:
    """Which inputs made the regional forecast.

    \b
    Examples:
      meiyu explain --year 1997
      meiyu explain --method all --predictors v850,z500
    """
    from ..views.explanation import page

    with session.watching() as progress:
        result = chosen.bench.explain(chosen.case(), method.value, progress)
    names = _among(predictors, result.inputs["predictor"].values.tolist(), "one of the model's predictors")
    session.show(as_json, result, lambda: page(result, names), grids)


@takes_case
def perturb(
    chosen: Chosen,
    masks: Annotated[int, typer.Option(metavar="N", min=1, help="Random masks in each control.")] = 100,
    method: Annotated[Method, typer.Option(help="Whose relevance guides the mask.")] = Method.lrp,
    fraction: Annotated[
        float, typer.Option(metavar="F", help="The part of the relevance that is masked.")
    ] = 0.05,
    alone: Annotated[bool, typer.Option("--alone", help="Test the case without its analogues.")] = False,
    grids: options.Grids = False,
    as_json: options.Json = False,
) -> None:
    """Test whether the model leans on what the relevance marks.

    Removal and Retention are run for the case and then for each analogue year.

    \b
    Examples:
      meiyu perturb --year 1997
      meiyu perturb --method gig --fraction 0.1 --masks 200
    """
    from ..views.perturbation import page

    with session.watching() as progress:
        result = chosen.bench.perturb(chosen.case(), method.value, fraction, masks, not alone, progress)
    session.show(as_json, result, lambda: page(result), grids)


@takes_case
def verdict(chosen: Chosen, as_json: options.Json = False) -> None:
    """The evidence for the forecast, summed up.

    \b
    Example:
      meiyu verdict --start 2026-05 --region yangtze
    """
    from ..views.verdict import page

    with session.watching() as progress:
        result = chosen.bench.verdict(chosen.case(), progress)
    session.show(as_json, result, lambda: page(result))
