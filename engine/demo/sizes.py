"""How large a demo is. Every size samples the same world."""

from typing import NamedTuple

from ...cache.settings import RegionSpec, Settings
from ...cache.settings.bridge import NetworkSettings, TrainingSettings

_REGIONS = {
    "central-china": (28, 36, 103, 113),
    "south-china": (22, 26, 106, 120),
    "north-east": (41, 48, 118, 130),
}


class Size(NamedTuple):
    resolution: float
    systems: int
    start_months: tuple[int, ...]
    first_hindcast: int
    members: int
    simulated_years: int
    station_spacing: float
    """Degrees between gauges in the east."""
    network: NetworkSettings
    training: TrainingSettings

    def settings(self) -> Settings:
        # The paper's domain, cut back to whole steps of a coarser grid.
        east = 64.5 + 95 // self.resolution * self.resolution
        return Settings.checked(
            synthetic=True,
            domain=(-3.5, 59.5, 64.5, east),
            resolution=self.resolution,
            regions={name: RegionSpec(box=box) for name, box in _REGIONS.items()},
            sources={
                "bridge": {"reanalysis": "mock-reanalysis", "observed": "mock-gauges"},
                "monsoon": {"reanalysis": "mock-global", "observed": "mock-grid"},
            },
            network=self.network,
            training=self.training,
        )


SIZES = {
    "small": Size(
        resolution=4.5,
        systems=3,
        start_months=(4, 5),
        first_hindcast=2008,
        members=3,
        simulated_years=20,
        station_spacing=2.8,
        network=NetworkSettings(patch=4, width=16, depth=1, modes=16),
        training=TrainingSettings(epochs=1),
    ),
    "default": Size(
        resolution=3.5,
        systems=4,
        start_months=(3, 4, 5),
        first_hindcast=2002,
        members=3,
        simulated_years=60,
        station_spacing=1.9,
        network=NetworkSettings(patch=4, width=32, depth=2, modes=32),
        training=TrainingSettings(epochs=3),
    ),
    "paper": Size(
        resolution=1.0,
        systems=4,
        start_months=(3, 4, 5),
        first_hindcast=2002,
        members=3,
        simulated_years=60,
        station_spacing=1.0,
        network=NetworkSettings(patch=8, width=256, depth=6),
        training=TrainingSettings(epochs=2),
    ),
}
