"""Forecasting again from edited inputs."""

import math
from typing import Annotated, Any

import typer

from ...cache.errors import UsageError
from . import options, session
from .case import Chosen, takes_case

_AMOUNTS = {"scale": ("factor", float), "swap": ("year", int)}


def _edit(action: str, text: str, box: str | None) -> dict[str, Any]:
    """The fields of an Edit, from PREDICTOR[=VALUE][@S,N,W,E]."""
    what, own_box, place = text.partition("@")
    name, _, value = (part.strip() for part in what.partition("="))
    key, kind = _AMOUNTS.get(action, ("", str))
    form = f"PREDICTOR={key.upper()}".rstrip("=")
    wrong = UsageError(f"--{action} takes {form}, with `all` for every predictor; '{text}' is not that.")
    try:
        amount: dict[str, Any] = {key: kind(value)} if key else {}
    except ValueError:
        raise wrong from None
    if not name or (value and not amount) or not math.isfinite(amount.get("factor", 0)):
        raise wrong
    edges = place if own_box else box
    where = None if edges is None else options.box(edges, "A box")
    return {
        "action": action,
        "predictor": None if name.lower() == "all" else name.lower(),
        "box": where,
        **amount,
    }


@takes_case
def whatif(
    chosen: Chosen,
    swap: Annotated[
        list[str] | None, typer.Option(metavar="PREDICTOR=YEAR", help="Take another year's values.")
    ] = None,
    scale: Annotated[
        list[str] | None, typer.Option(metavar="PREDICTOR=FACTOR", help="Multiply the anomaly.")
    ] = None,
    zero: Annotated[
        list[str] | None, typer.Option(metavar="PREDICTOR", help="Set the anomaly to zero.")
    ] = None,
    box: Annotated[str | None, typer.Option(metavar="S,N,W,E", help="Edit only inside this box.")] = None,
    grids: options.Grids = False,
    as_json: options.Json = False,
) -> None:
    """Edit the inputs and forecast again.

    Edits may be repeated, and are made in the order swap, scale, zero. PREDICTOR may be `all`, and an
    edit may end in @S,N,W,E to have a box of its own. With no edit, each predictor is zeroed in turn.

    \b
    Examples:
      meiyu whatif
      meiyu whatif --zero v850 --box 20,35,105,125
      meiyu whatif --scale z500=0.5 --swap all=2006@0,20,120,160
    """
    from ...cache.progress import Step
    from ...engine.results.edit import Edit
    from ..views import whatif as views

    asked = {"swap": swap, "scale": scale, "zero": zero}
    edits = [Edit(**_edit(action, text, box)) for action, texts in asked.items() for text in texts or ()]
    with chosen.bench.pinned(), session.watching() as progress:
        case, each = chosen.case(), []
        if not edits:
            names = chosen.bench.inputs(case)["predictor"].values.tolist()
            for done, name in enumerate(names):
                progress(Step("Zeroing each predictor", done, len(names)))
                each.append(chosen.bench.whatif(case, [Edit(**_edit("zero", name, box))]))
        result = chosen.bench.whatif(case, edits or [Edit(**_edit("zero", "all", box))], progress)
    if edits:
        session.show(as_json, result, lambda: views.page(result), grids)
    else:
        changes = {one.edits[0].predictor: one.region_change_pct for one in each}
        session.show(as_json, result, lambda: views.in_turn_page([*each, result]), grids, zeroed=changes)
