"""Whether the starts, the systems and the circulation tell one story."""

from statistics import fmean

from ...results.composite import Composite
from ...results.forecast import Forecast
from ...results.verdict import Line
from ..patterns import needed_to_agree
from .check import TOO_DRY, Check, is_dry, listed, side, weigh

# A percentage anomaly smaller than this neither confirms a sign nor contradicts it.
CLEAR_PCT = 5.0
ALIKE = 0.3
# Large-scale fields have few degrees of freedom, so unrelated ones often reach -0.3.
OPPOSITE = -0.5


def _toward(forecast: Forecast, pct: float) -> float:
    """An anomaly, counted as positive on the forecast's side of normal."""
    return -pct if is_dry(forecast) else pct


def starts(forecast: Forecast, earlier: list[Forecast]) -> Line:
    check = Check("starts", "physical", "Agreement between starts")
    if forecast.case.start is None:
        return check.unchecked("reanalysis drives this case", "needs 2 starts")
    if forecast.region.anomaly_pct is None:
        return check.unchecked(TOO_DRY, "needs 2 starts")
    values = {each.case.start: each.region.anomaly_pct for each in [*earlier, forecast]}
    known = {start: pct for start, pct in values.items() if pct is not None}
    if len(known) < 2:
        return check.unchecked("no earlier start gives this season", "needs 2 starts")
    toward = [_toward(forecast, pct) for pct in known.values()]
    same = sum(value > 0 for value in toward)
    return check.found(
        weigh(same == len(toward), fmean(toward[:-1]) <= -CLEAR_PCT),
        same / len(toward),
        f"{same} of {len(toward)} {side(forecast)}",
        f"for: all; against: earlier ones {CLEAR_PCT:g}% the other way",
        f"The starts give {listed([f'{pct:+z.0f}% ({start})' for start, pct in known.items()])}.",
    )


def systems(forecast: Forecast) -> Line:
    check = Check("systems", "physical", "Agreement between systems")
    if forecast.case.start is None:
        return check.unchecked("reanalysis drives this case", "needs 2 systems")
    known = [pct for pct in forecast.region.system_pct.values() if pct is not None]
    if len(known) < 2:
        return check.unchecked("no second system to compare" if known else TOO_DRY, "needs 2 systems")
    same, needed = sum(_toward(forecast, pct) > 0 for pct in known), needed_to_agree(len(known))
    return check.found(
        weigh(same >= needed, 2 * same <= len(known)),
        same / len(known),
        f"{same} of {len(known)} {side(forecast)}",
        f"for: >= {needed}; against: <= {len(known) // 2}",
        f"Taken one by one, {same} of the {len(known)} systems' circulations give a {side(forecast)} season, "
        f"from {min(known):+z.0f}% to {max(known):+z.0f}%.",
    )


def raw(forecast: Forecast) -> Line:
    check, pct = Check("raw", "physical", "The systems' own rain"), forecast.region.raw_pct
    threshold = f"for: {CLEAR_PCT:g}% this way; caution: the other way"
    if pct is None:
        lacking = TOO_DRY if forecast.region.anomaly_pct is None else "it is not cached"
        reason = lacking if forecast.case.start else "reanalysis drives this case"
        return check.unchecked(reason, threshold)
    toward = _toward(forecast, pct)
    if abs(toward) < CLEAR_PCT:
        finding, meaning = "neutral", "near normal"
    else:
        finding, meaning = ("supports", "which agrees") if toward > 0 else ("caution", "the opposite sign")
    sentence = f"The systems' own rain for the region is {pct:+z.0f}%, {meaning}."
    return check.found(finding, pct, f"{pct:+z.0f}%", threshold, sentence)


def circulation(composite: Composite | None) -> Line:
    check = Check("circulation", "physical", "Likeness to analogue circulation")
    threshold = f"for: >= {ALIKE:g}; against: <= {OPPOSITE:g}"
    panels = composite.panels if composite else []
    # Where a panel has arrows they carry its story; a divergence field is mostly small-scale noise.
    pairs = [
        (p.name, p.correlation if p.vector_correlation is None else p.vector_correlation) for p in panels
    ]
    known = {name: value for name, value in pairs if value is not None}
    if not known:
        return check.unchecked("no reanalysis for the analogue years" if composite else TOO_DRY, threshold)
    mean = fmean(known.values())
    vectors = ", by the vectors where there are any" * any(p.vector_correlation is not None for p in panels)
    finding = weigh(mean >= ALIKE, mean <= OPPOSITE)
    verb = {"supports": "resembles", "neutral": "bears little likeness to", "against": "is opposite to"}[
        finding
    ]
    return check.found(
        finding,
        mean,
        f"pattern r = {mean:z.2f}",
        threshold,
        f"The circulation {verb} that of the analogue years: the mean pattern correlation over "
        f"{listed(list(known))} is {mean:z.2f}{vectors}.",
    )
