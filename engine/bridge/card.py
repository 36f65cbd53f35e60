"""What is stored beside a model's weights."""

from contextlib import suppress

from ...cache.errors import MeiyuError
from ...cache.months import Season
from ...cache.settings import Settings
from ...cache.workspace import Workspace
from ..results.base import Result
from ..results.training import Training

DATA_NAMES = {"observed": "observed rain", "reanalysis": "reanalysis"}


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

    def edited(self, workspace: Workspace) -> list[str]:
        """The settings and sources that have changed since training, as sentences."""
        settings = workspace.settings
        now = model_settings(settings)
        changed = [name for name, value in now.items() if value != self.settings.get(name, value)]
        if Season.parse(settings.season).length != self.training.season_length:
            changed.append("season")
        notes = [f"`{name}` in meiyu.toml has changed since training." for name in changed]
        used = [("observed", "tp", self.training.observed)]
        used += [("reanalysis", *pair) for pair in self.sources.items()]
        # Where no source can be chosen now, the model goes on with its own.
        with suppress(MeiyuError):
            for role, name, source in used:
                if (chosen := workspace.source_for(role, name)) not in (source, None):
                    notes.append(
                        f"The {DATA_NAMES[role]} is now '{chosen}', but '{source}' trained the model."
                    )
        return list(dict.fromkeys(notes))

    def changed(self, workspace: Workspace) -> list[str]:
        """The roles whose data have been added to or replaced since training."""
        same = {
            "observed": workspace.fingerprint("observed", self.training.observed) == self.rain_fingerprint,
            "reanalysis": reanalysis_fingerprint(workspace, self.sources) == self.reanalysis_fingerprint,
        }
        return [role for role in same if not same[role]]

    def stale(self, workspace: Workspace) -> list[str]:
        """Why `train` would now give another model."""
        data = [f"The {DATA_NAMES[role]} has changed since training." for role in self.changed(workspace)]
        return self.edited(workspace) + data


def model_settings(settings: Settings) -> dict:
    """The settings that a model depends on."""
    names = {"domain", "resolution", "predictors", "network", "training"}
    return settings.model_dump(mode="json", include=names)


def reanalysis_fingerprint(workspace: Workspace, sources: dict[str, str]) -> str:
    return "".join(workspace.fingerprint("reanalysis", source) for source in sorted(set(sources.values())))
