"""The analogue years' circulation beside the forecast's (Wang et al. 2026, Fig. 3)."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import xarray as xr

from ...cache.progress import Progress, Step, quiet
from ...cache.variables import VARIABLES
from ..results.analogues import Analogues
from ..results.composite import Composite, Panel
from .circulation import Circulation, Samples
from .moisture import INGREDIENTS
from .patterns import SIGNIFICANCE, agreeing, needed_to_agree, pattern_correlation, significant
from .plume import plume

if TYPE_CHECKING:
    from ..bridge.bridge import Bridge


class Recipe(NamedTuple):
    name: str
    title: str
    units: str
    scale: float = 1
    """From the cached units to `units`."""
    vector: tuple[str, str] | None = None
    vector_units: str | None = None
    shortest: tuple[float, float] = (0, 0)
    """Shorter vectors are hidden: in the climatology, and in anomalies."""
    contour: float | None = None


PAPER = (
    Recipe("u200", "200 hPa zonal wind", "m s-1"),
    Recipe("z500", "500 hPa height", "gpm", contour=5880),
    Recipe("q700", "700 hPa humidity and wind", "g kg-1", 1e3, ("u700", "v700"), "m s-1"),
    Recipe(
        "ivt",
        "Vapour transport and its divergence",
        "1e-5 kg m-2 s-1",
        1e5,
        ("ivt_u", "ivt_v"),
        "kg m-1 s-1",
        (50, 6),
    ),
)
_UNITS = {"q500": ("g kg-1", 1e3), "q850": ("g kg-1", 1e3), "msl": ("hPa", 0.01)}


def composite(bridge: Bridge, analogues: Analogues, progress: Progress = quiet) -> Composite:
    case, origin = analogues.case, analogues.origin
    circulation = Circulation(bridge, analogues)
    panels: list[Panel] = []
    missing: list[str] = []
    for done, recipe in enumerate(PAPER):
        progress(Step("Compositing", done, len(PAPER) + 1))
        if panel := _panel(recipe, circulation):
            panels.append(panel)
        needs = INGREDIENTS if recipe.name == "ivt" else (recipe.name, *(recipe.vector or ()))
        if lacking := circulation.lacking(needs):
            missing.append(f"{recipe.title}: {lacking}.")
    if missing:
        # The paper's mechanism cannot be shown whole, so show the rest of what the model sees.
        for name in bridge.training.predictors:
            progress(Step("Compositing", len(PAPER), len(PAPER) + 1))
            if all(name != panel.name for panel in panels) and (panel := _panel(_plain(name), circulation)):
                panels.append(panel)
    covered = circulation.analogue_years_used
    if covered and (lost := [year for year in analogues.kept if year not in covered]):
        missing.append(f"The reanalysis does not cover the analogue years {', '.join(map(str, lost))}.")
    nino4 = plume(bridge.workspace, case, analogues.kept)
    if nino4 is None:
        missing.append("Niño-4 is not cached. Add it with `meiyu add FILE --as index`.")
    systems = len(origin.systems)
    return Composite(
        case=case,
        origin=origin,
        outline=bridge.region(case.region).outline,
        analogue_years=covered or analogues.kept,
        climatology_years=circulation.climatology_years_used,
        significance=SIGNIFICANCE,
        agreement=(needed_to_agree(systems), systems) if systems else None,
        panels=panels,
        plume=nino4,
        missing=missing,
    )


def _plain(name: str) -> Recipe:
    """A predictor by itself; a wind component has that level's arrows too."""
    variable = VARIABLES[name]
    units, scale = _UNITS.get(name, (variable.units, 1))
    wind = (f"u{name[1:]}", f"v{name[1:]}") if name[0] in "uv" and name[1:].isdigit() else None
    title = variable.long_name
    return Recipe(name, title[0].upper() + title[1:], units, scale, wind, "m s-1")


def _panel(recipe: Recipe, circulation: Circulation) -> Panel | None:
    shaded = circulation.samples(recipe.name)
    if shaded.climatology is None and shaded.forecast is None:
        return None
    vector = [circulation.samples(name) for name in recipe.vector or ()]

    def draw(
        pick: Callable[[Samples], np.ndarray | None], test: Callable[[np.ndarray], np.ndarray]
    ) -> xr.Dataset | None:
        samples = pick(shaded)
        if samples is None:
            return None
        is_anomaly = test is not np.isfinite
        fields = {
            "value": samples.mean(axis=0) * recipe.scale,
            "robust": test(samples).reshape(samples.shape[1:]),
        }
        if recipe.contour and shaded.climatology is not None:
            fields["total"] = fields["value"] + is_anomaly * shaded.climatology[0] * recipe.scale
        components = [values for values in map(pick, vector) if values is not None]
        if len(components) == 2:
            u, v = fields["u"], fields["v"] = [values.mean(axis=0) for values in components]
            fields["arrows"] = np.hypot(u, v) >= recipe.shortest[is_anomaly]
            if test is significant:
                fields["arrows"] &= significant(components[0]) | significant(components[1])
        return xr.Dataset(
            {name: (("lat", "lon"), values) for name, values in fields.items()}, circulation.grid
        )

    climatology = draw(lambda samples: samples.climatology, np.isfinite)
    past = draw(lambda samples: samples.analogues, significant)
    forecast = draw(lambda samples: samples.forecast, agreeing)

    def correlation(*names: str) -> float | None:
        if past is None or forecast is None or names[0] not in past or names[0] not in forecast:
            return None
        a, b = (np.stack([each[name].values for name in names]) for each in (past, forecast))
        return pattern_correlation(a, b, circulation.grid["lat"])

    has_arrows = any(each is not None and "u" in each for each in (climatology, past, forecast))
    return Panel(
        name=recipe.name,
        title=recipe.title,
        units=recipe.units,
        vector_units=recipe.vector_units if has_arrows else None,
        contour=recipe.contour,
        climatology=climatology,
        analogues=past,
        forecast=forecast,
        correlation=correlation("value"),
        vector_correlation=correlation("u", "v"),
    )
