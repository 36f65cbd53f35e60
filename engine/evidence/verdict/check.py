"""What every line of a verdict is made from."""

from typing import Literal, NamedTuple

from ...results.forecast import Forecast
from ...results.verdict import Finding, Line

TOO_DRY = "the region has no percentage anomalies"


class Check(NamedTuple):
    key: str
    group: Literal["historical", "physical", "model"]
    title: str

    def found(self, finding: Finding, value: float, figure: str, threshold: str, sentence: str) -> Line:
        return Line(
            **self._asdict(),
            finding=finding,
            value=value,
            figure=figure,
            threshold=threshold,
            sentence=sentence,
        )

    def unchecked(self, reason: str, needs: str) -> Line:
        sentence = f"{self.title} could not be checked: {reason}."
        return Line(
            **self._asdict(),
            finding="unchecked",
            value=None,
            figure=reason,
            threshold=needs,
            sentence=sentence,
        )


def weigh(supports: bool, against: bool) -> Finding:
    return "supports" if supports else "against" if against else "neutral"


def is_dry(forecast: Forecast) -> bool:
    region = forecast.region
    return (region.anomaly_std if region.anomaly_pct is None else region.anomaly_pct) < 0


def side(forecast: Forecast) -> str:
    return "dry" if is_dry(forecast) else "wet"


def chance(probability: float) -> str:
    """No season is certain, so none is rounded to it."""
    return {"100%": "over 99%", "0%": "under 1%"}.get(text := f"{probability:.0%}", text)


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
