"""From the lines to one word, and to sentences for a bulletin."""

from ....cache.variables import VARIABLES
from ...results.explanation import Explanation
from ...results.forecast import Forecast
from ...results.verdict import Line, Overall, Verdict
from .check import chance, is_dry, listed, side

_OPENINGS: dict[Overall, str] = {
    "supports": "The evidence supports this forecast",
    "mixed": "The evidence on this forecast is mixed",
    "against": "The evidence is against relying on this forecast",
}


def overall(lines: list[Line]) -> tuple[Overall, str]:
    """The verdict, and the end of a sentence that gives its reason."""
    findings = {line.key: line.finding for line in lines}

    def titles(*kinds: str) -> list[str]:
        return [line.title[0].lower() + line.title[1:] for line in lines if line.finding in kinds]

    if findings["skill"] == "against":
        return "against", "the model has shown no skill here, and nothing else can make up for that"
    if findings["skill"] != "supports" and len(titles("against")) >= 2:
        return (
            "against",
            f"skill here is not established, and these count against it: {listed(titles('against'))}",
        )
    if findings["skill"] == "unchecked":
        return "mixed", "too few years can be scored to establish skill here"
    if findings["skill"] != "supports":
        return "mixed", "the model shows some skill here, but not enough to rule out chance"
    if findings["signal"] != "supports":
        return "mixed", "the model has skill here, but gives no clear signal for this season"
    if doubts := titles("against", "caution"):
        return "mixed", f"the model has skill here, but there is doubt from {listed(doubts)}"
    return "supports", "the model has skill here, the signal is clear, and no check counts against it"


def summed_up(forecast: Forecast, lines: list[Line], explanation: Explanation) -> Verdict:
    word, why = overall(lines)
    reason = f"{_OPENINGS[word]}: {why}."
    telling = [
        line.sentence
        for line in lines
        if line.key == "skill"
        or (line.key == "record" and line.finding != "unchecked")
        or line.finding in ("against", "caution")
        or (line.finding == "supports" and line.key != "signal" and word != "against")
    ]
    bulletin = [*_headline(forecast), reason, *telling, *_drivers(forecast, explanation)]
    return Verdict(
        case=forecast.case,
        origin=forecast.origin,
        overall=word,
        reason=reason,
        bulletin=bulletin,
        lines=lines,
    )


def in_sample(forecast: Forecast) -> Verdict:
    reason = (
        f"There is no verdict: the model was trained on {forecast.case.year}, so this is a fit to known "
        "rain, not a forecast."
    )
    bulletin = [*_headline(forecast), reason]
    return Verdict(
        case=forecast.case, origin=forecast.origin, overall=None, reason=reason, bulletin=bulletin, lines=[]
    )


def _headline(forecast: Forecast) -> list[str]:
    case, origin, region = forecast.case, forecast.origin, forecast.region
    total = len(origin.systems) + len(origin.left_out)
    systems = f"{len(origin.systems)} of {total} system{'s' * (total != 1)}"
    driver, verb = f"the {case.start} start ({systems})", "forecast"
    if case.start is None:
        driver, verb = "the observed circulation (reanalysis)", "estimated"
    amount = f"{region.mm:.0f} mm, against a normal of {region.normal_mm:.0f} mm"
    if region.anomaly_pct is not None and round(region.anomaly_pct):
        anomaly = f"{abs(region.anomaly_pct):.0f}% {'below' if is_dry(forecast) else 'above'} normal"
        # The mean of the points' percentages is not the percentage of their mean, so say which this is.
        places = f"{region.count:,} {'cells' if forecast.cell else 'stations'}"
        mean = f", averaged over its {places}. Their mean total is" if region.count > 1 else ":"
        amount = f"{anomaly}{mean} {amount}"
    sentences = ["These figures come from synthetic data."] * origin.synthetic
    sentences.append(f"From {driver}, {case.season} {case.year} rain in {case.region} is {verb} at {amount}.")
    if odds := [chance(p) for p in (region.p_below, region.p_normal, region.p_above) if p is not None]:
        sentences.append(f"The chances of a below-, near- and above-normal season are {listed(odds)}.")
    return sentences


def _drivers(forecast: Forecast, explanation: Explanation) -> list[str]:
    shares = explanation.methods["lrp"].shares
    if explanation.near_zero or len(shares) < 2 or (explanation.target < 0) != is_dry(forecast):
        return []
    leading = sorted(shares, key=lambda name: -shares[name])[: min(3, len(shares) - 1)]
    named = [f"{VARIABLES[name].long_name} ({shares[name]:.0%})" for name in leading]
    return [f"The model draws its {side(forecast)} signal most from {listed(named)}."]
