"""What is stored beside a model's weights."""

from ...cache.months import Season
from ...cache.settings import Settings
from ...cache.workspace import Workspace
from ..results.base import Result
from ..results.training import Training


class Card(Result):
    training: Training
    sources: dict[str, str]
    """The reanalysis of each predictor; empty when the model was fitted on hindcasts."""
    ids: list[str]
    labels: list[str]
    cell: tuple[float, float] | None
    years: dict[str, list[int]]
    """For each season that the model can forecast, the years that it was fitted on."""
    network: dict[str, int]
    """The network's `Shape`, but for its outputs, which differ from fold to fold."""
    settings: dict
    rain_fingerprint: str
    reanalysis_fingerprint: str

    def edited(self, settings: Settings) -> list[str]:
        """The settings that have changed since training, as sentences."""
        now = model_settings(settings)
        changed = [name for name, value in now.items() if value != self.settings.get(name, value)]
        if Season.parse(settings.season).length != self.training.season_length:
            changed.append("season")
        return [f"`{name}` in meiyu.toml has changed since training." for name in changed]

    def stale(self, workspace: Workspace) -> list[str]:
        """Why `train` would now give another model."""
        reasons = self.edited(workspace.settings)
        if workspace.fingerprint("observed", self.training.observed) != self.rain_fingerprint:
            reasons.append("The observed rain has changed since training.")
        if reanalysis_fingerprint(workspace, self.sources) != self.reanalysis_fingerprint:
            reasons.append("The reanalysis has changed since training.")
        return reasons


def model_settings(settings: Settings) -> dict:
    """The settings that a model depends on."""
    names = {"domain", "resolution", "predictors", "network", "training"}
    return settings.model_dump(mode="json", include=names)


def reanalysis_fingerprint(workspace: Workspace, sources: dict[str, str]) -> str:
    return "".join(workspace.fingerprint("reanalysis", source) for source in sorted(set(sources.values())))
